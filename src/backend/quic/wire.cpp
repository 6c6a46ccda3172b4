#include "backend/quic/wire.h"

#include <algorithm>
#include <utility>

#include "link/tracer.h"
#include "protocol/build.h"

namespace pqshake::quic {
namespace {

/// Initial, Handshake or application data: RFC 9000, section 12.3.
std::size_t get_space_index(QuicPacketType type) {
  return type == QuicPacketType::initial ? 0 : type == QuicPacketType::handshake ? 1 : 2;
}

std::size_t get_space_index(MessageKind kind) {
  using enum MessageKind;
  if (kind == client_hello || kind == hello_retry_request || kind == server_hello) return 0;
  return kind == application_data ? 2 : 1;
}

ByteBuffer build_ip_packet(Side sender, IpVersion ip, ByteView payload) {
  return protocol::build_udp_packet(protocol::make_example_address(sender, ip),
                                    protocol::make_example_address(get_peer(sender), ip), payload);
}

/// A packet of the right size whose IP and UDP headers are those of an empty datagram. The link reads no more of it.
ByteSpan get_placeholder_packet(IpVersion ip, std::size_t payload_bytes) {
  thread_local std::array<ByteBuffer, 2> buffers;
  ByteBuffer& buffer = buffers[ip == IpVersion::v4 ? 0 : 1];
  if (buffer.empty()) buffer = build_ip_packet(Side::client, ip, {});
  const std::size_t ip_bytes = protocol::get_ip_header_bytes(ip) + protocol::udp_header_bytes + payload_bytes;
  buffer.resize(std::max(buffer.size(), ip_bytes));
  return ByteSpan{buffer}.first(ip_bytes);
}

}  // namespace

void Wire::send_burst(std::vector<Datagram> burst) {
  if (burst.empty()) return;
  Trace& trace = sample_.trace;
  const TracedStep& step = trace.steps.back();
  trace.writes.push_back({.step = static_cast<std::uint32_t>(trace.steps.size() - 1), .at = step.end});
  for (Datagram& datagram : burst) {
    trace.writes.back().bytes += datagram.payload.size();
    send_datagram(step.side, step.end, std::move(datagram));
  }
}

void Wire::send_datagram(Side sender, Duration time, Datagram datagram) {
  std::vector<TracedPacket>& packets = sample_.trace.packets;
  const auto index = static_cast<std::uint32_t>(packets.size());
  if (captures_) sample_.capture.packets.push_back(build_ip_packet(sender, ip_, datagram.payload));
  const ByteSpan ip_packet =
      captures_ ? ByteSpan{sample_.capture.packets.back()} : get_placeholder_packet(ip_, datagram.payload.size());
  TracedPacket& traced =
      packets.emplace_back(TracedPacket{.sent = time,
                                        .direction = get_direction_from(sender),
                                        .trigger = Trigger::write,
                                        .cause = static_cast<std::uint32_t>(sample_.trace.writes.size() - 1),
                                        .ip_bytes = static_cast<std::uint16_t>(ip_packet.size()),
                                        .quic = std::move(datagram.packets)});
  for (const TracedQuicPacket& packet : traced.quic) {
    for (const auto [begin, end] : packet.data) {
      const std::size_t new_bytes = sent_ranges_[sender][get_space_index(packet.type)].add_range({begin, end});
      sent_bytes_[sender] += static_cast<std::int64_t>(new_bytes);
      traced.payload_bytes += end - begin;
      traced.retransmission |= new_bytes < end - begin;
    }
  }

  link::LinkResult result = path_.send_datagram(traced.direction, time, ip_packet);
  link::record_link_result(traced, result);
  if (result.fate == Fate::delivered) {
    auto& queue = arrivals_[get_peer(sender)];
    queue.insert(std::ranges::upper_bound(queue, result.arrival_time, {}, &ArrivingDatagram::arrival_time),
                 {result.arrival_time, index, std::move(datagram.payload)});
  }
  if (result.reply) {
    packets.push_back(link::trace_hop_reply(*result.reply, traced, index));
    if (!icmp_time_) icmp_time_ = result.reply->arrival_time;
    if (captures_) sample_.capture.packets.push_back(std::move(result.reply->datagram));
  }
}

std::optional<Duration> Wire::get_next_arrival_time(Side receiver) const {
  if (arrivals_[receiver].empty()) return std::nullopt;
  return arrivals_[receiver].front().arrival_time;
}

std::optional<ArrivingDatagram> Wire::take_datagram(Side receiver, Duration time) {
  auto& queue = arrivals_[receiver];
  if (queue.empty() || queue.front().arrival_time > time) return std::nullopt;
  ArrivingDatagram datagram = std::move(queue.front());
  queue.pop_front();
  return datagram;
}

void concatenate_streams(Trace& trace) {
  PerSide<std::array<std::uint32_t, 3>> space_offsets;
  for (const Side side : {Side::client, Side::server}) {
    for (const TracedMessage& message : trace.messages[side]) {
      std::ranges::fill(std::span{space_offsets[side]}.subspan(get_space_index(message.kind) + 1), message.end);
    }
  }
  for (TracedPacket& datagram : trace.packets) {
    for (TracedQuicPacket& packet : datagram.quic) {
      const std::uint32_t offset = space_offsets[get_sender(datagram.direction)][get_space_index(packet.type)];
      for (StreamRange& range : packet.data) range = {range.begin + offset, range.end + offset};
    }
  }
}

}  // namespace pqshake::quic
