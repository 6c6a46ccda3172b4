#include "capture/too_big.h"

#include <netinet/in.h>

#include <algorithm>

#include "capture/header_fields.h"
#include "capture/ip_header.h"

namespace pqshake::capture {
namespace {

protocol::SocketAddress make_socket_address(ByteView octets, std::uint16_t port) {
  protocol::SocketAddress result{.address = {.version = octets.size() == 4 ? IpVersion::v4 : IpVersion::v6},
                                 .port = port};
  std::ranges::copy(octets, result.address.octets.begin());
  return result;
}

}  // namespace

std::optional<TooBig> parse_too_big(ByteView ip_packet) {
  const auto outer = parse_ip_header(ip_packet);
  if (!outer || outer->fragment || (outer->protocol != IPPROTO_ICMP && outer->protocol != IPPROTO_ICMPV6)) {
    return std::nullopt;
  }
  const ByteView icmp = outer->get_payload();
  const std::size_t mtu = read_u16(icmp, 6);
  if (read_u16(icmp, 0) != (outer->protocol == IPPROTO_ICMP ? 0x0304 : 0x0200) || mtu == 0) return std::nullopt;

  // A router need quote only 8 bytes of the TCP header, of which the ports suffice.
  const auto quoted = parse_ip_header(slice_bytes(icmp, 8));
  if (!quoted || quoted->protocol != IPPROTO_TCP || (quoted->fragment && quoted->fragment->offset != 0)) {
    return std::nullopt;
  }
  const ByteView tcp = quoted->get_payload();
  if (tcp.size() < 4) return std::nullopt;
  return TooBig{make_socket_address(quoted->source, read_u16(tcp, 0)),
                make_socket_address(quoted->destination, read_u16(tcp, 2)), mtu};
}

}  // namespace pqshake::capture
