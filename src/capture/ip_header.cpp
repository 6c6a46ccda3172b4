#include "capture/ip_header.h"

#include <netinet/in.h>

#include <algorithm>

#include "capture/header_fields.h"

namespace pqshake::capture {
namespace {

constexpr std::size_t ipv4_base_header_bytes = 20;
constexpr std::size_t ipv6_base_header_bytes = 40;

/// While segments are left, the destination field holds the next hop. RFC 8754 lists the final destination first, and
/// routing types 0 and 2 list it last.
void apply_routing_header(IpHeader& header, ByteView routing) {
  const unsigned type = read_u8(routing, 2);
  const unsigned segments_left = read_u8(routing, 3);
  if (segments_left == 0 || routing.size() < 24 || (type != 0 && type != 2 && type != 4)) return;
  header.destination = type == 4 ? routing.subspan(8, 16) : routing.last(16);
  header.needs_rebuild = true;
}

/// Advances past RFC 8200's extension headers and RFC 4302's authentication header, up to the data of a fragment.
void skip_extension_headers(IpHeader& header) {
  while (!header.fragment && header.header_bytes <= header.packet.size()) {
    const ByteView extension = header.get_payload();
    std::size_t length = 8 + 8 * read_u8(extension, 1);
    if (header.is_ipv4() && header.protocol != IPPROTO_AH) return;
    switch (header.protocol) {
      case IPPROTO_HOPOPTS:
      case IPPROTO_DSTOPTS:
        break;
      case IPPROTO_ROUTING:
        apply_routing_header(header, slice_bytes(extension, 0, length));
        break;
      case IPPROTO_AH:
        length = 8 + 4 * read_u8(extension, 1);
        header.needs_rebuild = true;
        break;
      case IPPROTO_FRAGMENT:
        length = 8;
        header.needs_rebuild = true;
        if (const unsigned field = read_u16(extension, 2) & 0xfff9U; field != 0) {  // 0 is an atomic fragment.
          header.fragment = {read_u32(extension, 4), field & 0xfff8U, (field & 1U) == 0};
        }
        break;
      default:
        return;
    }
    header.protocol = read_u8(extension, 0);
    header.header_bytes += length;
  }
}

}  // namespace

std::optional<IpHeader> parse_ip_header(ByteView bytes, std::size_t missing_bytes) {
  IpHeader header;
  const unsigned version = read_u8(bytes, 0) >> 4U;
  if (version == 4 && bytes.size() >= ipv4_base_header_bytes) {
    header.header_bytes = 4 * (bytes[0] & 0x0fU);
    header.packet_bytes = read_u16(bytes, 2);
    header.protocol = bytes[9];
    header.source = bytes.subspan(12, 4);
    header.destination = bytes.subspan(16, 4);
    if (const unsigned field = read_u16(bytes, 6) & 0x3fffU; field != 0) {
      header.fragment = {read_u16(bytes, 4), 8 * (field & 0x1fffU), (field & 0x2000U) == 0};
    }
  } else if (version == 6 && bytes.size() >= ipv6_base_header_bytes) {
    header.header_bytes = ipv6_base_header_bytes;
    header.packet_bytes = read_u16(bytes, 4) != 0 ? ipv6_base_header_bytes + read_u16(bytes, 4) : 0;
    header.protocol = bytes[6];
    header.source = bytes.subspan(8, 16);
    header.destination = bytes.subspan(24, 16);
  }
  if (header.header_bytes < ipv4_base_header_bytes) return std::nullopt;
  if (header.packet_bytes == 0) {
    header.packet_bytes = bytes.size() + missing_bytes;
    header.needs_rebuild = missing_bytes > 0;
  }
  header.packet = slice_bytes(bytes, 0, header.packet_bytes);
  skip_extension_headers(header);
  if (header.header_bytes > header.packet.size()) return std::nullopt;
  return header;
}

bool is_exact_ip_packet(ByteView bytes, std::size_t wire_bytes) {
  constexpr std::size_t fcs_bytes = 4;
  constexpr std::size_t min_ethernet_payload_bytes = 46;
  const bool is_ipv4 = read_u8(bytes, 0) >> 4U == 4;
  const std::size_t length = is_ipv4 ? read_u16(bytes, 2) : ipv6_base_header_bytes + read_u16(bytes, 4);
  const bool is_padded = length < wire_bytes && wire_bytes <= min_ethernet_payload_bytes + fcs_bytes;
  if (length != wire_bytes && length + fcs_bytes != wire_bytes && !is_padded) return false;
  return parse_ip_header(bytes).has_value();
}

ByteBuffer build_ip_packet(const IpHeader& header, std::uint8_t protocol, ByteView payload, std::size_t payload_bytes) {
  const bool is_ipv4 = header.is_ipv4();
  const std::size_t header_bytes = is_ipv4 ? ipv4_base_header_bytes : ipv6_base_header_bytes;
  ByteBuffer packet(header_bytes + payload.size());
  std::ranges::copy(header.packet.first(header_bytes), packet.begin());
  std::ranges::copy(header.destination, packet.begin() + (is_ipv4 ? 16 : 24));
  std::ranges::copy(payload, packet.begin() + static_cast<std::ptrdiff_t>(header_bytes));

  std::size_t length = is_ipv4 ? header_bytes + payload_bytes : payload_bytes;
  if (length > UINT16_MAX) length = 0;  // As BIG TCP writes it.
  packet[is_ipv4 ? 2 : 4] = length >> 8U;
  packet[is_ipv4 ? 3 : 5] = length & 0xffU;
  packet[is_ipv4 ? 9 : 6] = protocol;
  if (is_ipv4) {
    packet[0] = 0x45;
    packet[6] &= 0x40U;  // Keeps only "don't fragment".
    packet[7] = 0;
  }
  return packet;
}

}  // namespace pqshake::capture
