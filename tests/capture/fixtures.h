#pragma once

#include <gtest/gtest.h>

#include "capture/conversations.h"

namespace pqshake::capture::testing {

inline CapturedHandshake only(const std::vector<Packet>& packets, std::string_view key_log = {}) {
  std::vector<CapturedHandshake> connections = dissect_all(packets, key_log);
  EXPECT_EQ(connections.size(), 1U);
  return connections.at(0);
}

inline std::string codes(const CapturedHandshake& connection) {
  std::string text;
  for (const CaptureFinding& finding : connection.findings) text.append(text.empty() ? "" : " ").append(finding.code);
  return text;
}

inline std::string message_names(const Flight& flight) {
  std::string text;
  for (const Message& message : flight.messages) text.append(text.empty() ? "" : " ").append(get_name(message));
  return text;
}

inline const Conversation& hybrid_conversation() {
  static const Conversation conversation = converse(hybrid());
  return conversation;
}

/// SYN, SYN-ACK and a hello in two segments.
inline std::vector<Packet> split_hello() { return in_order({{hybrid_conversation().turns.front()}}, 1000); }

inline Packet reply_to(const Packet& packet, std::uint8_t flags) {
  return {get_peer(packet.from), flags, packet.ack, static_cast<std::uint32_t>(packet.seq + packet.payload.size())};
}

/// An encrypted record of `record_bytes`, with its header.
inline ByteBuffer make_opaque_record(std::size_t record_bytes) {
  ByteBuffer record;
  append(record, 0x1703030000 + record_bytes - record_header_bytes, record_header_bytes);
  record.resize(record_bytes, 0x5a);
  return record;
}

/// Appends `count` retransmissions of `packet`, with Linux's back-off.
inline void add_retransmissions(std::vector<Packet>& packets, Packet packet, int count) {
  for (packet.delay = std::chrono::milliseconds{200}; count-- > 0; packet.delay *= 2) packets.push_back(packet);
}

}  // namespace pqshake::capture::testing
