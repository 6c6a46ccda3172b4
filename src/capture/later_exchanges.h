#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/units.h"
#include "capture/connection.h"
#include "model/cell.h"

namespace pqshake::capture {

/// A record after the handshake, as seen without keys.
struct TimedRecord {
  Side from = Side::client;
  std::size_t bytes = 0;  // With the header.
  Duration time{};        // When the client sent or received its last byte.
  ContentType type = ContentType::application_data;
};

struct ConnectionParameters {
  bool is_tls13 = true;
  bool offers_late_authentication = false;  // The ClientHello has `post_handshake_auth`.
  std::size_t finished_record_bytes = 0;    // In TLS 1.3.
  Duration min_rtt{};
};

/// Traffic after a handshake that is, or has the shape of, more TLS negotiation.
struct LaterExchanges {
  enum class Kind : std::uint8_t {
    renegotiation,          // Certain: before TLS 1.3, record types are not encrypted.
    client_authentication,  // Inferred from sizes.
    tunneled_handshake,     // Inferred from sizes.
  };

  Kind kind{};
  Duration negotiation_end{};        // The time of the record that seems to end that negotiation.
  std::size_t round_trip_count = 0;  // A lower bound. This and the rest cover all records but alerts.
  PerSide<std::size_t> bytes;
  Duration end{};
};

/// `records` must be in order of time. Empty for session tickets, a request and its response, in HTTP/1 or HTTP/2.
[[nodiscard]] std::optional<LaterExchanges> detect_later_exchanges(std::span<const TimedRecord> records,
                                                                   const ConnectionParameters& parameters);

}  // namespace pqshake::capture
