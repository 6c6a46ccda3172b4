#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/connection.h"
#include "capture/crypto_stream.h"

namespace pqshake::capture {

using protocol::QuicHeader;

struct LoggedPacket {
  QuicHeader::Type type{};
  std::size_t bytes = 0;
  std::size_t protected_bytes = 0;      // Packet number, payload and tag.
  std::optional<std::uint64_t> number;  // Empty if it was not decrypted.
};

/// The stream position of a CRYPTO span counts from the start of its packet's encryption level.
struct LoggedSpan {
  DatagramSpan span;
  std::size_t packet_index = 0;
  bool is_repeat = false;  // CRYPTO data that the capture already has.
};

struct LoggedDatagram {
  Side from{};
  CapturedSegment segment;  // Its range is the UDP payload, from 0.
  std::uint64_t fingerprint = 0;
  std::vector<LoggedPacket> packets;
  std::vector<LoggedSpan> spans;
  QuicByteCounts bytes;
  bool is_retransmission = false;  // It repeats CRYPTO data, and not because of a Retry.

  [[nodiscard]] std::size_t get_size() const { return segment.range.get_size(); }
  [[nodiscard]] const LoggedPacket* find_packet(QuicHeader::Type type) const {
    const auto found = std::ranges::find(packets, type, &LoggedPacket::type);
    return found == packets.end() ? nullptr : &*found;
  }
};

struct QuicClose {
  Side from{};
  bool is_from_application = false;
  std::uint64_t error_code = 0;
  std::string reason;  // As sent: not safe to print.
  Duration time{};
};

/// What one end of a QUIC connection has sent.
struct QuicSenderLog {
  CryptoStream initial_stream;
  CryptoStream handshake_stream;
  std::vector<ByteBuffer> initial_acks;  // The fields of its latest ACK frames in Initial packets.
  std::size_t malformed_count = 0;
  std::string_view first_fault;
  bool is_truncated = false;          // By the capture's snap length.
  bool has_handshake_secret = false;  // In the key log.
};

/// All that the capture holds about one QUIC connection. Times count from its first packet.
struct QuicLog {
  protocol::SocketAddress client;
  protocol::SocketAddress server;
  std::uint64_t first_frame = 0;
  Duration start{};  // On the capture's clock.
  QuicDetails details;
  std::vector<LoggedDatagram> datagrams;
  PerSide<QuicSenderLog> senders;
  std::optional<QuicClose> close;
  std::optional<std::vector<std::uint32_t>> negotiable_versions;  // From the server's Version Negotiation packet.
  std::size_t duplicate_count = 0;
  bool has_offload = false;
  bool has_secrets = false;
  bool has_new_server_id = false;  // The client used an ID that the server chose, so the server has answered.
  bool is_confirmed = false;       // A decrypted 1-RTT packet shows that the server has accepted the handshake.

  [[nodiscard]] bool has_packet(Side from, QuicHeader::Type type) const {
    return std::ranges::any_of(datagrams, [&](const LoggedDatagram& datagram) {
      return datagram.from == from && datagram.find_packet(type) != nullptr;
    });
  }
};

}  // namespace pqshake::capture
