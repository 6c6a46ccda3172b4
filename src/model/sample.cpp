#include "model/sample.h"

#include <algorithm>

namespace pqshake {

PerDirection<Traffic> count_traffic(const Trace& trace) {
  PerDirection<Traffic> traffic;
  for (const TracedPacket& packet : trace.packets) {
    if (packet.trigger == Trigger::path) continue;
    Traffic& way = traffic[packet.direction];
    ++way.packets;
    way.ip_bytes += packet.ip_bytes;
    way.drops += packet.fate != Fate::delivered ? 1 : 0;
    way.retransmits += packet.retransmission ? 1 : 0;
    for (const TracedQuicPacket& part : packet.quic) {
      if (!part.data.empty()) way.payload_bytes = std::max<std::int64_t>(way.payload_bytes, part.data.back().end);
    }
    if (packet.payload_bytes > 0 && packet.quic.empty()) {
      way.payload_bytes = std::max<std::int64_t>(way.payload_bytes, packet.seq - 1 + packet.payload_bytes);
    }
  }
  return traffic;
}

}  // namespace pqshake
