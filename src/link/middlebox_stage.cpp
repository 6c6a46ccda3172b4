#include "link/middlebox_stage.h"

#include "protocol/build.h"
#include "protocol/tls_record.h"

namespace pqshake::link {

void MiddleboxStage::process_datagram(Transit& transit) {
  if (action_ == Middlebox::none) return;
  const auto segment = protocol::parse_segment(transit.datagram);
  if (!segment || !inspect_segment(*segment)) return;
  transit.drop_datagram(Fate::filtered);
  if (action_ == Middlebox::reset) transit.send_reply(protocol::build_reset(*segment), one_way_delay_);
}

// Only the stream's first segment decides, so a second ClientHello after a HelloRetryRequest passes at any size.
bool MiddleboxStage::inspect_segment(const protocol::TcpSegment& segment) {
  if (segment.has_flag(protocol::flag::syn)) first_payload_seq_ = segment.seq + 1;
  if (segment.payload.empty()) return false;
  if (!is_hello_split_ && segment.seq == first_payload_seq_)
    is_hello_split_ = !protocol::contains_whole_message(segment.payload);
  return is_hello_split_.value_or(false);
}

}  // namespace pqshake::link
