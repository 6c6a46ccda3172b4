#include "capture/tunnels.h"

#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <bit>

#include "capture/ethernet.h"
#include "capture/header_fields.h"
#include "capture/udp_names.h"
#include "capture/wifi.h"

namespace pqshake::capture {
namespace {

// Each parser returns `malformed_layer` if the header is not of its protocol.

// draft-foschiano-erspan, types II and III.
Layer parse_erspan(ByteView bytes) {
  if (read_u8(bytes, 0) >> 4U != 2) return skip_header(bytes, 8, Layer::Kind::ethernet);
  const unsigned flags = read_u16(bytes, 10);
  const bool carries_ip = (flags >> 10U & 0x1fU) == 2;
  return skip_header(bytes, (flags & 1U) != 0 ? 20 : 12, carries_ip ? Layer::Kind::ip : Layer::Kind::ethernet);
}

// RFC 1701, RFC 2784 and RFC 2890; version 1 is PPTP's, of RFC 2637.
Layer parse_gre(ByteView bytes) {
  const unsigned flags = read_u16(bytes, 0);
  const unsigned version = flags & 0x07U;
  if (version > 1) return malformed_layer;
  const unsigned acknowledgment_flag = version == 1 ? 0x0080 : 0;
  std::size_t offset = ((flags & 0xc000U) != 0 ? 8 : 4) + 4 * std::popcount(flags & (0x3000U | acknowledgment_flag));
  for (bool has_route = (flags & 0x4000U) != 0; has_route; offset += 4 + read_u8(bytes, offset + 3)) {
    has_route = read_u8(bytes, offset + 3) != 0;
  }
  if (version == 1 && offset == bytes.size()) return make_unread_layer("tunnel control");  // An acknowledgment alone.
  return parse_gre_payload(read_u16(bytes, 2), (flags & 0x1000U) != 0, slice_bytes(bytes, offset));
}

// RFC 3931, section 4.1. The sizes of the cookie and the sublayer, and the payload type, are negotiated out of band.
Layer parse_l2tpv3_session(ByteView bytes) {
  if (read_u32(bytes, 0) == 0) return make_unread_layer("tunnel control");
  for (const std::size_t offset : {4, 8, 12, 16}) {
    if (is_ethernet_frame(slice_bytes(bytes, offset))) return skip_header(bytes, offset, Layer::Kind::ethernet);
  }
  for (const std::size_t offset : {4, 8, 12, 16}) {
    for (const Layer::Kind kind : {Layer::Kind::ip, Layer::Kind::ppp}) {
      const auto packet = find_ip_packet(skip_header(bytes, offset, kind));
      if (packet && is_exact_ip_packet(*packet, packet->size())) return skip_header(*packet, 0, Layer::Kind::ip);
    }
  }
  return make_unread_layer("other L2TP");
}

// RFC 2661, section 3.1.
Layer parse_l2tp(ByteView bytes) {
  const unsigned flags = read_u16(bytes, 0);
  const unsigned version = flags & 0x0fU;
  if (version != 2 && version != 3) return malformed_layer;
  if ((flags & 0x8000U) != 0) return make_unread_layer("tunnel control");
  if (version == 3) return parse_l2tpv3_session(slice_bytes(bytes, 4));
  std::size_t offset = 6 + ((flags & 0x4000U) != 0 ? 2 : 0) + ((flags & 0x0800U) != 0 ? 4 : 0);
  if ((flags & 0x0200U) != 0) offset += 2 + read_u16(bytes, offset);
  return skip_header(bytes, offset, Layer::Kind::ppp);
}

// RFC 7348, and the generic protocol extension of draft-ietf-nvo3-vxlan-gpe.
Layer parse_vxlan(ByteView bytes) {
  const bool has_next_protocol = (read_u8(bytes, 0) & 0x04U) != 0;
  if (has_next_protocol) return select_next_protocol(read_u8(bytes, 3), slice_bytes(bytes, 8));
  return skip_header(bytes, 8, Layer::Kind::ethernet);
}

Layer parse_strict_vxlan(ByteView bytes) {
  return (read_u8(bytes, 0) & 0x78U) == 0x08 ? parse_vxlan(bytes) : malformed_layer;
}

// RFC 8926, section 3.
Layer parse_geneve(ByteView bytes) {
  if (read_u8(bytes, 0) >> 6U != 0) return malformed_layer;
  return skip_header(bytes, 8 + 4 * read_u8(bytes, 0), Layer::Kind::ether_type, read_u16(bytes, 2));
}

// 3GPP TS 29.281, section 5.
Layer parse_gtp(ByteView bytes) {
  constexpr unsigned user_data_type = 255;
  const unsigned flags = read_u8(bytes, 0);
  if (flags >> 4U != 3) return malformed_layer;
  if (read_u8(bytes, 1) != user_data_type) return make_unread_layer("tunnel control");
  std::size_t offset = (flags & 0x07U) != 0 ? 12 : 8;
  while ((flags & 0x04U) != 0 && offset < bytes.size() && read_u8(bytes, offset - 1) != 0) {
    if (read_u8(bytes, offset) == 0) return malformed_layer;
    offset += 4 * read_u8(bytes, offset);
  }
  const ByteView payload = slice_bytes(slice_bytes(bytes, 0, 8 + read_u16(bytes, 2)), offset);
  const bool is_ethernet_session = !is_exact_ip_packet(payload, payload.size()) && is_ethernet_frame(payload);
  return skip_header(payload, 0, is_ethernet_session ? Layer::Kind::ethernet : Layer::Kind::ip);
}

// RFC 5415, section 4.3.
Layer parse_capwap(ByteView bytes) {
  if (read_u8(bytes, 0) == 1) return make_unread_layer("DTLS");
  const std::size_t header_bytes = 4 * (read_u8(bytes, 1) >> 3U);
  if (read_u8(bytes, 0) != 0 || header_bytes < 8) return malformed_layer;
  const unsigned flags = read_u16(bytes, 2);
  if ((flags & 0x0080U) != 0) return make_unread_layer("CAPWAP fragments");
  if ((flags & 0x0008U) != 0) return make_unread_layer("tunnel control");
  if ((flags & 0x0100U) == 0) return skip_header(bytes, header_bytes, Layer::Kind::ethernet);
  const ByteView frame = slice_bytes(bytes, header_bytes);
  const Layer layer = parse_wifi_frame(frame);
  return layer.kind == Layer::Kind::unread ? parse_wifi_frame(frame, {.has_swapped_frame_control = true}) : layer;
}

// RFC 4380, section 5.1.1: optional authentication and origin indications, and then IPv6.
Layer parse_teredo(ByteView bytes) {
  std::size_t offset = read_u16(bytes, 0) == 1 ? 13 + read_u8(bytes, 2) + read_u8(bytes, 3) : 0;
  if (read_u16(bytes, offset) == 0) offset += 8;
  return read_u8(bytes, offset) >> 4U == 6 ? skip_header(bytes, offset, Layer::Kind::ip) : malformed_layer;
}

// LISP (RFC 9300) and Juniper's packet mirror both have an 8-byte header.
Layer parse_lisp(ByteView bytes) {
  return parse_ip_header(slice_bytes(bytes, 8)) ? skip_header(bytes, 8, Layer::Kind::ip) : malformed_layer;
}

Layer parse_mpls_in_udp(ByteView bytes) { return skip_header(bytes, 0, Layer::Kind::mpls); }

Layer parse_ip_in_udp(ByteView bytes) { return skip_header(bytes, 0, Layer::Kind::ip); }

// draft-ietf-intarea-gue, variant 0. Variant 1 is plain IP in UDP.
Layer parse_gue(ByteView bytes) {
  if (read_u8(bytes, 0) >> 5U != 0) return malformed_layer;
  const ByteView payload = slice_bytes(bytes, 4 + 4 * read_u8(bytes, 0));
  const unsigned protocol = read_u8(bytes, 1);
  if (protocol == IPPROTO_GRE) return parse_gre(payload);
  return protocol == IPPROTO_IPIP || protocol == IPPROTO_IPV6 ? parse_ip_in_udp(payload) : malformed_layer;
}

using TunnelParser = Layer (*)(ByteView);

TunnelParser find_tunnel_parser(std::uint16_t port) {
  // clang-format off
  switch (port) {
    case 4789: case 4790: case 6784: case 8472: return parse_vxlan;  // IANA, GPE, Weave, Linux.
    case 6081: return parse_geneve;
    case 2152: return parse_gtp;
    case 1701: return parse_l2tp;
    case 3544: return parse_teredo;
    case 4341: case 30030: return parse_lisp;
    case 4754: return parse_gre;
    case 5247: return parse_capwap;
    case 6635: return parse_mpls_in_udp;
    case 37008: return parse_tzsp;
    default: return nullptr;
  }
  // clang-format on
}

/// On other ports, a tunnel is accepted only if it contains an IP packet that ends where the UDP datagram ends.
std::optional<Layer> detect_udp_tunnel(ByteView payload, std::size_t missing_bytes) {
  for (const TunnelParser parse :
       {parse_strict_vxlan, parse_geneve, parse_ip_in_udp, parse_gue, parse_gre, parse_gtp, parse_tzsp, parse_l2tp}) {
    const auto packet = find_ip_packet(parse(payload));
    if (packet && is_exact_ip_packet(*packet, packet->size() + missing_bytes)) return parse_ip_in_udp(*packet);
  }
  return std::nullopt;
}

Layer parse_udp(ByteView datagram, std::size_t datagram_bytes) {
  constexpr std::size_t header_bytes = 8;
  if (datagram.size() < header_bytes) return {.kind = Layer::Kind::truncated};
  if (const std::size_t length = read_u16(datagram, 4); length >= header_bytes) {  // 0 in a jumbogram.
    datagram_bytes = std::min(datagram_bytes, length);
  }
  const ByteView payload = slice_bytes(datagram, header_bytes, datagram_bytes - header_bytes);
  const std::uint16_t source_port = read_u16(datagram, 0);
  const std::uint16_t destination_port = read_u16(datagram, 2);

  // Either port may be an ephemeral one that equals a tunnel's by chance, so an inner IP packet has priority, then a
  // recognized protocol, and then the tunnel parser's result.
  std::optional<Layer> fallback;
  for (const std::uint16_t port : {destination_port, source_port}) {
    const TunnelParser parse = find_tunnel_parser(port);
    if (parse == nullptr) continue;
    const Layer layer = parse(payload);
    const auto packet = find_ip_packet(layer);
    if (packet && parse_ip_header(*packet)) return parse_ip_in_udp(*packet);
    if (!fallback && layer.name != malformed_layer.name) fallback = layer;
  }
  if (const auto layer = detect_udp_tunnel(payload, datagram_bytes - header_bytes - payload.size())) return *layer;
  if (const auto name = identify_udp_protocol(source_port, destination_port, payload)) return make_unread_layer(*name);
  return fallback.value_or(make_unread_layer("other UDP"));
}

}  // namespace

Layer parse_gre_payload(std::uint16_t protocol, bool has_sequence_number, ByteView payload) {
  const bool is_aruba_wifi = protocol >= 0x8200 && protocol <= 0x8370 && protocol % 16 == 0;
  if (is_aruba_wifi) return parse_wifi_frame(payload);
  switch (protocol) {
    case 0x0000:  // A keepalive.
      return payload.empty() ? make_unread_layer("tunnel control") : malformed_layer;
    case 0x22eb:
      return parse_erspan(payload);
    case 0x88be:
      return has_sequence_number ? parse_erspan(payload) : skip_header(payload, 0, Layer::Kind::ethernet);
    case 0x6400:  // MikroTik's EoIP.
      return skip_header(payload, 0, Layer::Kind::ethernet);
    case 0x883e:  // WCCP. Version 2 adds a 4-byte redirect header.
      return skip_header(payload, read_u8(payload, 0) >> 4U == 4 && read_u8(payload, 0) >= 0x45 ? 0 : 4,
                         Layer::Kind::ip);
    default:
      return skip_header(payload, 0, Layer::Kind::ether_type, protocol);
  }
}

// The TaZmen Sniffer Protocol, with which MikroTik routers stream captures.
Layer parse_tzsp(ByteView bytes) {
  constexpr unsigned padding_tag = 0;
  constexpr unsigned end_tag = 1;
  if (read_u8(bytes, 0) != 1 || read_u8(bytes, 1) > 1) return malformed_layer;
  std::size_t offset = 4;
  while (offset < bytes.size() && read_u8(bytes, offset) != end_tag) {
    offset += read_u8(bytes, offset) == padding_tag ? 1 : 2 + read_u8(bytes, offset + 1);
  }
  const ByteView frame = slice_bytes(bytes, offset + 1);
  switch (read_u16(bytes, 2)) {
    case 1:
      return skip_header(frame, 0, Layer::Kind::ethernet);
    case 18:
      return parse_wifi_frame(frame);
    case 119:
    case 127:
      return parse_prism(frame);
    case 126:
      return parse_radiotap(frame);
    default:
      return malformed_layer;
  }
}

Layer parse_ip_payload(const IpHeader& header) {
  using enum Layer::Kind;
  const ByteView payload = header.get_payload();
  // clang-format off
  switch (header.protocol) {
    case IPPROTO_UDP: return parse_udp(payload, header.get_payload_bytes());
    case IPPROTO_IPIP: case IPPROTO_IPV6: return skip_header(payload, 0, ip);
    case IPPROTO_GRE: return parse_gre(payload);
    case IPPROTO_MPLS: return skip_header(payload, 0, mpls);
    case 97: return skip_header(payload, 2, ethernet);                // EtherIP
    case 115: return parse_l2tpv3_session(payload);
    case 143: return skip_header(payload, 0, ethernet);               // SRv6 with Ethernet
    case 145: return skip_header(payload, 0, ether_type, 0x894f);     // NSH
    case IPPROTO_NONE:                                                // The same as 143, before RFC 8986
      return is_ethernet_frame(payload) ? skip_header(payload, 0, ethernet) : make_unread_layer("other IP protocols");
    case IPPROTO_ICMP: case IPPROTO_ICMPV6: return make_unread_layer("ICMP");
    case IPPROTO_IGMP: return make_unread_layer("IGMP");
    case IPPROTO_ESP: return make_unread_layer("ESP");
    case IPPROTO_COMP: return make_unread_layer("IPComp");
    case IPPROTO_SCTP: return make_unread_layer("SCTP");
    default: return make_unread_layer("other IP protocols");
  }
  // clang-format on
}

}  // namespace pqshake::capture
