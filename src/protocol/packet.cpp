#include "protocol/packet.h"

#include <algorithm>
#include <utility>

namespace pqshake::protocol {
namespace {

/// A field of a header whose length has been checked.
std::uint16_t read_u16_at(ByteView header, std::size_t offset) {
  return *ByteReader{header.subspan(offset, 2)}.read_u16("");
}
std::uint32_t read_u32_at(ByteView header, std::size_t offset) {
  return *ByteReader{header.subspan(offset, 4)}.read_u32("");
}

void set_addresses(auto& segment, IpVersion version, ByteView both) {
  segment.source.address.version = segment.destination.address.version = version;
  std::ranges::copy(both.first(both.size() / 2), segment.source.address.octets.begin());
  std::ranges::copy(both.last(both.size() / 2), segment.destination.address.octets.begin());
}

// RFC 791, section 3.1.
bool read_ipv4(ByteReader& in, std::uint8_t protocol, auto& segment) {
  const std::size_t captured = in.get_remaining().size();
  const auto header = in.read_bytes(get_ip_header_bytes(IpVersion::v4), "ipv4");
  if (!header || (*header)[9] != protocol || (read_u16_at(*header, 6) & 0x1fffU) != 0) return false;
  const std::size_t length = ((*header)[0] & 0x0fU) * 4;
  set_addresses(segment, IpVersion::v4, header->subspan(12, 8));
  segment.ip_id = read_u16_at(*header, 4);
  // A sender that leaves segmentation to its network card may leave the length at 0.
  segment.ip_bytes = read_u16_at(*header, 2) != 0 ? read_u16_at(*header, 2) : captured;
  return length >= header->size() && in.read_bytes(length - header->size(), "ipv4.options");
}

// RFC 8200, sections 3 and 4.
bool read_ipv6(ByteReader& in, std::uint8_t protocol, auto& segment) {
  const std::size_t captured = in.get_remaining().size();
  const auto header = in.read_bytes(get_ip_header_bytes(IpVersion::v6), "ipv6");
  if (!header) return false;
  set_addresses(segment, IpVersion::v6, header->subspan(8, 32));
  segment.ip_bytes = read_u16_at(*header, 4) != 0 ? header->size() + read_u16_at(*header, 4) : captured;
  std::uint8_t next = (*header)[6];
  while (next == 0 || next == 43 || next == 60) {  // Hop-by-hop, routing and destination options.
    const auto extension = in.read_bytes(8, "ipv6.extension");
    if (!extension || !in.read_bytes((*extension)[1] * 8, "ipv6.extension")) return false;
    next = (*extension)[0];
  }
  return next == protocol;
}

/// Sets the addresses and IP fields of `segment`, a `TcpSegment` or `UdpDatagram`. False unless it carries `protocol`.
bool read_ip_header(ByteReader& in, std::uint8_t protocol, auto& segment) {
  const int version = in.is_empty() ? 0 : in.get_remaining().front() >> 4U;
  return version == 4 ? read_ipv4(in, protocol, segment) : version == 6 && read_ipv6(in, protocol, segment);
}

}  // namespace

// RFC 9293, section 3.1.
std::optional<TcpSegment> parse_segment(ByteView ip_packet) {
  TcpSegment segment;
  ByteReader in{ip_packet};
  if (!read_ip_header(in, tcp_protocol, segment)) return std::nullopt;

  const auto header = in.read_bytes(tcp_header_bytes, "tcp");
  if (!header) return std::nullopt;
  const std::size_t length = ((*header)[12] >> 4U) * 4;
  if (length < header->size()) return std::nullopt;
  const auto options = in.read_bytes(length - header->size(), "tcp.options");
  const std::size_t headers = ip_packet.size() - in.get_remaining().size();
  if (!options || headers > segment.ip_bytes) return std::nullopt;

  segment.source.port = read_u16_at(*header, 0);
  segment.destination.port = read_u16_at(*header, 2);
  segment.seq = read_u32_at(*header, 4);
  segment.ack = read_u32_at(*header, 8);
  segment.flags = (*header)[13];
  segment.window = read_u16_at(*header, 14);
  segment.options = *options;
  segment.payload_bytes = segment.ip_bytes - headers;
  segment.payload = in.get_remaining().first(std::min<std::size_t>(segment.payload_bytes, in.get_remaining().size()));
  return segment;
}

// RFC 768.
std::optional<UdpDatagram> parse_datagram(ByteView ip_packet) {
  UdpDatagram datagram;
  ByteReader in{ip_packet};
  if (!read_ip_header(in, udp_protocol, datagram)) return std::nullopt;
  const auto header = in.read_bytes(udp_header_bytes, "udp");
  const std::size_t headers = ip_packet.size() - in.get_remaining().size();
  if (!header || headers > datagram.ip_bytes) return std::nullopt;
  datagram.source.port = read_u16_at(*header, 0);
  datagram.destination.port = read_u16_at(*header, 2);
  datagram.payload_bytes = datagram.ip_bytes - headers;
  datagram.payload = in.get_remaining().first(std::min<std::size_t>(datagram.payload_bytes, in.get_remaining().size()));
  return datagram;
}

std::optional<ByteView> find_option(const TcpSegment& segment, TcpOption kind) {
  constexpr std::uint8_t end_of_list = 0;
  constexpr std::uint8_t padding = 1;
  ByteReader in{segment.options};
  for (;;) {
    const auto found = in.read_u8("option.kind");
    if (!found || *found == end_of_list) return std::nullopt;
    if (*found == padding) continue;
    const auto length = in.read_u8("option.length");
    if (!length || *length < 2) return std::nullopt;
    const auto value = in.read_bytes(*length - 2U, "option.value");
    if (!value) return std::nullopt;
    if (*found == std::to_underlying(kind)) return *value;
  }
}

}  // namespace pqshake::protocol
