// The header layouts are those of https://www.tcpdump.org/linktypes.html.

#include "capture/link_layer.h"

#include <algorithm>
#include <format>
#include <utility>

#include "capture/ethernet.h"
#include "capture/header_fields.h"
#include "capture/ip_header.h"
#include "capture/tunnels.h"
#include "capture/wifi.h"

namespace pqshake::capture {
namespace {

/// pktmon labels every frame as Ethernet, including those of Wi-Fi and raw IP adapters.
Layer parse_ethernet_link(ByteView frame) {
  const std::uint16_t type = read_u16(frame, 12);
  if (type != 0x0800 && type != 0x86dd && !is_ethernet_frame(frame)) {
    if (is_exact_ip_packet(frame, frame.size())) return skip_header(frame, 0, Layer::Kind::ip);
    if (const Layer wifi = parse_wifi_frame(frame); wifi.kind == Layer::Kind::llc) return wifi;
  }
  return parse_ethernet(frame);
}

Layer parse_cisco_hdlc(ByteView frame) { return skip_header(frame, 4, Layer::Kind::ether_type, read_u16(frame, 2)); }

Layer parse_serial_ppp(ByteView frame) {
  return (read_u8(frame, 0) & 0x7fU) == 0x0f ? parse_cisco_hdlc(frame) : skip_header(frame, 0, Layer::Kind::ppp);
}

// RFC 2427, and Cisco's encapsulation, which has an EtherType after the address.
Layer parse_frame_relay(ByteView frame) {
  if (read_u8(frame, 2) != 0x03) return parse_cisco_hdlc(frame);
  const std::size_t nlpid_offset = read_u8(frame, 3) == 0 ? 4 : 3;
  switch (read_u8(frame, nlpid_offset)) {
    case 0xcc:
    case 0x8e:
      return skip_header(frame, nlpid_offset + 1, Layer::Kind::ip);
    case 0xcf:
      return skip_header(frame, nlpid_offset + 1, Layer::Kind::ppp);
    case 0x80:
      return parse_snap(slice_bytes(frame, nlpid_offset + 1));
    default:
      return make_unread_layer("other link-layer protocols");
  }
}

Layer parse_token_ring(ByteView frame) {
  const bool has_routing_field = (read_u8(frame, 8) & 0x80U) != 0;
  return skip_header(frame, 14 + (has_routing_field ? read_u8(frame, 14) & 0x1fU : 0), Layer::Kind::llc);
}

/// The meaning of `protocol` depends on the ARPHRD_ type of the device.
Layer parse_cooked_payload(unsigned device_type, std::uint16_t protocol, ByteView payload) {
  switch (device_type) {
    case 770:  // FRAD
      return parse_frame_relay(payload);
    case 778:  // IPGRE
    case 823:  // IP6GRE
      if (protocol >= min_ether_type) return parse_gre_payload(protocol, read_u8(payload, 0) >> 4U == 1, payload);
      [[fallthrough]];
    case 512:     // PPP
    case 519:     // RAWIP
    case 768:     // TUNNEL
    case 769:     // TUNNEL6
    case 776:     // SIT
    case 0xfffe:  // NONE
      if (protocol < min_ether_type && parse_ip_header(payload)) return skip_header(payload, 0, Layer::Kind::ip);
      break;
    case 801:  // IEEE80211
      if (protocol < min_ether_type) return parse_wifi_frame(payload);
      break;
    case 802:  // IEEE80211_PRISM
      return parse_prism(payload);
    case 803:  // IEEE80211_RADIOTAP
      return parse_radiotap(payload);
    case 824:
      return make_unread_layer("netlink");
    default:
      break;
  }
  if (protocol == 3) return skip_header(payload, 0, Layer::Kind::ethernet);
  if (protocol == 4) return skip_header(payload, 0, Layer::Kind::llc);
  if (protocol == 7) return skip_header(payload, 0, Layer::Kind::ppp);
  return skip_header(payload, 0, Layer::Kind::ether_type, protocol);
}

Layer parse_nflog(ByteView frame) {
  constexpr unsigned nfproto_arp = 3;
  constexpr std::uint16_t nfula_payload = 9;
  if (read_u8(frame, 0) == nfproto_arp) return make_unread_layer("ARP");
  // The attributes have the byte order of the capturing host. The type of the first one is below 256.
  const std::endian order = read_u8(frame, 6) != 0 ? std::endian::little : std::endian::big;
  for (ByteView attributes = slice_bytes(frame, 4); attributes.size() >= 4;) {
    const std::size_t length = read_u16(attributes, 0, order);
    if (length < 4) return malformed_layer;
    if (read_u16(attributes, 2, order) == nfula_payload) {
      return skip_header(slice_bytes(attributes, 0, length), 4, Layer::Kind::ip);
    }
    attributes = slice_bytes(attributes, align_to_4(length));
  }
  return {.kind = Layer::Kind::truncated};
}

bool has_pktap_header(ByteView frame) {
  constexpr std::uint32_t packet_record = 1;
  return read_u32(frame, 0, std::endian::little) >= 12 && read_u32(frame, 4, std::endian::little) == packet_record;
}

Layer parse_pktap(ByteView frame) {
  if (!has_pktap_header(frame)) return malformed_layer;
  return skip_header(frame, read_u32(frame, 0, std::endian::little), Layer::Kind::link,
                     read_u32(frame, 8, std::endian::little));
}

Layer parse_ppi(ByteView frame) {
  const std::size_t header_bytes = std::max<std::size_t>(8, read_u16(frame, 2, std::endian::little));
  return skip_header(frame, header_bytes, Layer::Kind::link, read_u32(frame, 4, std::endian::little));
}

/// Wireshark's "Export PDUs": tags that name a dissector, and then that dissector's input.
Layer parse_exported_pdu(ByteView frame) {
  constexpr std::uint16_t dissector_name_tag = 12;
  std::string dissector;
  std::size_t offset = 0;
  for (std::uint16_t tag = 1; tag != 0; offset += 4 + read_u16(frame, offset + 2)) {
    tag = read_u16(frame, offset);
    const ByteView value = slice_bytes(frame, offset + 4, read_u16(frame, offset + 2));
    if (tag == dissector_name_tag) dissector.assign(value.begin(), std::ranges::find(value, 0));
  }
  if (dissector == "ip" || dissector == "ipv6") return skip_header(frame, offset, Layer::Kind::ip);
  if (dissector == "eth" || dissector.starts_with("eth_")) return skip_header(frame, offset, Layer::Kind::ethernet);
  return make_unread_layer("exported PDUs without an IP header");
}

// IEEE 802.3, clause 99: a preamble, and a delimiter that marks express or preemptable frames.
Layer parse_mpacket(ByteView frame) {
  std::size_t offset = 0;
  while (read_u8(frame, offset) == 0x55) ++offset;
  const unsigned delimiter = read_u8(frame, offset);
  const Layer ethernet = skip_header(frame, offset + 1, Layer::Kind::ethernet);
  if (delimiter == 0xd5) return ethernet;
  if (delimiter == 0xe6 || delimiter == 0x4c || delimiter == 0x7f || delimiter == 0xb3) {
    // A frame that was preempted is shorter than its IP header declares.
    const auto packet = find_ip_packet(ethernet);
    const auto header = packet ? parse_ip_header(*packet) : std::nullopt;
    if (!header || header->packet_bytes <= packet->size()) return ethernet;
  }
  return make_unread_layer("preempted Ethernet frames");
}

/// `parse_inner` applies unless the router has removed the layer 2 header.
Layer parse_juniper(ByteView frame, Layer (*parse_inner)(ByteView)) {
  if (read_u32(frame, 0) >> 8U != 0x4d4743) return malformed_layer;
  const unsigned flags = read_u8(frame, 3);
  const std::size_t header_bytes = (flags & 0x80U) != 0 ? 6 + read_u16(frame, 4) : 4;
  if ((flags & 0x02U) != 0) return skip_header(frame, header_bytes + 4, Layer::Kind::ip);
  return parse_inner(slice_bytes(frame, header_bytes));
}

// Endace's Extensible Record Format.
Layer parse_erf(ByteView frame) {
  std::size_t offset = 16;
  for (unsigned type = read_u8(frame, 8); (type & 0x80U) != 0; offset += 8) type = read_u8(frame, offset);
  switch (read_u8(frame, 8) & 0x7fU) {
    case 1:
      return parse_serial_ppp(slice_bytes(frame, offset));
    case 2:
    case 11:
    case 16:
    case 20:
      return skip_header(frame, offset + 2, Layer::Kind::ethernet);
    case 22:
    case 23:
      return skip_header(frame, offset, Layer::Kind::ip);
    default:
      return make_unread_layer("other link-layer protocols");
  }
}

std::string_view get_link_type_name(std::uint32_t number) {
  if (number >= 147 && number <= 162) return "user-defined";
  const auto is_one_of = [&](std::initializer_list<std::uint32_t> list) { return std::ranges::contains(list, number); };
  if (is_one_of({186, 189, 220, 249, 266, 288, 293, 294, 295})) return "USB";
  if (is_one_of({187, 201, 251, 254, 255, 256, 272})) return "Bluetooth";
  if (is_one_of({191, 195, 215, 230, 283})) return "IEEE 802.15.4";
  if (is_one_of({190, 227})) return "CAN";
  if (number == 231) return "D-Bus";
  if (number == 247) return "InfiniBand";
  if (number == 253) return "netlink";
  if (number == 271) return "vsock";
  if (number == 290) return "Windows event trace";
  return {};
}

}  // namespace

Layer parse_link_header(LinkType link_type, ByteView frame) {
  using enum Layer::Kind;
  const auto skip_to_ether_type = [&](std::size_t type_offset, std::size_t header_bytes) {
    return skip_header(frame, header_bytes, ether_type, read_u16(frame, type_offset));
  };
  // clang-format off
  switch (std::to_underlying(link_type)) {
    case 0: case 108: return skip_header(frame, 4, ip);                     // NULL, LOOP
    case 1: return parse_ethernet_link(frame);                              // ETHERNET
    case 6: return parse_token_ring(frame);                                 // IEEE802_5
    case 8: return skip_header(frame, 16, ip);                              // SLIP
    case 9: case 50: return parse_serial_ppp(frame);                        // PPP, PPP_HDLC
    case 10: return skip_header(frame, 13, llc);                            // FDDI
    case 11: case 100: return skip_header(frame, 0, llc);                   // ATM_RFC1483
    case 12: case 14: case 101: case 228: case 229:                         // RAW on each system, IPV4, IPV6
      return skip_header(frame, 0, ip);
    case 19: case 106:                                                      // ATM_CLIP
      return skip_header(frame, 0, read_u8(frame, 0) == 0xaa ? llc : ip);
    case 51: return skip_header(frame, 0, ether_type, 0x8864);              // PPP_ETHER
    case 99: return skip_to_ether_type(6, 44);                              // SYMANTEC_FIREWALL
    case 104: case 112: return parse_cisco_hdlc(frame);                     // C_HDLC
    case 105: return parse_wifi_frame(frame);                               // IEEE802_11
    case 107: return parse_frame_relay(frame);                              // FRELAY
    case 109: return skip_header(frame, 12, ip);                            // ENC
    case 113:                                                               // LINUX_SLL
      return parse_cooked_payload(read_u16(frame, 2), read_u16(frame, 14), slice_bytes(frame, 16));
    case 117: return skip_header(frame, align_to_4(read_u8(frame, 0)), ip); // PFLOG
    case 119: case 163: return parse_prism(frame);                          // IEEE802_11_PRISM, IEEE802_11_AVS
    case 122: return skip_header(frame, 16, llc);                           // IP_OVER_FC
    case 127: return parse_radiotap(frame);                                 // IEEE802_11_RADIOTAP
    case 128: return parse_tzsp(frame);                                     // TZSP
    case 138: return skip_to_ether_type(16, 18);                            // APPLE_IP_OVER_IEEE1394
    case 149:                                                               // USER2, which is PKTAP on macOS
      if (has_pktap_header(frame)) return parse_pktap(frame);
      break;
    case 166: return skip_header(frame, 2, ppp);                            // PPP_PPPD
    case 178: return parse_juniper(frame, parse_ethernet);                  // JUNIPER_ETHER
    case 179: case 181: return parse_juniper(frame, parse_serial_ppp);      // JUNIPER_PPP, JUNIPER_CHDLC
    case 192: return parse_ppi(frame);                                      // PPI
    case 197: return parse_erf(frame);                                      // ERF
    case 204: case 205: return parse_serial_ppp(slice_bytes(frame, 1));     // PPP_WITH_DIR, C_HDLC_WITH_DIR
    case 206: return parse_frame_relay(slice_bytes(frame, 1));              // FRELAY_WITH_DIR
    case 219: return skip_header(frame, 0, mpls);                           // MPLS
    case 226: return skip_header(frame, 24, ip);                            // IPNET
    case 239: return parse_nflog(frame);                                    // NFLOG
    case 240: case 282: return skip_header(frame, 4, ethernet);             // NETANALYZER, DSA_TAG_BRCM_PREPEND
    case 241: return skip_header(frame, 12, ethernet);                      // NETANALYZER_TRANSPARENT
    case 242: return skip_to_ether_type(40, 44);                            // IPOIB
    case 252: return parse_exported_pdu(frame);                             // WIRESHARK_UPPER_PDU
    case 258: return parse_pktap(frame);                                    // PKTAP
    case 274: return parse_mpacket(frame);                                  // ETHERNET_MPACKET
    case 276:                                                               // LINUX_SLL2
      return parse_cooked_payload(read_u16(frame, 8), read_u16(frame, 0), slice_bytes(frame, 20));
    case 281: case 284: return skip_to_ether_type(16, 18);                  // DSA_TAG_BRCM, DSA_TAG_DSA
    case 285: return skip_to_ether_type(20, 22);                            // DSA_TAG_EDSA
    default: break;
  }
  // clang-format on
  return {.kind = unsupported_link, .code = std::to_underlying(link_type)};
}

std::string describe_link_type(LinkType link_type) {
  const std::uint32_t number = std::to_underlying(link_type);
  const std::string_view name = get_link_type_name(number);
  return name.empty() ? std::format("link type {}", number) : std::format("link type {} ({})", number, name);
}

}  // namespace pqshake::capture
