#pragma once

#include "base/bytes.h"
#include "protocol/packet.h"

namespace pqshake::protocol {

/// The address of `side` in a capture of packets that had none.
[[nodiscard]] SocketAddress make_example_address(Side side, IpVersion version);

/// The IP packet of this segment, with zeros for its payload. Its options must fill whole words.
[[nodiscard]] ByteBuffer build_packet(const TcpSegment& segment);

/// The IP packet of a UDP datagram.
[[nodiscard]] ByteBuffer build_udp_packet(const SocketAddress& source, const SocketAddress& destination,
                                          ByteView payload);

/// The reset with which the segment's receiver would refuse it.
[[nodiscard]] ByteBuffer build_reset(const TcpSegment& segment);

/// The ICMP error with which a hop of this MTU would refuse `ip_packet`, which must hold a whole IP header.
[[nodiscard]] ByteBuffer build_too_big_error(ByteView ip_packet, int mtu);

/// Lowers the MSS that a SYN announces to `mss`. `segment` must have been read from `ip_packet`.
void clamp_mss(ByteSpan ip_packet, const TcpSegment& segment, int mss);

}  // namespace pqshake::protocol
