#include "analysis/layer_bytes.h"

namespace pqshake::analysis {

LayerBytes sum_layer_bytes(std::span<const FlightBytes> flights, Side side) {
  LayerBytes sum;
  for (const FlightBytes& flight : flights) {
    if (flight.from != side || flight.kind == capture::FlightKind::server_finish) continue;
    sum.segment_count += flight.segment_count;
    sum.headers += flight.header_bytes;
    sum.records += flight.payload_bytes;
    for (const MessageBytes& message : flight.messages) {
      sum.records -= message.bytes;
      sum.key_shares += message.key_share_bytes;
      (message.name.contains("Certificate") ? sum.certificates : sum.other_handshake) +=
          message.bytes - message.key_share_bytes;
    }
  }
  return sum;
}

}  // namespace pqshake::analysis
