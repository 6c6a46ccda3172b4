#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "capture/connection.h"
#include "capture/evidence.h"
#include "capture/secret_index.h"
#include "capture/stream.h"
#include "protocol/packet.h"

namespace pqshake::capture {

/// A TCP connection whose handshake, if it has one, may not be over.
class TcpFlow {
 public:
  TcpFlow(const protocol::TcpSegment& first, std::uint64_t frame, Duration time)
      : ends_{first.source, first.destination}, first_frame_{frame}, start_{time}, latest_{time} {}

  /// Returns whether the segment may have changed the result of an analysis.
  bool add_segment(const protocol::TcpSegment& segment, std::uint64_t frame, Duration time);
  void set_path_mtu(const protocol::SocketAddress& sender, std::size_t mtu) {
    streams_.at(get_endpoint_index(sender)).set_path_mtu(mtu);
  }

  struct Analysis {
    std::optional<CapturedHandshake> connection;  // Nothing without a ClientHello.
    bool settled = false;                         // No later packet can change it.
    bool lacks_hello_start = false;               // It looks like TLS whose ClientHello the capture lacks.
    std::string_view unread_kind;                 // What it is instead of a handshake, where that shows.
  };
  /// A pure function of the packets so far, so their order and sizes cannot change the messages.
  [[nodiscard]] Analysis analyze_handshake(SecretIndex& secrets, Duration now, Cutoff::Reason reason) const;

  /// Whether this SYN opens another connection between the same ports.
  [[nodiscard]] bool is_superseded_by(const protocol::TcpSegment& syn) const;
  [[nodiscard]] std::optional<std::uint32_t> get_initial_seq(const protocol::SocketAddress& sender) const {
    return streams_.at(get_endpoint_index(sender)).get_initial_seq();
  }
  [[nodiscard]] const std::array<protocol::SocketAddress, 2>& get_endpoints() const { return ends_; }
  [[nodiscard]] std::uint64_t get_first_frame() const { return first_frame_; }
  [[nodiscard]] Duration get_latest_time() const { return latest_; }
  [[nodiscard]] std::size_t get_memory_bytes() const {
    return sizeof(TcpFlow) + streams_[0].get_memory_bytes() + streams_[1].get_memory_bytes();
  }

 private:
  [[nodiscard]] std::size_t get_endpoint_index(const protocol::SocketAddress& sender) const {
    return sender == ends_[0] ? 0 : 1;
  }
  [[nodiscard]] std::size_t get_stored_bytes() const {
    return streams_[0].get_stored_bytes() + streams_[1].get_stored_bytes();
  }
  [[nodiscard]] bool is_closed() const;
  [[nodiscard]] bool is_full() const { return streams_[0].is_full() || streams_[1].is_full(); }
  [[nodiscard]] Analysis analyze_with_client(const PerSide<ReassembledStream>& streams, std::size_t client,
                                             std::string_view framing, SecretIndex& secrets, Cutoff cutoff) const;

  std::array<protocol::SocketAddress, 2> ends_;
  std::array<TcpStream, 2> streams_;
  std::uint64_t first_frame_;
  Duration start_;
  Duration latest_;
  std::optional<std::size_t> last_sender_;
  unsigned turns_ = 0;
  std::size_t next_analysis_bytes_ = std::size_t{16} << 10U;
};

}  // namespace pqshake::capture
