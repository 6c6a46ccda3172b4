#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"
#include "model/send_queue_event.h"
#include "model/trace.h"
#include "protocol/packet.h"

namespace pqshake::exec {

struct RecordedPacket {
  TracedPacket traced;
  ByteBuffer bytes;
  std::optional<Duration> lateness;  // Set once it has been delivered.
};

/// The opening of a TCP connection between external programs. Times run from its first SYN.
struct RecordedFlow {
  protocol::SocketAddress server;
  Instant opened;
  std::vector<RecordedPacket> packets;  // In the order sent.
  bool has_missed_packets = false;
  std::vector<SendQueueEvent> send_queue_events;  // In order of time.
};

}  // namespace pqshake::exec
