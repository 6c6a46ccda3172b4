#include "capture/ethernet.h"

#include <algorithm>

#include "capture/header_fields.h"
#include "capture/ip_header.h"

namespace pqshake::capture {
namespace {

constexpr int max_heuristic_header_count = 12;
constexpr Layer other_link_protocol = make_unread_layer("other link-layer protocols");

/// The layer after a tag of `tag_bytes` and the EtherType that follows it.
Layer skip_tag(ByteView bytes, std::size_t tag_bytes) {
  return skip_header(bytes, tag_bytes + 2, Layer::Kind::ether_type, read_u16(bytes, tag_bytes));
}

// IEEE 802.1AE, section 9.3. The IP length excludes the integrity check value.
Layer parse_macsec(ByteView bytes) {
  const unsigned control = read_u8(bytes, 0);
  if ((control & 0x08U) != 0) return make_unread_layer("encrypted MACsec");
  return skip_tag(bytes, (control & 0x20U) != 0 ? 14 : 6);
}

// RFC 2516, section 4.
Layer parse_pppoe(ByteView bytes) {
  const std::size_t length = read_u16(bytes, 4);  // 0 with segmentation offload.
  return skip_header(length != 0 ? slice_bytes(bytes, 0, 6 + length) : bytes, 6, Layer::Kind::ppp);
}

// RFC 8300, section 2.2.
Layer parse_nsh(ByteView bytes) {
  const std::size_t header_bytes = std::max(8U, 4 * (read_u8(bytes, 1) & 0x3fU));
  return select_next_protocol(read_u8(bytes, 3), slice_bytes(bytes, header_bytes));
}

Layer parse_ether_type(std::uint32_t type, ByteView bytes) {
  using enum Layer::Kind;
  if (type < min_ether_type) return skip_header(slice_bytes(bytes, 0, std::max(type, 1U)), 0, llc);
  // clang-format off
  switch (type) {
    case 0x0800: case 0x86dd: return skip_header(bytes, 0, ip);
    case 0x8100: case 0x88a8: case 0x9100: case 0x9200: case 0x9300:  // VLAN tags
      return skip_tag(bytes, 2);
    case 0x8926: case 0x892f: case 0xf1c1: return skip_tag(bytes, 4);  // VN-Tag, HSR, IEEE 802.1CB
    case 0x893f: case 0xdada: return skip_tag(bytes, 6);               // IEEE 802.1BR, Marvell EDSA
    case 0x8899:                                                       // Realtek switch tag
      return read_u8(bytes, 0) == 4 ? skip_tag(bytes, 6) : other_link_protocol;
    case 0x8909: return skip_tag(bytes, 2 + 4 * read_u8(bytes, 1));    // Cisco metadata
    case 0xd28b:                                                       // Arista timestamp of 48 or 64 bits
      return skip_tag(bytes, (read_u8(bytes, 3) & 0xf0U) == 0x20 ? 10 : 12);
    case 0x88e5: return parse_macsec(bytes);
    case 0x6558: return skip_header(bytes, 0, ethernet);               // Transparent Ethernet bridging
    case 0x8903: return skip_header(bytes, 2, ethernet);               // Cisco FabricPath
    case 0x88e7: return skip_header(bytes, 4, ethernet);               // Provider backbone bridging
    case 0x22f3:                                                       // TRILL
      return skip_header(bytes, 6 + 4 * (read_u16(bytes, 0) >> 6U & 0x1fU), ethernet);
    case 0x4305:                                                       // B.A.T.M.A.N. unicast
      return read_u8(bytes, 0) == 0x40 ? skip_header(bytes, 10, ethernet) : other_link_protocol;
    case 0x8847: case 0x8848: return skip_header(bytes, 0, mpls);
    case 0x8870: return skip_header(bytes, 0, llc);                    // LLC in a jumbo frame
    case 0x880b: return skip_header(bytes, 0, ppp);
    case 0x8864: return parse_pppoe(bytes);
    case 0x894f: return parse_nsh(bytes);
    case 0x0806: case 0x8035: return make_unread_layer("ARP");
    case 0x8863: return make_unread_layer("PPP control");
    case 0x888e: return make_unread_layer("EAPOL");
    case 0x88cc: return make_unread_layer("LLDP");
    default: return other_link_protocol;
  }
  // clang-format on
}

Layer parse_llc(ByteView bytes) {
  const std::uint32_t addresses_and_control = read_u32(bytes, 0) >> 8U;
  if (addresses_and_control == 0xaaaa03) return parse_snap(slice_bytes(bytes, 3));
  if (addresses_and_control == 0x060603) return skip_header(bytes, 3, Layer::Kind::ip);
  return addresses_and_control == 0x424203 ? make_unread_layer("STP") : other_link_protocol;
}

// RFC 1661, section 2, with or without the address and control fields of RFC 1662.
Layer parse_ppp(ByteView bytes) {
  // Linux overwrites the address 0xff with the direction, 0 or 1.
  const std::uint16_t start = read_u16(bytes, 0);
  if (start == 0xff03 || start == 0x0003 || start == 0x0103) bytes = slice_bytes(bytes, 2);
  const bool is_protocol_compressed = (read_u8(bytes, 0) & 1U) != 0;
  const std::size_t offset = is_protocol_compressed ? 1 : 2;
  if (bytes.size() < offset) return {.kind = Layer::Kind::truncated};
  switch (is_protocol_compressed ? read_u8(bytes, 0) : read_u16(bytes, 0)) {
    case 0x0021:
    case 0x0057:
      return skip_header(bytes, offset, Layer::Kind::ip);
    case 0x0281:
    case 0x0283:
      return skip_header(bytes, offset, Layer::Kind::mpls);
    case 0x0031:  // Bridging: RFC 3518.
      return skip_header(bytes, offset + 2, Layer::Kind::ethernet);
    case 0x003d:  // Multilink: RFC 1990. The sequence number has 24 bits, or 12 if so negotiated.
      if ((read_u8(bytes, offset) & 0xc0U) != 0xc0) return make_unread_layer("multilink PPP fragments");
      return skip_header(bytes, offset + (read_u8(bytes, offset) == 0xc0 ? 4 : 2), Layer::Kind::ppp);
    case 0x002d:
    case 0x002f:
    case 0x0053:
    case 0x00fd:
      return make_unread_layer("compressed or encrypted PPP");
    default:
      return make_unread_layer("PPP control");
  }
}

// RFC 3032. The label stack does not identify its payload, so it is inferred: IP, or an Ethernet pseudowire with or
// without the control word of RFC 4385. A MAC address can start with the same 4 bits as either alternative.
Layer parse_mpls(ByteView bytes) {
  std::size_t offset = 4;
  while (offset < bytes.size() && (read_u8(bytes, offset - 2) & 1U) == 0) offset += 4;
  const ByteView payload = slice_bytes(bytes, offset);
  const unsigned first_nibble = read_u8(payload, 0) >> 4U;
  if (is_exact_ip_packet(payload, payload.size())) return skip_header(payload, 0, Layer::Kind::ip);
  if (is_ethernet_frame(payload)) return skip_header(payload, 0, Layer::Kind::ethernet);
  if (first_nibble == 0) return skip_header(payload, 4, Layer::Kind::ethernet);
  if (first_nibble == 4 || first_nibble == 6) return skip_header(payload, 0, Layer::Kind::ip);
  return make_unread_layer("other MPLS");
}

}  // namespace

Layer parse_ethernet(ByteView frame) {
  const bool is_cisco_isl =
      (read_u32(frame, 0) & 0xfdffffffU) == 0x01000c00 && read_u8(frame, 4) == 0 && read_u16(frame, 14) == 0xaaaa;
  return is_cisco_isl ? skip_header(frame, 26, Layer::Kind::ethernet) : skip_tag(frame, 12);
}

Layer parse_snap(ByteView header) {
  const std::uint32_t organization = read_u32(header, 0) >> 8U;
  const std::uint16_t protocol = read_u16(header, 3);
  if (organization == 0 || organization == 0xf8) return skip_tag(header, 3);
  const bool is_bridged_ethernet = organization == 0x0080c2 && (protocol == 1 || protocol == 7);  // RFC 2684.
  return is_bridged_ethernet ? skip_header(header, 7, Layer::Kind::ethernet) : other_link_protocol;
}

Layer select_next_protocol(unsigned next_protocol, ByteView payload) {
  switch (next_protocol) {
    case 1:
    case 2:
      return skip_header(payload, 0, Layer::Kind::ip);
    case 3:
      return skip_header(payload, 0, Layer::Kind::ethernet);
    case 4:
      return skip_header(payload, 0, Layer::Kind::ether_type, 0x894f);
    case 5:
      return skip_header(payload, 0, Layer::Kind::mpls);
    default:
      return other_link_protocol;
  }
}

Layer parse_framing_header(const Layer& layer) {
  switch (layer.kind) {
    case Layer::Kind::ether_type:
      return parse_ether_type(layer.code, layer.bytes);
    case Layer::Kind::ethernet:
      return parse_ethernet(layer.bytes);
    case Layer::Kind::llc:
      return parse_llc(layer.bytes);
    case Layer::Kind::ppp:
      return parse_ppp(layer.bytes);
    case Layer::Kind::mpls:
      return parse_mpls(layer.bytes);
    default:
      return layer;
  }
}

std::optional<ByteView> find_ip_packet(Layer layer) {
  for (int count = 0; count < max_heuristic_header_count && layer.kind < Layer::Kind::ip; ++count) {
    layer = parse_framing_header(layer);
  }
  return layer.kind == Layer::Kind::ip ? std::optional{layer.bytes} : std::nullopt;
}

bool is_ethernet_frame(ByteView bytes) {
  Layer layer = parse_ethernet(bytes);
  // Stops at MPLS, because `parse_mpls` calls this function.
  for (int count = 0; count < max_heuristic_header_count && layer.kind < Layer::Kind::mpls; ++count) {
    layer = parse_framing_header(layer);
  }
  return layer.kind == Layer::Kind::mpls || (layer.kind == Layer::Kind::ip && parse_ip_header(layer.bytes));
}

}  // namespace pqshake::capture
