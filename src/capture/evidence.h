#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "capture/connection.h"
#include "capture/flights.h"
#include "capture/stream.h"

namespace pqshake::capture {

/// Why, and when, the dissector stopped following a connection.
struct Cutoff {
  enum class Reason : std::uint8_t { nothing_more, stream_limit, memory_limit };

  Reason reason = Reason::nothing_more;
  Duration at{};  // Since the connection's first packet.
};

/// A shorter silence may be the end of the capture, a round trip or one retransmission timeout.
inline constexpr Duration min_significant_silence = std::chrono::seconds{1};

/// All that the capture holds about one handshake.
struct HandshakeEvidence {
  const CapturedHandshake& connection;
  const Transcript& transcript;
  const PerSide<ReassembledStream>& streams;
  Cutoff cutoff;

  [[nodiscard]] const ControlState& get_signals(Side side) const { return streams[side].signals; }
  [[nodiscard]] bool is_direction_captured(Side side) const { return get_signals(side).packets > 0; }
  /// False if a filter has removed them, so that the absence of a packet proves nothing.
  [[nodiscard]] bool has_bare_acks() const {
    return get_signals(Side::client).bare_ack_count + get_signals(Side::server).bare_ack_count > 0;
  }

  /// The side whose FIN or RST was captured first.
  [[nodiscard]] std::optional<Side> find_first_closer() const {
    const auto client = streams[Side::client].get_close_time();
    const auto server = streams[Side::server].get_close_time();
    if (!client && !server) return std::nullopt;
    return client && (!server || client < server) ? Side::client : Side::server;
  }

  /// Of the first close, or else of the capture.
  [[nodiscard]] Duration get_end_time() const {
    const auto closer = find_first_closer();
    return closer ? *streams[*closer].get_close_time() : cutoff.at;
  }

  [[nodiscard]] static bool is_acknowledged(const Flight& flight) {
    return flight.acknowledged_bytes == flight.range.get_size();
  }
};

}  // namespace pqshake::capture
