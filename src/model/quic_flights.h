#pragma once

#include <cstdint>
#include <optional>

namespace pqshake {

/// What a client sees of the flights of a QUIC handshake with a real server.
struct QuicFlights {
  /// In UDP payload bytes, when the server's flight stopped.
  struct AmplificationStall {
    std::int64_t sent_bytes = 0;
    std::int64_t received_bytes = 0;
  };

  int round_trip_count = 0;  // Until the client's handshake is complete. 0: not counted.
  bool has_retry = false;
  std::optional<AmplificationStall> amplification_stall;
};

}  // namespace pqshake
