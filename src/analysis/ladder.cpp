#include "analysis/ladder.h"

#include <format>
#include <ranges>
#include <span>

#include "analysis/traced.h"

namespace pqshake::analysis {
namespace {

struct MessageName {
  std::string_view full;
  std::string_view abbreviated;
};

constexpr std::array<MessageName, static_cast<std::size_t>(MessageKind::unknown) + 1> message_names{{
    {"ClientHello", "ClientHello"},
    {"HelloRetryRequest", "HelloRetryRequest"},
    {"ServerHello", "ServerHello"},
    {"ChangeCipherSpec", "CCS"},
    {"EncryptedExtensions", "EE"},
    {"CertificateRequest", "CertReq"},
    {"Certificate", "Cert"},
    {"CertificateVerify", "CertVerify"},
    {"Finished", "Finished"},
    {"EndOfEarlyData", "EndOfEarlyData"},
    {"NewSessionTicket", "Ticket"},
    {"application data", "data"},
    {"Alert", "Alert"},
    {"TLS", "TLS"},
}};

std::string_view get_control_packet_name(const TracedPacket& packet) {
  if (is_icmp(packet)) return "ICMP packet too big";
  if (is_reset(packet)) return "RST";
  if (is_syn(packet)) return packet.direction == Direction::up ? "SYN" : "SYN-ACK";
  if ((packet.flags & protocol::flag::fin) != 0) return "FIN";
  return packet.sacks.empty() ? "ACK" : "SACK";
}

void append_message_name(std::string& list, std::string_view name, std::string_view suffix = {}) {
  list += std::format("{}{}{}", list.empty() ? "" : ", ", name, suffix);
}

/// Labels segments with the TLS messages that they carry. Stream offsets start at 0.
class MessageLabeler {
 public:
  MessageLabeler(const Trace& trace, Side side) : messages_{trace.messages[side]} {
    for (const TracedPacket& packet : trace.packets) {
      // A segment that was too big is retransmitted with other boundaries.
      const bool defines_boundary = packet.payload_bytes > 0 && packet.fate != Fate::too_big;
      if (packet.direction == get_direction_from(side) && defines_boundary) segment_offsets_.push_back(packet.seq - 1);
    }
    std::ranges::sort(segment_offsets_);
    segment_offsets_.erase(std::ranges::unique(segment_offsets_).begin(), segment_offsets_.end());
  }

  void label_arrow(const TracedPacket& packet, Arrow& arrow) const {
    const std::uint32_t begin = packet.seq - 1;
    auto message = std::ranges::upper_bound(messages_, begin, {}, &TracedMessage::end);
    for (; message != messages_.end(); ++message) {
      const std::uint32_t message_begin = message == messages_.begin() ? 0 : message[-1].end;
      if (message_begin >= begin + packet.payload_bytes) break;
      const auto& [full, abbreviated] = message_names.at(static_cast<std::size_t>(message->kind));
      const std::int64_t segment_count = find_segment_number(message_begin, message->end - 1);
      const bool is_numbered = segment_count > 1 && packet.fate != Fate::too_big;
      const std::string suffix =
          is_numbered ? std::format(" {}/{}", find_segment_number(message_begin, begin), segment_count) : "";
      append_message_name(arrow.carries, full, suffix);
      append_message_name(arrow.abbreviated, abbreviated, suffix);
      append_message_name(arrow.kind, full);
    }
    if (arrow.carries.empty()) arrow.carries = arrow.abbreviated = arrow.kind = "data";
  }

 private:
  /// Which of a message's segments, from 1, holds `offset`.
  [[nodiscard]] std::int64_t find_segment_number(std::uint32_t message_begin, std::uint32_t offset) const {
    return 1 + std::ranges::upper_bound(segment_offsets_, std::max(offset, message_begin)) -
           std::ranges::upper_bound(segment_offsets_, message_begin);
  }

  const std::vector<TracedMessage>& messages_;
  std::vector<std::uint32_t> segment_offsets_;
};

bool overlaps_range(const TracedPacket& datagram, StreamRange message) {
  return std::ranges::any_of(datagram.quic, [&](const TracedQuicPacket& packet) {
    return std::ranges::any_of(
        packet.data, [&](StreamRange range) { return range.begin < message.end && message.begin < range.end; });
  });
}

/// For a datagram without CRYPTO or STREAM data.
std::string_view get_control_datagram_name(const TracedPacket& datagram) {
  if (is_quic_retry(datagram)) return "Retry";
  if (std::ranges::any_of(datagram.quic, &TracedQuicPacket::has_connection_close)) return "CONNECTION_CLOSE";
  if (std::ranges::any_of(datagram.quic, &TracedQuicPacket::has_handshake_done)) return "HANDSHAKE_DONE";
  const auto eliciting = std::ranges::find_if(datagram.quic, &TracedQuicPacket::is_ack_eliciting);
  if (eliciting == datagram.quic.end()) return "ACK";
  return eliciting->type == QuicPacketType::one_rtt ? "control frames" : "PING";
}

/// Labels the QUIC datagrams among `arrows`. The datagrams that carry parts of a message for the first time are
/// numbered.
void label_datagrams(const Trace& trace, Side side, std::span<Arrow> arrows) {
  StreamRange range;
  for (const TracedMessage& message : trace.messages[side]) {
    range = {range.end, message.end};
    const auto& [full, abbreviated] = message_names.at(static_cast<std::size_t>(message.kind));
    const auto carries_message = [&](const TracedPacket& datagram) {
      return get_sender(datagram.direction) == side && overlaps_range(datagram, range);
    };
    const auto part_count = std::ranges::count_if(trace.packets, [&](const TracedPacket& datagram) {
      return !datagram.retransmission && carries_message(datagram);
    });
    std::int64_t part_number = 0;
    for (const auto& [datagram, arrow] : std::views::zip(trace.packets, arrows)) {
      if (!carries_message(datagram)) continue;
      const bool is_numbered = part_count > 1 && !datagram.retransmission;
      const std::string suffix = is_numbered ? std::format(" {}/{}", ++part_number, part_count) : "";
      append_message_name(arrow.carries, full, suffix);
      append_message_name(arrow.abbreviated, abbreviated, suffix);
      append_message_name(arrow.kind, full);
    }
  }
}

}  // namespace

std::vector<Arrow> make_ladder_arrows(const Trace& trace, const CriticalPath& path) {
  const PerDirection<MessageLabeler> labelers{
      {MessageLabeler{trace, Side::client}, MessageLabeler{trace, Side::server}}};
  PerDirection<std::uint32_t> sent;
  std::vector<Arrow> arrows;
  arrows.reserve(path.packets.size());
  for (const PacketRole& role : path.packets) {
    const TracedPacket& packet = trace.packets[arrows.size()];
    const bool from_hop = packet.trigger == Trigger::path;
    Arrow arrow{.direction = packet.direction,
                .index = from_hop ? 0 : sent[packet.direction]++,
                .sent = packet.sent,
                .arrived = is_delivered(packet) ? std::optional{packet.arrived} : std::nullopt,
                .fate = packet.fate,
                .payload_bytes = packet.payload_bytes,
                .ip_bytes = packet.ip_bytes,
                .retransmission = packet.retransmission,
                .from_hop = from_hop,
                .recovery = role.recovery,
                .critical = role.critical};
    if (!packet.quic.empty()) {
      if (packet.payload_bytes == 0) arrow.carries = arrow.abbreviated = arrow.kind = get_control_datagram_name(packet);
    } else if (packet.payload_bytes > 0 && !is_syn(packet)) {
      labelers[packet.direction].label_arrow(packet, arrow);
    } else {
      arrow.carries = arrow.abbreviated = arrow.kind = get_control_packet_name(packet);
    }
    arrows.push_back(std::move(arrow));
  }
  if (get_transport(trace) == Transport::quic) {
    label_datagrams(trace, Side::client, arrows);
    label_datagrams(trace, Side::server, arrows);
  }
  return arrows;
}

std::string_view get_key(Fate fate) {
  return std::array{"delivered", "lost", "queue_full", "too_big", "filtered"}.at(static_cast<std::size_t>(fate));
}

std::string_view get_title(Fate fate) {
  return std::array{"delivered", "lost", "queue full", "too big", "filtered"}.at(static_cast<std::size_t>(fate));
}

std::string_view get_key(Direction direction) { return direction == Direction::up ? "up" : "down"; }

std::string_view get_key(TraceCoverage evidence) {
  return std::array{"none", "wire", "full"}.at(static_cast<std::size_t>(evidence));
}

}  // namespace pqshake::analysis
