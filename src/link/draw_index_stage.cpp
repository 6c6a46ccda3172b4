#include "link/draw_index_stage.h"

#include <algorithm>
#include <utility>

namespace pqshake::link {

void DrawIndexStage::process_datagram(Transit& transit) {
  if (indexing_ == DrawIndexing::by_position) return;
  const auto segment = protocol::parse_segment(transit.datagram);
  const std::uint64_t class_index =
      std::to_underlying(segment ? classify_segment(*segment) : classify_by_size(transit.datagram.size()));
  transit.draw_index = flight_index_ << 36U | class_index << 32U | counts_by_class_.at(class_index)++;
}

DrawIndexStage::PacketClass DrawIndexStage::classify_segment(const protocol::TcpSegment& segment) {
  if (segment.has_flag(protocol::flag::syn)) {
    next_seq_ = segment.seq + 1;
    if (const auto mss = protocol::find_option(segment, protocol::TcpOption::mss))
      max_segment_bytes_ = std::min<std::size_t>(max_segment_bytes_, ByteReader{*mss}.read_u16("mss").value_or(0));
    return PacketClass::opening;
  }
  if (segment.payload_bytes == 0) return PacketClass::acknowledgement;
  if (static_cast<std::int32_t>(segment.seq - next_seq_) < 0) return PacketClass::retransmission;
  next_seq_ = segment.seq + segment.payload_bytes;
  if (flight_index_ == 0 || segment.ack != flight_ack_) {
    flight_ack_ = segment.ack;
    ++flight_index_;
    counts_by_class_ = {};
  }
  return segment.payload_bytes + segment.options.size() < max_segment_bytes_ ? PacketClass::tail_segment
                                                                             : PacketClass::full_segment;
}

// QUIC encrypts its frames, so only the size shows a datagram's role.
DrawIndexStage::PacketClass DrawIndexStage::classify_by_size(std::size_t ip_bytes) {
  constexpr std::size_t max_acknowledgement_bytes = 120;
  constexpr std::size_t min_full_bytes = 1200;
  if (ip_bytes <= max_acknowledgement_bytes) return PacketClass::acknowledgement;
  return ip_bytes < min_full_bytes ? PacketClass::tail_segment : PacketClass::opening;
}

}  // namespace pqshake::link
