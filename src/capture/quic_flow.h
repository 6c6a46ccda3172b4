#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "capture/quic_cipher.h"
#include "capture/quic_log.h"
#include "capture/secret_index.h"
#include "protocol/quic_frame.h"

namespace pqshake::capture {

class ConnectionId {
 public:
  /// `bytes` must not exceed `quic_max_connection_id_bytes`.
  explicit ConnectionId(ByteView bytes) : size_{static_cast<std::uint8_t>(bytes.size())} {
    std::ranges::copy(bytes, octets_.begin());
  }

  [[nodiscard]] ByteView get_bytes() const { return ByteView{octets_}.first(size_); }
  bool operator==(ByteView other) const { return std::ranges::equal(get_bytes(), other); }

 private:
  std::array<std::uint8_t, protocol::quic_max_connection_id_bytes> octets_{};
  std::uint8_t size_;
};

/// A UDP datagram whose first QUIC header is well-formed.
struct QuicDatagram {
  const protocol::UdpDatagram& udp;
  const QuicHeader& header;
  std::uint64_t frame;
  Duration time;
  bool is_offloaded;  // It was captured in one frame with others.
};

/// Decrypts and logs the datagrams of one QUIC connection whose handshake may not be over.
class QuicFlow {
 public:
  /// What the flows of one capture share.
  struct Context {
    SecretIndex& secrets;
    ByteBuffer plaintext;
  };

  /// `first` starts with the client's Initial packet. It is not added.
  QuicFlow(const QuicDatagram& first, bool follows_version_negotiation);

  /// Returns the first fault of the datagram's packets, or an empty text.
  std::string_view add_datagram(const QuicDatagram& datagram, Context& context);

  /// Whether a connection ID that is not empty assigns `datagram` to this connection.
  [[nodiscard]] bool has_connection_id(const QuicDatagram& datagram) const;
  /// Whether the Initial packet that starts `datagram` is protected with this connection's keys.
  [[nodiscard]] bool can_decrypt_initial(const QuicDatagram& datagram, Context& context);
  /// Whether `datagram`, whose destination ID is new, answers a Retry packet of this connection.
  [[nodiscard]] bool is_retried_by(const QuicDatagram& datagram) const;
  /// Those that the client sends to, and then the client's own. Empty where none is known.
  [[nodiscard]] std::array<ByteView, 4> list_connection_ids() const;
  /// The destination ID of the short header that starts `udp`. Empty if the capture lacks it.
  [[nodiscard]] ByteView get_short_header_id(const protocol::UdpDatagram& udp) const;

  [[nodiscard]] Side get_sender(const protocol::UdpDatagram& udp) const {
    return udp.source == log_.client ? Side::client : Side::server;
  }
  [[nodiscard]] bool is_answered() const { return server_id_.has_value() || log_.has_new_server_id; }
  /// No later packet can change the result.
  [[nodiscard]] bool is_settled() const;
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] const QuicLog& get_log() const { return log_; }
  [[nodiscard]] Duration get_latest_time() const { return latest_time_; }
  [[nodiscard]] std::size_t get_memory_bytes() const;

 private:
  struct LevelState {
    std::optional<QuicCipher> cipher;
    std::uint32_t version = 0;
    std::uint64_t expected_number = 0;
  };

  struct SenderState {
    LevelState initial;
    LevelState early;
    LevelState handshake;
    LevelState application;
  };

  using Decrypted = std::optional<QuicCipher::DecryptedPacket>;

  [[nodiscard]] bool is_duplicate(const LoggedDatagram& datagram) const;
  [[nodiscard]] std::size_t get_short_id_bytes(Side sender) const;
  std::string_view add_packet(LoggedDatagram& datagram, const QuicHeader& header, ByteView packet, Range range,
                              Context& context);
  std::string_view add_frames(LoggedDatagram& datagram, ByteView payload, std::size_t position);
  void add_crypto_frame(LoggedDatagram& datagram, const protocol::QuicFrame& frame, Range range);
  void add_unprotected_packet(const QuicHeader& header);
  void update_identifiers(Side sender, const QuicHeader& header);
  [[nodiscard]] Decrypted decrypt_initial(Side sender, const QuicHeader& header, ByteView packet, Context& context);
  [[nodiscard]] Decrypted decrypt_with_secrets(Side sender, const QuicHeader& header, ByteView packet,
                                               Context& context);
  void find_secrets(SecretIndex& index, const SecretIndex::Trial& trial);

  QuicLog log_;
  Duration latest_time_;
  ConnectionId original_id_;
  ConnectionId initial_key_id_;  // `original_id_`, or after a Retry the ID that the server gave.
  ConnectionId client_id_;
  std::optional<ConnectionId> server_id_;
  PerSide<SenderState> senders_;
  RangeSet hello_since_retry_;
  std::optional<protocol::HelloRandom> client_random_;
  const Secrets* secrets_ = nullptr;
  std::size_t logged_bytes_ = 0;
  std::size_t one_rtt_count_ = 0;
};

}  // namespace pqshake::capture
