#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <optional>
#include <string_view>

#include "base/bytes.h"

// The unprotected fields of QUIC packets: RFC 8999; RFC 9000, section 17; RFC 9369.

namespace pqshake::protocol {

inline constexpr std::uint32_t quic_version_1 = 1;
inline constexpr std::uint32_t quic_version_2 = 0x6b3343cf;
inline constexpr std::size_t quic_tag_bytes = 16;
inline constexpr std::size_t quic_max_connection_id_bytes = 20;
/// What every path must carry, and what a datagram with a client's Initial packet must have.
inline constexpr std::size_t quic_min_datagram_bytes = 1200;
/// Until it has validated the client's address, a server may send this many times the bytes that it has received.
inline constexpr std::size_t quic_amplification_factor = 3;

/// Borrows the datagram that it was read from.
struct QuicHeader {
  /// The first four are in the order of version 1's type bits.
  enum class Type : std::uint8_t { initial, zero_rtt, handshake, retry, one_rtt, version_negotiation, other_version };

  Type type = Type::one_rtt;
  std::uint32_t version = 0;  // 0 in a short header.
  ByteView destination_id;    // Empty in a short header, which does not state its length.
  ByteView source_id;
  ByteView token;                 // Of an Initial or a Retry packet.
  ByteView supported_versions;    // Of a Version Negotiation packet, four bytes each.
  std::size_t number_offset = 0;  // Where the packet number starts. In a short header, without the connection ID.
  std::size_t packet_bytes = 0;   // The next coalesced packet starts here.
};

/// Reads the packet at the start of `captured`, after which a capture omitted `missing_bytes` of the datagram.
/// The error is a string literal that names the fault.
[[nodiscard]] std::expected<QuicHeader, std::string_view> parse_quic_header(ByteView captured,
                                                                            std::size_t missing_bytes = 0);

/// Whether `payload` starts with a long header of version 1 or 2.
[[nodiscard]] bool has_known_quic_version(ByteView payload);

/// RFC 9000, section 16. Empty if `in` ends inside the integer.
[[nodiscard]] std::optional<std::uint64_t> read_quic_integer(ByteReader& in);

/// `Initial`, `0-RTT` and so on.
[[nodiscard]] std::string_view get_name(QuicHeader::Type type);

}  // namespace pqshake::protocol
