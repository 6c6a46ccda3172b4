#include "capture/udp_names.h"

#include "capture/header_fields.h"
#include "protocol/quic_packet.h"

namespace pqshake::capture {
namespace {

// RFC 9147, section 4: a plaintext record header.
bool has_dtls_header(ByteView payload) {
  const unsigned content_type = read_u8(payload, 0);
  const unsigned version = read_u16(payload, 1);
  return content_type >= 20 && content_type <= 26 && (version == 0xfeff || version == 0xfefd);
}

// RFC 9000, section 15.
bool has_quic_draft_header(ByteView payload) {
  return read_u8(payload, 0) >= 0x80 && read_u32(payload, 1) >> 8U == 0xff0000;
}

// The message types have fixed sizes, except that of transport data.
bool has_wireguard_header(ByteView payload) {
  const std::uint32_t type = read_u32(payload, 0, std::endian::little);
  const std::size_t size = payload.size();
  return (type == 1 && size == 148) || (type == 2 && size == 92) || (type == 3 && size == 64) ||
         (type == 4 && size >= 32);
}

}  // namespace

std::optional<std::string_view> identify_udp_protocol(std::uint16_t source_port, std::uint16_t destination_port,
                                                      ByteView payload) {
  const auto uses_port = [&](auto... ports) { return ((source_port == ports || destination_port == ports) || ...); };
  if (uses_port(53, 5353, 5355)) return "DNS";
  if (has_dtls_header(payload)) return "DTLS";
  if (protocol::has_known_quic_version(payload)) return "QUIC";
  if (has_quic_draft_header(payload)) return "QUIC of a draft version";
  if (has_wireguard_header(payload)) return "WireGuard";
  if (uses_port(443, 853, 4433, 8443)) {  // The short headers have no version field: RFC 9443.
    if (read_u8(payload, 0) >> 6U == 1) return "QUIC";
    if (read_u8(payload, 0) >> 5U == 1) return "DTLS";
  }
  if (uses_port(4500)) return read_u32(payload, 0) == 0 ? "IKE" : "ESP";
  if (uses_port(500)) return "IKE";
  if (uses_port(1194)) return "OpenVPN over UDP";
  if (uses_port(67, 68, 546, 547)) return "DHCP";
  if (uses_port(123)) return "NTP";
  if (uses_port(6343)) return "sFlow";
  return std::nullopt;
}

}  // namespace pqshake::capture
