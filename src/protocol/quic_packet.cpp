#include "protocol/quic_packet.h"

#include <algorithm>
#include <array>
#include <utility>

namespace pqshake::protocol {
namespace {

constexpr std::uint8_t long_header_bit = 0x80;
// Header protection samples 16 bytes that start 4 bytes after the packet number does: RFC 9001, section 5.4.2.
constexpr std::size_t min_protected_bytes = 4 + quic_tag_bytes;

constexpr bool is_known_version(std::uint32_t version) {
  return version == quic_version_1 || version == quic_version_2;
}

// Version 2 adds 1 to each of version 1's types, modulo 4.
QuicHeader::Type decode_long_type(std::uint8_t first_byte, std::uint32_t version) {
  if (version == 0) return QuicHeader::Type::version_negotiation;
  if (!is_known_version(version)) return QuicHeader::Type::other_version;
  return static_cast<QuicHeader::Type>(((first_byte >> 4U) - (version == quic_version_2 ? 1U : 0U)) & 3U);
}

}  // namespace

std::optional<std::uint64_t> read_quic_integer(ByteReader& in) {
  if (in.is_empty()) return std::nullopt;
  const auto bytes = in.read_bytes(std::size_t{1} << (in.get_remaining().front() >> 6U), "integer");
  if (!bytes) return std::nullopt;
  std::uint64_t value = bytes->front() & 0x3fU;
  for (const std::uint8_t byte : bytes->subspan(1)) value = value << 8U | byte;
  return value;
}

bool has_known_quic_version(ByteView payload) {
  ByteReader in{payload};
  return in.read_u8("flags").value_or(0) >= long_header_bit && is_known_version(in.read_u32("version").value_or(0));
}

std::expected<QuicHeader, std::string_view> parse_quic_header(ByteView captured, std::size_t missing_bytes) {
  using enum QuicHeader::Type;
  constexpr std::unexpected truncated{std::string_view{"the datagram ends inside a header"}};
  ByteReader in{captured};
  const auto first_byte = in.read_u8("flags");
  if (!first_byte) return truncated;
  QuicHeader header{.number_offset = 1, .packet_bytes = captured.size() + missing_bytes};
  if (*first_byte < long_header_bit) return header;

  const auto version = in.read_u32("version");
  const auto destination_id = in.read_u8_prefixed("destination_id");
  const auto source_id = in.read_u8_prefixed("source_id");
  if (!version || !destination_id || !source_id) return truncated;
  header.type = decode_long_type(*first_byte, *version);
  header.version = *version;
  header.destination_id = *destination_id;
  header.source_id = *source_id;
  if (header.type == version_negotiation) header.supported_versions = in.get_remaining();
  if (!is_known_version(*version)) return header;
  if (std::max(destination_id->size(), source_id->size()) > quic_max_connection_id_bytes)
    return std::unexpected{"a connection ID exceeds 20 bytes"};

  if (header.type == retry) {
    if (in.get_remaining().size() <= quic_tag_bytes) return std::unexpected{"a Retry packet has no token"};
    header.token = in.get_remaining().first(in.get_remaining().size() - quic_tag_bytes);
    return header;
  }
  if (header.type == initial) {
    const auto token_bytes = read_quic_integer(in);
    if (!token_bytes) return truncated;
    const auto token = in.read_bytes(*token_bytes, "token");
    if (!token) return std::unexpected{"a token runs past the datagram"};
    header.token = *token;
  }
  const auto length = read_quic_integer(in);
  if (!length) return truncated;
  if (*length > in.get_remaining().size() + missing_bytes) return std::unexpected{"a packet runs past the datagram"};
  if (*length < min_protected_bytes) return std::unexpected{"a packet is too short for its tag"};
  header.number_offset = captured.size() - in.get_remaining().size();
  header.packet_bytes = header.number_offset + *length;
  return header;
}

std::string_view get_name(QuicHeader::Type type) {
  constexpr std::array names{"Initial", "0-RTT", "Handshake", "Retry", "1-RTT", "Version Negotiation", "other version"};
  return names.at(std::to_underlying(type));
}

}  // namespace pqshake::protocol
