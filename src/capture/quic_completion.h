#pragma once

#include <optional>

#include "capture/quic_log.h"

// What the sizes and the order of QUIC packets show without keys.

namespace pqshake::capture {

/// From the capture point to `side` and back, with the time that `side` computes. Empty if the capture lacks it.
[[nodiscard]] std::optional<Duration> measure_response_time(const QuicLog& log, Side side);

/// Whether `datagram` has a Handshake packet that is not decrypted, and is large enough for a Finished message.
[[nodiscard]] bool may_carry_finished(const LoggedDatagram& datagram);

/// The index of the datagram that ends the client's last flight. Only a client that has finished has 1-RTT keys, so
/// this is empty if it sent no 1-RTT packet.
[[nodiscard]] std::optional<std::size_t> find_opaque_client_finish(const QuicLog& log);

/// Whether the client finished, and the server answered with a 1-RTT packet that is not decrypted and is not a close.
[[nodiscard]] bool has_opaque_confirmation(const QuicLog& log);

}  // namespace pqshake::capture
