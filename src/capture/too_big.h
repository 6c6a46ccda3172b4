#pragma once

#include <optional>

#include "protocol/packet.h"

namespace pqshake::capture {

/// A router's report that a TCP segment from `sender` exceeded the `mtu` of the next hop.
struct TooBig {
  protocol::SocketAddress sender;
  protocol::SocketAddress receiver;
  std::size_t mtu;
};

/// Reads ICMP's "fragmentation needed" (RFC 1191, section 4) and ICMPv6's "packet too big" (RFC 4443, section 3.2).
[[nodiscard]] std::optional<TooBig> parse_too_big(ByteView ip_packet);

}  // namespace pqshake::capture
