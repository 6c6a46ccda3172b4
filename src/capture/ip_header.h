#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/bytes.h"

namespace pqshake::capture {

struct FragmentPosition {
  std::uint32_t identification;
  std::size_t offset;
  bool is_last;
};

/// An IPv4 or IPv6 header with its extension and authentication headers. It borrows the packet.
struct IpHeader {
  ByteView packet;  // Without the link layer's padding and trailer. Shorter than `packet_bytes` if truncated.
  ByteView source;
  ByteView destination;  // The final destination, if there is a routing header.
  std::size_t packet_bytes = 0;
  std::size_t header_bytes = 0;  // In a fragment, the headers up to and including the fragment header.
  std::uint8_t protocol = 0;
  std::optional<FragmentPosition> fragment;
  /// Whether `packet::parse_segment` would misread `packet`, so that it needs `build_ip_packet` first.
  bool needs_rebuild = false;

  [[nodiscard]] bool is_ipv4() const { return source.size() == 4; }
  [[nodiscard]] ByteView get_payload() const { return packet.subspan(header_bytes); }
  [[nodiscard]] std::size_t get_payload_bytes() const { return packet_bytes - header_bytes; }
};

/// Empty if `bytes` is not IP or ends inside the headers. `missing_bytes` is the number of bytes that the capture
/// omitted after `bytes`. It is used if the length field is 0, as it is with segmentation offload.
[[nodiscard]] std::optional<IpHeader> parse_ip_header(ByteView bytes, std::size_t missing_bytes = 0);

/// For heuristics: whether `bytes` starts with an IP header that accounts for `wire_bytes`, allowing for Ethernet's
/// padding and frame check sequence.
[[nodiscard]] bool is_exact_ip_packet(ByteView bytes, std::size_t wire_bytes);

/// An unfragmented packet without options or extension headers, with the addresses of `header`. Its length field
/// declares `payload_bytes`, of which `payload` may be a prefix. The checksum is not computed.
[[nodiscard]] ByteBuffer build_ip_packet(const IpHeader& header, std::uint8_t protocol, ByteView payload,
                                         std::size_t payload_bytes);

}  // namespace pqshake::capture
