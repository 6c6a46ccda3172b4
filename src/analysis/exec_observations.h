#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

#include "capture/connection.h"
#include "capture/later_exchanges.h"

namespace pqshake::analysis {

/// The TLS that followed the timed handshake in a cell's successful samples. Details are of the first that had any.
struct LaterTls {
  std::size_t sample_count = 0;
  std::optional<capture::LaterExchanges> exchanges;
  std::size_t exchange_sample_count = 0;
  std::size_t later_connection_count = 0;
  std::size_t connection_sample_count = 0;

  /// `later_handshake_count`: the handshakes that the client began after the timed one.
  void add_sample(const std::optional<capture::LaterExchanges>& later_exchanges, std::size_t later_handshake_count) {
    ++sample_count;
    if (!exchanges) exchanges = later_exchanges;
    if (later_exchanges && later_exchanges->kind == exchanges->kind) ++exchange_sample_count;
    if (later_handshake_count > 0 && ++connection_sample_count == 1) later_connection_count = later_handshake_count;
  }
};

/// What the packets of `exec` show beyond its samples, by cell.
struct ExecObservations {
  /// The first complete handshake, or else the first.
  std::map<std::uint32_t, capture::CapturedHandshake> example_handshakes;
  std::map<std::uint32_t, LaterTls> later_tls;
};

}  // namespace pqshake::analysis
