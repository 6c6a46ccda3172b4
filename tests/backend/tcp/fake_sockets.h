#pragma once

#include <algorithm>
#include <deque>
#include <utility>

#include "backend/tcp/socket_pair.h"
#include "protocol/build.h"

namespace pqshake::tcp {

/// A minimal TCP. A write is one segment, each segment is acknowledged at once, and only `retransmit_segment` resends.
class FakeSockets final : public SocketPair {
 public:
  struct SentDatagram {
    Side side;
    ByteBuffer bytes;
  };

  /// Acts as a retransmission timer: resends the side's latest SYN or data segment.
  void retransmit_segment(Side side) { sent_datagrams.push_back({side, sockets_[side].last_segment}); }

  [[nodiscard]] const protocol::SocketAddress& get_client_address() const override { return address_; }
  void connect_client() override {
    sockets_[Side::client].is_open = true;
    send_segment(Side::client, protocol::flag::syn);
  }
  void accept_connection() override { sockets_[Side::server].is_open = true; }
  void close_sockets() override { sockets_ = {}; }
  [[nodiscard]] bool is_open(Side side) const override { return sockets_[side].is_open; }

  [[nodiscard]] bool deliver_datagram(Side side, ByteView datagram) override {
    const protocol::TcpSegment segment = protocol::parse_segment(datagram).value();
    const bool is_syn = segment.has_flag(protocol::flag::syn);
    if (!is_syn && segment.payload.empty()) return true;
    FakeSocket& socket = sockets_[side];
    if (segment.seq == socket.expected_seq) {
      socket.expected_seq += is_syn ? 1 : segment.payload_bytes;
      socket.received_bytes.append_range(segment.payload);
    }
    send_segment(side, protocol::flag::ack | (is_syn && side == Side::server ? protocol::flag::syn : 0));
    return true;
  }

  void write_bytes(Side side, ByteView bytes) override { send_segment(side, protocol::flag::ack, bytes); }
  std::size_t read_bytes(Side side, ByteBuffer& input) override {
    const ByteBuffer bytes = std::exchange(sockets_[side].received_bytes, {});
    input.append_range(bytes);
    return bytes.size();
  }

  // The windows are unlimited.
  void flush_backlog(Side /*side*/) override {}
  [[nodiscard]] bool has_backlog(Side /*side*/) const override { return false; }
  [[nodiscard]] bool has_unsent_bytes(Side /*side*/) const override { return false; }
  [[nodiscard]] bool has_left_slow_start(Side /*side*/) const override { return false; }
  [[nodiscard]] CongestionState read_congestion_state(Side /*side*/) const override { return CongestionState::open; }
  [[nodiscard]] std::optional<std::string> get_failure(Side /*side*/) const override { return std::nullopt; }

  std::deque<SentDatagram> sent_datagrams;

 private:
  struct FakeSocket {
    bool is_open = false;
    std::uint32_t next_seq = 0;
    std::uint32_t expected_seq = 0;
    ByteBuffer received_bytes;
    ByteBuffer last_segment;
  };

  void send_segment(Side side, std::uint8_t flags, ByteView payload = {}) {
    FakeSocket& socket = sockets_[side];
    const auto payload_bytes = static_cast<std::uint32_t>(payload.size());
    ByteBuffer datagram = protocol::build_packet(
        {.payload_bytes = payload_bytes, .seq = socket.next_seq, .ack = socket.expected_seq, .flags = flags});
    std::ranges::copy(payload, datagram.end() - payload_bytes);
    const std::uint32_t length = (flags & protocol::flag::syn) != 0 ? 1 : payload_bytes;
    socket.next_seq += length;
    if (length > 0) socket.last_segment = datagram;
    sent_datagrams.push_back({side, std::move(datagram)});
  }

  protocol::SocketAddress address_;
  PerSide<FakeSocket> sockets_;
};

}  // namespace pqshake::tcp
