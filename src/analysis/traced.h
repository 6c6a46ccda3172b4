#pragma once

#include <algorithm>

#include "model/trace.h"
#include "protocol/packet.h"

// Predicates and derived values of traced packets.

namespace pqshake::analysis {

[[nodiscard]] inline bool is_syn(const TracedPacket& packet) { return (packet.flags & protocol::flag::syn) != 0; }
[[nodiscard]] inline bool is_icmp(const TracedPacket& packet) { return packet.flags == 0 && packet.quic.empty(); }
[[nodiscard]] inline bool is_reset(const TracedPacket& packet) { return (packet.flags & protocol::flag::rst) != 0; }
[[nodiscard]] inline bool is_delivered(const TracedPacket& packet) { return packet.fate == Fate::delivered; }
[[nodiscard]] inline bool is_lost(const TracedPacket& packet) {
  return packet.fate == Fate::lost || packet.fate == Fate::queue_full;
}

/// Whether TCP will send it again if it is lost.
[[nodiscard]] inline bool takes_sequence_space(const TracedPacket& packet) {
  return is_syn(packet) || packet.payload_bytes > 0;
}

[[nodiscard]] inline bool is_bare_ack(const TracedPacket& packet) {
  return packet.flags == protocol::flag::ack && packet.payload_bytes == 0;
}

[[nodiscard]] inline bool carries_new_data(const TracedPacket& packet) {
  return packet.payload_bytes > 0 && !packet.retransmission;
}

[[nodiscard]] inline std::uint32_t get_end_seq(const TracedPacket& packet) {
  return packet.seq + packet.payload_bytes + (is_syn(packet) ? 1 : 0);
}

[[nodiscard]] inline Duration get_bottleneck_exit_time(const TracedPacket& packet) {
  return packet.sent + packet.at_bottleneck;
}

[[nodiscard]] inline bool is_quic_retry(const TracedPacket& packet) {
  return !packet.quic.empty() && packet.quic.front().type == QuicPacketType::retry;
}

/// Where the first message of this kind ends in its sender's stream. Empty if the trace knows of none.
[[nodiscard]] inline std::optional<std::uint32_t> find_message_end(const Trace& trace, Side side, MessageKind kind) {
  const auto found = std::ranges::find(trace.messages[side], kind, &TracedMessage::kind);
  return found == trace.messages[side].end() ? std::nullopt : std::optional{found->end};
}

}  // namespace pqshake::analysis
