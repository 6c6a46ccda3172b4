#pragma once

// Turns what two sides said into the packets that a sniffer might have seen.

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "capture/dissector.h"
#include "capture/names.h"
#include "protocol/packet.h"

namespace pqshake::capture::testing {

struct Turn {
  Side from;
  ByteBuffer bytes;
};

struct Conversation {
  std::vector<Turn> turns;
  std::string key_log;
};

struct Packet {
  Side from;
  std::uint8_t flags;
  std::uint32_t seq;
  std::uint32_t ack;
  ByteBuffer payload;
  std::uint16_t mss = 0;
  std::uint16_t client_port = 50000;
  Duration delay = std::chrono::milliseconds{1};  // After the previous packet.
  std::size_t snap_length = SIZE_MAX;
};

inline void append(ByteBuffer& out, std::uint64_t number, int width) {
  while (width-- > 0) out.push_back(static_cast<std::uint8_t>(number >> (8 * width)));
}

inline ByteBuffer to_ip(const Packet& packet) {
  const bool up = packet.from == Side::client;
  const std::uint64_t tcp_header = packet.mss != 0 ? 24 : 20;
  ByteBuffer out{0x45, 0};
  append(out, 20 + tcp_header + packet.payload.size(), 2);
  append(out, 0x0000400040060000, 8);
  append(out, up ? 0xc0000201c0000202 : 0xc0000202c0000201, 8);
  append(out, up ? packet.client_port : 443, 2);
  append(out, up ? 443 : packet.client_port, 2);
  append(out, packet.seq, 4);
  append(out, packet.ack, 4);
  append(out, tcp_header << 10U | packet.flags, 2);
  append(out, 0xffff00000000, 6);
  if (packet.mss != 0) append(out, 0x02040000U | packet.mss, 4);
  out.insert(out.end(), packet.payload.begin(), packet.payload.end());
  return out;
}

/// SYN, SYN-ACK, then each turn in pieces of `next_size()` bytes. The client's sequence numbers wrap.
inline std::vector<Packet> segmented(const Conversation& conversation, const auto& next_size,
                                     std::uint16_t mss = 1460) {
  using namespace protocol::flag;
  PerSide<std::uint32_t> seq{{0xffffff00, 5000}};
  std::vector<Packet> packets{{Side::client, syn, seq[Side::client] - 1, 0, {}, mss},
                              {Side::server, syn | ack, seq[Side::server] - 1, seq[Side::client], {}, mss}};
  for (const Turn& turn : conversation.turns) {
    for (ByteView rest = turn.bytes; !rest.empty();) {
      const ByteView piece = rest.first(std::min<std::size_t>(rest.size(), next_size()));
      packets.push_back({turn.from, ack, seq[turn.from], seq[get_peer(turn.from)], {piece.begin(), piece.end()}});
      seq[turn.from] += piece.size();
      rest = rest.subspan(piece.size());
    }
  }
  return packets;
}

inline std::vector<Packet> in_order(const Conversation& conversation, std::uint16_t mss = 1460) {
  return segmented(conversation, [&] { return mss; }, mss);
}

/// Cut at random, some pieces twice in another cut, and all in any order.
inline std::vector<Packet> scrambled(const Conversation& conversation, std::uint32_t seed) {
  std::mt19937 random{seed};
  const std::size_t longest = std::size_t{64} << random() % 6;
  const auto next_size = [&] { return 1 + random() % longest; };
  std::vector<Packet> packets = segmented(conversation, next_size);
  for (Packet& again : segmented(conversation, next_size)) {
    if (random() % 4 == 0) packets.push_back(std::move(again));
  }
  std::ranges::shuffle(packets, random);
  return packets;
}

inline std::vector<CapturedHandshake> dissect_all(const std::vector<Packet>& packets, std::string_view key_log = {},
                                                  std::size_t memory = Dissector::default_memory_bytes) {
  KeyLog keys;
  keys.add_text(key_log);
  std::vector<CapturedHandshake> connections;
  Dissector dissector{keys, [&](CapturedHandshake found) { connections.push_back(std::move(found)); }, memory};
  Duration time{};
  for (std::uint64_t number = 1; const Packet& packet : packets) {
    const ByteBuffer bytes = to_ip(packet);
    dissector.add_frame(
        {number, time += packet.delay, ByteView{bytes}.first(std::min(bytes.size(), packet.snap_length))});
    ++number;
  }
  dissector.finish_flows();
  return connections;
}

/// All of a handshake that does not depend on how TCP carried it.
inline std::string outline(const CapturedHandshake& connection) {
  std::string text;
  const auto add = [&](std::string_view name, std::size_t bytes) {
    text.append(name).append(" ").append(std::to_string(bytes)).append(", ");
  };
  for (const Flight& flight : connection.flights) {
    add(get_name(flight.kind), flight.range.get_size());
    for (const Record& record : flight.records) add(get_name(record.type), record.range.get_size());
    for (const Message& message : flight.messages) {
      add(get_name(message), message.bytes);
      for (const MessagePart& part : message.parts) add(get_name(part), part.bytes);
      for (const MessageItem& material : message.material) add(get_name(material.kind), material.range.begin);
    }
  }
  return text;
}

}  // namespace pqshake::capture::testing
