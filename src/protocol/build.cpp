#include "protocol/build.h"

#include <algorithm>

namespace pqshake::protocol {
namespace {

constexpr std::uint8_t icmp_protocol = 1;
constexpr std::uint8_t icmpv6_protocol = 58;
constexpr std::uint8_t hop_limit = 64;
constexpr std::size_t tcp_checksum_offset = 16;
constexpr std::size_t udp_checksum_offset = 6;
constexpr std::size_t icmp_checksum_offset = 2;

void append_number(ByteSpan field, std::uint32_t value) {
  for (auto byte = field.rbegin(); byte != field.rend(); ++byte, value >>= 8U) *byte = value & 0xffU;
}

std::uint32_t sum_of_words(ByteView bytes) {
  std::uint32_t sum = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) sum += i % 2 == 0 ? bytes[i] << 8U : bytes[i];
  return sum;
}

// RFC 1071.
void set_checksum(ByteSpan covered, std::size_t offset, std::uint32_t sum = 0) {
  append_number(covered.subspan(offset, 2), 0);
  sum += sum_of_words(covered);
  while (sum > 0xffff) sum = (sum & 0xffffU) + (sum >> 16U);
  append_number(covered.subspan(offset, 2), ~sum);
}

/// The same in both directions, since addition commutes.
std::uint32_t sum_pseudo_header(const auto& segment, std::uint8_t protocol, std::size_t length) {
  return sum_of_words(segment.source.address.get_bytes()) + sum_of_words(segment.destination.address.get_bytes()) +
         protocol + length;
}

/// `body` in an IP packet.
ByteBuffer wrap_in_ip(const Address& from, const Address& to, std::uint8_t protocol, ByteView body) {
  const IpVersion version = from.version;
  ByteBuffer packet(get_ip_header_bytes(version) + body.size());
  const ByteSpan header = ByteSpan{packet}.first(get_ip_header_bytes(version));
  std::ranges::copy(from.get_bytes(), header.last(2 * to.get_bytes().size()).begin());
  std::ranges::copy(to.get_bytes(), header.last(to.get_bytes().size()).begin());
  std::ranges::copy(body, ByteSpan{packet}.last(body.size()).begin());
  if (version == IpVersion::v4) {
    header[0] = 0x45;
    append_number(header.subspan(2, 2), packet.size());
    header[8] = hop_limit;
    header[9] = protocol;
    set_checksum(header, 10);
  } else {
    header[0] = 0x60;
    append_number(header.subspan(4, 2), body.size());
    header[6] = protocol;
    header[7] = hop_limit;
  }
  return packet;
}

}  // namespace

// From the ranges for documentation: RFC 5737 and RFC 3849.
SocketAddress make_example_address(Side side, IpVersion version) {
  const std::uint8_t host = side == Side::client ? 1 : 2;
  Address address{version, {192, 0, 2, host}};
  if (version == IpVersion::v6) {
    address.octets = {0x20, 0x01, 0x0d, 0xb8};
    address.octets.back() = host;
  }
  return {address, static_cast<std::uint16_t>(side == Side::client ? 50'000 : 443)};
}

// RFC 9293, section 3.1.
ByteBuffer build_packet(const TcpSegment& segment) {
  const std::size_t header_bytes = tcp_header_bytes + segment.options.size();
  ByteBuffer bytes(header_bytes + segment.payload_bytes);
  const ByteSpan tcp{bytes};
  append_number(tcp.subspan(0, 2), segment.source.port);
  append_number(tcp.subspan(2, 2), segment.destination.port);
  append_number(tcp.subspan(4, 4), segment.seq);
  append_number(tcp.subspan(8, 4), segment.ack);
  tcp[12] = header_bytes / 4 << 4U;
  tcp[13] = segment.flags;
  append_number(tcp.subspan(14, 2), segment.window);
  std::ranges::copy(segment.options, tcp.subspan(tcp_header_bytes).begin());
  set_checksum(tcp, tcp_checksum_offset, sum_pseudo_header(segment, tcp_protocol, tcp.size()));
  return wrap_in_ip(segment.source.address, segment.destination.address, tcp_protocol, tcp);
}

// RFC 768.
ByteBuffer build_udp_packet(const SocketAddress& source, const SocketAddress& destination, ByteView payload) {
  ByteBuffer bytes(udp_header_bytes + payload.size());
  const ByteSpan udp{bytes};
  append_number(udp.subspan(0, 2), source.port);
  append_number(udp.subspan(2, 2), destination.port);
  append_number(udp.subspan(4, 2), udp.size());
  std::ranges::copy(payload, udp.subspan(udp_header_bytes).begin());
  set_checksum(udp, udp_checksum_offset, sum_pseudo_header(UdpDatagram{source, destination}, udp_protocol, udp.size()));
  const ByteSpan checksum = udp.subspan(udp_checksum_offset, 2);
  if (sum_of_words(checksum) == 0) append_number(checksum, 0xffff);  // 0 means that there is no checksum.
  return wrap_in_ip(source.address, destination.address, udp_protocol, udp);
}

// RFC 9293, section 3.10.7.1.
ByteBuffer build_reset(const TcpSegment& segment) {
  return build_packet(
      {.source = segment.destination, .destination = segment.source, .seq = segment.ack, .flags = flag::rst});
}

// RFC 1191, section 4, and RFC 4443, section 3.2.
ByteBuffer build_too_big_error(ByteView ip_packet, int mtu) {
  const bool v4 = ip_packet.front() >> 4U == 4;
  const IpVersion version = v4 ? IpVersion::v4 : IpVersion::v6;
  Address source{version};
  Address destination{version};
  const std::size_t address_bytes = source.get_bytes().size();
  const ByteView addresses = ip_packet.first(get_ip_header_bytes(version)).last(2 * address_bytes);
  std::ranges::copy(addresses.first(address_bytes), source.octets.begin());
  std::ranges::copy(addresses.last(address_bytes), destination.octets.begin());

  constexpr std::size_t header_bytes = 8;
  const std::size_t room = get_min_mtu(version) - get_ip_header_bytes(version) - header_bytes;
  const ByteView quoted = ip_packet.first(std::min(room, ip_packet.size()));

  ByteBuffer body(header_bytes + quoted.size());
  append_number(ByteSpan{body}.first(2), v4 ? 0x0304 : 0x0200);
  append_number(ByteSpan{body}.subspan(4, 4), mtu);
  std::ranges::copy(quoted, body.begin() + header_bytes);
  set_checksum(body, icmp_checksum_offset, v4 ? 0 : sum_of_words(addresses) + icmpv6_protocol + body.size());
  return wrap_in_ip(destination, source, v4 ? icmp_protocol : icmpv6_protocol, body);
}

void clamp_mss(ByteSpan ip_packet, const TcpSegment& segment, int mss) {
  const auto option = find_option(segment, TcpOption::mss);
  if (!option || ByteReader{*option}.read_u16("mss").value_or(0) <= mss) return;
  append_number(ip_packet.subspan(option->data() - ip_packet.data(), 2), mss);
  const ByteSpan tcp = ip_packet.subspan(segment.options.data() - ip_packet.data() - tcp_header_bytes);
  set_checksum(tcp, tcp_checksum_offset, sum_pseudo_header(segment, tcp_protocol, tcp.size()));
}

}  // namespace pqshake::protocol
