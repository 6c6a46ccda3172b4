#pragma once

#include <cstdint>

#include "link/stage.h"
#include "model/trace.h"
#include "protocol/packet.h"

namespace pqshake::link {

/// Tracks one TCP connection's sequence numbers, to convert its segments to `TracedPacket`s.
class Tracer {
 public:
  /// Fills in the fields that come from the headers. Call it once for each segment, in the order sent.
  [[nodiscard]] TracedPacket trace_segment(Direction direction, const protocol::TcpSegment& segment);

  /// Whether a sender's sequence numbers have jumped ahead, which means that a segment was not captured.
  [[nodiscard]] bool has_sequence_gap() const { return has_sequence_gap_; }

 private:
  PerDirection<std::uint32_t> initial_seq_;
  PerDirection<std::uint32_t> next_seq_;
  bool has_sequence_gap_ = false;
};

void record_link_result(TracedPacket& packet, const LinkResult& result);

/// The trace entry of a hop's reply to `dropped`, which has `dropped_index` in its trace.
[[nodiscard]] TracedPacket trace_hop_reply(const HopReply& reply, const TracedPacket& dropped,
                                           std::uint32_t dropped_index);

}  // namespace pqshake::link
