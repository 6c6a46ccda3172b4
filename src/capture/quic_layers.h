#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/range.h"
#include "protocol/quic_packet.h"

// What QUIC adds to a captured handshake. A flight's positions count the UDP payload of its datagrams.

namespace pqshake::capture {

/// The initial congestion window that RFC 9002, section 7.2 recommends.
[[nodiscard]] constexpr std::size_t compute_quic_initial_window(std::size_t datagram_bytes) {
  return std::min(10 * datagram_bytes, std::max<std::size_t>(14'720, 2 * datagram_bytes));
}

struct QuicDetails {
  std::uint32_t version = 0;    // The server's, if it answered.
  std::size_t token_bytes = 0;  // In the client's first Initial packet.
  std::size_t zero_rtt_packet_count = 0;
  bool follows_version_negotiation = false;
  bool has_retry = false;
};

struct DatagramSpan {
  enum class Kind : std::uint8_t { crypto, padding, encrypted };

  Kind kind{};
  Range range;
  std::size_t stream_position = 0;  // Of CRYPTO data.

  /// The stream positions of its overlap with `bytes`.
  [[nodiscard]] Range map_to_stream(Range bytes) const {
    const std::size_t begin = stream_position + std::max(bytes.begin, range.begin) - range.begin;
    return {begin, begin + range.count_overlap(bytes)};
  }
};

struct CapturedQuicPacket {
  protocol::QuicHeader::Type type{};
  std::size_t datagram_position = 0;
  std::size_t bytes = 0;
  std::optional<std::uint64_t> number;  // Empty if it was not decrypted.
};

/// They add up to the UDP payload.
struct QuicByteCounts {
  std::size_t crypto = 0;  // Each byte of the stream once.
  std::size_t stream_data = 0;
  std::size_t encrypted = 0;  // Of packets that were not decrypted, with their numbers and tags.
  std::size_t frames = 0;     // Frame headers, other frames and repeated CRYPTO data.
  std::size_t padding = 0;
  std::size_t packet_headers = 0;
  std::size_t tags = 0;

  QuicByteCounts& operator+=(const QuicByteCounts& other);
};

/// In UDP payload bytes: RFC 9000, section 8.1.
struct AmplificationBudget {
  std::size_t limit_bytes = 0;
  std::size_t sent_bytes = 0;  // By the end of the flight, with datagrams that only acknowledge.

  /// Negative if the flight exceeds the limit.
  [[nodiscard]] std::int64_t count_spare_bytes() const { return static_cast<std::int64_t>(limit_bytes - sent_bytes); }
};

struct QuicFlight {
  std::vector<CapturedQuicPacket> packets;  // In the order of their positions.
  std::vector<DatagramSpan> spans;          // Likewise. Headers and other frames lie between them.
  QuicByteCounts bytes;
  std::optional<AmplificationBudget> amplification;  // Of the server's flight, unless a token may have lifted it.

  [[nodiscard]] std::span<const CapturedQuicPacket> get_packets(Range datagram) const;
  /// Those that overlap `positions`.
  [[nodiscard]] std::span<const DatagramSpan> get_spans(Range positions) const;
  [[nodiscard]] std::size_t count_padding(Range datagram) const;
  /// How many of the stream's `stream_bytes` lie in `datagram`.
  [[nodiscard]] std::size_t count_crypto_bytes(Range datagram, Range stream_bytes) const;
};

}  // namespace pqshake::capture
