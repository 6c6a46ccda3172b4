#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "model/cell.h"

namespace pqshake::protocol {

struct Address {
  IpVersion version = IpVersion::v4;
  std::array<std::uint8_t, 16> octets{};  // IPv4 uses the first four.

  [[nodiscard]] ByteView get_bytes() const { return ByteView{octets}.first(version == IpVersion::v4 ? 4 : 16); }
  auto operator<=>(const Address&) const = default;
};

struct SocketAddress {
  Address address;
  std::uint16_t port = 0;
  auto operator<=>(const SocketAddress&) const = default;
};

namespace flag {
constexpr std::uint8_t fin = 0x01;
constexpr std::uint8_t syn = 0x02;
constexpr std::uint8_t rst = 0x04;
constexpr std::uint8_t psh = 0x08;
constexpr std::uint8_t ack = 0x10;
}  // namespace flag

constexpr std::uint8_t tcp_protocol = 6;
constexpr std::uint8_t udp_protocol = 17;
constexpr std::size_t tcp_header_bytes = 20;
constexpr std::size_t udp_header_bytes = 8;
constexpr std::size_t timestamps_option_bytes = 12;  // With its padding.
[[nodiscard]] constexpr std::size_t get_ip_header_bytes(IpVersion version) {
  return version == IpVersion::v4 ? 20 : 40;
}

/// One TCP segment. It borrows the packet that it was read from.
struct TcpSegment {
  SocketAddress source;
  SocketAddress destination;
  std::uint32_t ip_bytes = 0;       // As the IP header says.
  std::uint32_t payload_bytes = 0;  // Likewise: `payload` is shorter if the capture cut the packet.
  std::uint32_t seq = 0;
  std::uint32_t ack = 0;
  std::uint16_t window = 0;
  std::uint16_t ip_id = 0;  // 0 in IPv6.
  std::uint8_t flags = 0;
  ByteView options;
  ByteView payload;

  [[nodiscard]] bool has_flag(std::uint8_t mask) const { return (flags & mask) != 0; }
};

/// Empty if the IP packet is not TCP, is a later fragment, or ends inside its headers.
[[nodiscard]] std::optional<TcpSegment> parse_segment(ByteView ip_packet);

/// One UDP datagram. It borrows the packet that it was read from.
struct UdpDatagram {
  SocketAddress source;
  SocketAddress destination;
  std::uint32_t ip_bytes = 0;       // As the IP header says.
  std::uint32_t payload_bytes = 0;  // Likewise: `payload` is shorter if the capture cut the packet.
  std::uint16_t ip_id = 0;          // 0 in IPv6.
  ByteView payload;
};

/// Empty if the IP packet is not UDP, is a later fragment, or ends inside its headers.
[[nodiscard]] std::optional<UdpDatagram> parse_datagram(ByteView ip_packet);

enum class TcpOption : std::uint8_t { mss = 2, window_scale = 3, sack = 5, timestamps = 8 };

/// The option's value, without its kind and length.
[[nodiscard]] std::optional<ByteView> find_option(const TcpSegment& segment, TcpOption kind);

}  // namespace pqshake::protocol
