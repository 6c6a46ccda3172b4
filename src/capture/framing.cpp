#include "capture/framing.h"

#include <algorithm>
#include <optional>
#include <set>

namespace pqshake::capture {
namespace {

/// The parts of a stream that are not TLS.
struct FrameHeaders {
  std::vector<Range> ranges;                // In order.
  std::vector<std::size_t> removed_before;  // For each of `ranges`, the bytes of those before it.
  std::optional<std::size_t> unknown_from;  // A gap hides the frame boundaries from here on.

  void add_range(Range range) {
    removed_before.push_back(ranges.empty() ? 0 : removed_before.back() + ranges.back().get_size());
    ranges.push_back(range);
  }

  [[nodiscard]] std::size_t map_position(std::size_t position) const {
    const auto next = std::ranges::upper_bound(ranges, position, {}, &Range::begin);
    if (next == ranges.begin()) return position;
    const auto index = static_cast<std::size_t>(next - ranges.begin()) - 1;
    return position - removed_before[index] - ranges[index].count_overlap({0, position});
  }
  [[nodiscard]] Range map_range(Range range) const { return {map_position(range.begin), map_position(range.end)}; }
};

// [MS-TDS], section 2.2.3.1. Handshake records travel in PRELOGIN packets; later records have no TDS header.
constexpr std::size_t tds_header_bytes = 8;
constexpr std::uint8_t tds_prelogin = 0x12;
constexpr std::uint8_t tds_response = 0x04;

std::optional<std::size_t> parse_tds_length(ByteView bytes) {
  if (bytes.size() < tds_header_bytes || (bytes[0] != tds_prelogin && bytes[0] != tds_response) || bytes[1] > 1) {
    return std::nullopt;
  }
  const std::size_t length = *ByteReader{bytes.subspan(2)}.read_u16("tds.length");
  return length >= tds_header_bytes && bytes[7] == 0 ? std::optional{length} : std::nullopt;
}

bool opens_with_tds(const ReassembledStream& stream) {
  return parse_tds_length(stream.get_run_from(0)) && stream.bytes.front() == tds_prelogin;
}

FrameHeaders find_tds_headers(const ReassembledStream& stream) {
  FrameHeaders headers;
  std::size_t position = 0;
  while (const auto length = parse_tds_length(stream.get_run_from(position))) {
    // The first packet negotiates encryption and holds no record.
    const ByteView payload = stream.get_run_from(position + tds_header_bytes);
    const bool is_negotiation = position == 0 && !payload.empty() && payload.front() == 0;
    headers.add_range({position, position + (is_negotiation ? *length : tds_header_bytes)});
    position += *length;
  }
  if (stream.get_run_from(position).empty()) headers.unknown_from = position;
  return headers;
}

// OpenVPN over TCP: a length, an opcode, a session ID, the fields of --tls-auth, ACKs and a packet ID.
enum class OpenVpnOpcode : std::uint8_t { control = 4, client_reset = 7, server_reset = 8, wrapped_client_reset = 10 };
constexpr std::size_t openvpn_session_id_bytes = 8;
constexpr std::size_t openvpn_plain_reset_bytes = 1 + openvpn_session_id_bytes + 1 + 4;

OpenVpnOpcode get_openvpn_opcode(ByteView packet) { return OpenVpnOpcode{static_cast<std::uint8_t>(packet[0] >> 3U)}; }

/// The size of the --tls-auth fields, which the client's first packet shows. Empty if the stream is not OpenVPN's.
std::optional<std::size_t> find_openvpn_auth_bytes(const ReassembledStream& stream) {
  constexpr std::size_t max_reset_bytes = 1500;
  const auto packet = ByteReader{stream.get_run_from(0)}.read_u16_prefixed("openvpn.packet");
  if (!packet || packet->size() < openvpn_plain_reset_bytes || packet->size() > max_reset_bytes) return std::nullopt;
  const OpenVpnOpcode opcode = get_openvpn_opcode(*packet);
  const bool is_reset = opcode == OpenVpnOpcode::client_reset || opcode == OpenVpnOpcode::wrapped_client_reset;
  if (!is_reset || (packet->front() & 7U) != 0) return std::nullopt;
  return packet->size() - openvpn_plain_reset_bytes;
}

FrameHeaders find_openvpn_headers(const ReassembledStream& stream, std::size_t auth_bytes) {
  FrameHeaders headers;
  std::set<std::uint32_t> packet_ids;  // OpenVPN retransmits control packets over TCP too.
  std::size_t position = 0;
  for (ByteView run; (run = stream.get_run_from(position)).size() > 2;) {
    ByteReader in{run};
    const std::size_t end = position + 2 + *in.read_u16("openvpn.length");
    std::size_t header_end = end;
    if (get_openvpn_opcode(in.get_remaining()) == OpenVpnOpcode::control) {
      if (!in.read_bytes(1 + openvpn_session_id_bytes + auth_bytes, "openvpn.header")) break;
      const std::size_t ack_count = in.read_u8("openvpn.ack_count").value_or(0);
      if (!in.read_bytes(4 * ack_count + (ack_count > 0 ? openvpn_session_id_bytes : 0), "openvpn.acks")) break;
      const auto packet_id = in.read_u32("openvpn.packet_id");
      if (!packet_id) break;
      if (packet_ids.insert(*packet_id).second)
        header_end = std::min(end, position + run.size() - in.get_remaining().size());
    }
    headers.add_range({position, header_end});
    position = end;
  }
  headers.unknown_from = position;
  return headers;
}

void remove_headers(ReassembledStream& stream, const FrameHeaders& own, const FrameHeaders& peer) {
  const std::size_t known_bytes = std::min(own.unknown_from.value_or(SIZE_MAX), stream.bytes.size());
  ByteBuffer bytes;
  std::size_t position = 0;
  const auto copy_up_to = [&](std::size_t end) {
    end = std::min(end, known_bytes);
    if (position < end) bytes.append_range(ByteView{stream.bytes}.subspan(position, end - position));
  };
  for (const Range header : own.ranges) {
    copy_up_to(header.begin);
    position = header.end;
  }
  copy_up_to(known_bytes);
  stream.bytes = std::move(bytes);

  const RangeSet captured = std::exchange(stream.captured, {});
  for (const Range run : captured.get_runs()) {
    if (run.begin < known_bytes) stream.captured.add_range(own.map_range({run.begin, std::min(run.end, known_bytes)}));
  }
  const RangeSet seen = std::exchange(stream.seen, {});
  for (const Range run : seen.get_runs()) stream.seen.add_range(own.map_range(run));
  for (auto& [segment, repeat, ack_position] : stream.transmissions) {
    const Range range = own.map_range(segment.range);
    segment.transport_header_bytes += static_cast<std::uint16_t>(segment.range.get_size() - range.get_size());
    segment.range = range;
    if (ack_position) ack_position = peer.map_position(*ack_position);
  }
  for (ReassembledStream::Acknowledgement& ack : stream.acknowledgements) {
    ack = {ack.time, own.map_position(ack.position), own.map_range(ack.selective)};
  }
  stream.acknowledged = own.map_position(stream.acknowledged);
  stream.sent_bytes = own.map_position(stream.sent_bytes);
}

void remove_both_headers(PerSide<ReassembledStream>& streams, const auto& find_headers) {
  const FrameHeaders first = find_headers(streams[Side::client]);
  const FrameHeaders second = find_headers(streams[Side::server]);
  remove_headers(streams[Side::client], first, second);
  remove_headers(streams[Side::server], second, first);
}

}  // namespace

std::string_view remove_framing(PerSide<ReassembledStream>& streams) {
  for (const Side side : {Side::client, Side::server}) {
    if (opens_with_tds(streams[side])) {
      remove_both_headers(streams, find_tds_headers);
      return "TDS (SQL Server)";
    }
    if (const auto auth_bytes = find_openvpn_auth_bytes(streams[side])) {
      remove_both_headers(streams,
                          [&](const ReassembledStream& stream) { return find_openvpn_headers(stream, *auth_bytes); });
      return "OpenVPN";
    }
  }
  return {};
}

}  // namespace pqshake::capture
