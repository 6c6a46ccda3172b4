#pragma once

#include <optional>
#include <vector>

#include "capture/connection.h"
#include "capture/secret_index.h"
#include "capture/stream.h"

namespace pqshake::capture {

/// The first thing that the server sent after the client's last flight began to reach it.
struct ServerReply {
  enum class Kind : std::uint8_t {
    none,
    data,          // Anything that a server sends only after it has accepted the handshake.
    opaque_alert,  // A record of an alert's size: a rejection, or close_notify.
    unreadable,    // Either of the two, for all that the capture shows.
  };

  Kind kind = Kind::none;
  Range range;
};

struct Transcript {
  std::vector<Flight> flights;  // With records and messages, but no segments yet.
  std::optional<Alert> alert;
  std::optional<Alert> late_alert;     // A decrypted fatal alert that directly follows the last flight.
  std::size_t opaque_alert_bytes = 0;  // Of the record, if `alert` was recognized by its size.
  bool has_last_flight = false;
  bool has_client_certificate = false;   // The client's last flight holds more than a Finished.
  bool is_client_finish_hidden = false;  // Enough of the client's bytes were not captured to hold its last flight.
  bool has_client_close_notify = false;  // It directly follows the client's last flight.
  ServerReply reply;
  std::optional<Side> not_tls;  // It sent something else where a record was due.
  bool has_secrets = false;
  bool do_secrets_fail = false;              // The key log has secrets for it, and they decrypt nothing.
  std::optional<Side> side_without_secrets;  // The key log has only the other side's.
};

/// Divides both streams into flights. The client's first record starts at `client_start`.
/// Nothing if that record opens no ClientHello after all.
[[nodiscard]] std::optional<Transcript> read_flights(const PerSide<ReassembledStream>& streams,
                                                     std::size_t client_start, SecretIndex& secrets);

}  // namespace pqshake::capture
