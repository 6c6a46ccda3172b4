#include "link/tracer.h"

#include <algorithm>

namespace pqshake::link {

TracedPacket Tracer::trace_segment(Direction direction, const protocol::TcpSegment& segment) {
  const bool is_syn = segment.has_flag(protocol::flag::syn);
  if (is_syn) initial_seq_[direction] = segment.seq;
  const std::uint32_t peer_initial_seq = initial_seq_[get_direction_from(get_receiver(direction))];

  TracedPacket traced{
      .direction = direction,
      .ip_bytes = static_cast<std::uint16_t>(segment.ip_bytes),
      .payload_bytes = static_cast<std::uint16_t>(segment.payload_bytes),
      .seq = segment.seq - initial_seq_[direction],
      .ack = segment.has_flag(protocol::flag::ack) ? segment.ack - peer_initial_seq : 0,
      .window = segment.window,
      .flags = segment.flags,
  };
  if (const std::uint32_t length = segment.payload_bytes + (is_syn ? 1 : 0); length > 0) {
    traced.retransmission = traced.seq < next_seq_[direction];
    has_sequence_gap_ |= traced.seq > next_seq_[direction];
    next_seq_[direction] = std::max(next_seq_[direction], traced.seq + length);
  }
  ByteReader blocks{protocol::find_option(segment, protocol::TcpOption::sack).value_or(ByteView{})};
  while (blocks.get_remaining().size() >= 8) {
    traced.sacks.push_back({*blocks.read_u32("begin") - peer_initial_seq, *blocks.read_u32("end") - peer_initial_seq});
  }
  return traced;
}

void record_link_result(TracedPacket& packet, const LinkResult& result) {
  packet.fate = result.fate;
  packet.at_bottleneck = result.get_bottleneck_time();
  packet.queueing = result.cross_traffic_time;
  packet.arrived = result.arrival_time;
}

TracedPacket trace_hop_reply(const HopReply& reply, const TracedPacket& dropped, std::uint32_t dropped_index) {
  const auto reset = protocol::parse_segment(reply.datagram);
  return {.sent = dropped.sent,
          .at_bottleneck = dropped.at_bottleneck,
          .queueing = dropped.queueing,
          .arrived = reply.arrival_time,
          .direction = get_direction_from(get_receiver(dropped.direction)),
          .trigger = Trigger::path,
          .cause = dropped_index,
          .ip_bytes = static_cast<std::uint16_t>(reply.datagram.size()),
          .seq = reset ? dropped.ack : 0,
          .flags = reset ? reset->flags : std::uint8_t{}};
}

}  // namespace pqshake::link
