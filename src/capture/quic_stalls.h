#pragma once

#include <cstddef>
#include <optional>

#include "capture/connection.h"
#include "capture/quic_log.h"

namespace pqshake::capture {

/// A point at which the server stopped in the middle of its flight.
struct QuicStall {
  std::size_t sent_bytes = 0;      // UDP payload, since the connection began.
  std::size_t received_bytes = 0;  // Likewise, if the amplification limit is the cause.
  std::optional<Duration> pause;   // Empty if the server never continued.
};

struct QuicStalls {
  std::optional<QuicStall> amplification;
  std::optional<QuicStall> window;
  std::optional<AmplificationBudget> budget;  // Empty if the client's address may have been validated already.
};

/// Finds the first stall of each kind in `flight`, which is the server's.
[[nodiscard]] QuicStalls find_quic_stalls(const QuicLog& log, const Flight& flight);

}  // namespace pqshake::capture
