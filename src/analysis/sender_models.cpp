#include "analysis/sender_models.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "capture/quic_layers.h"
#include "model/tls_constants.h"
#include "protocol/packet.h"
#include "protocol/quic_packet.h"

namespace pqshake::analysis {
namespace {

constexpr int openssl_write_buffer_bytes = 4096;
constexpr int max_record_content_bytes = 16'384;  // RFC 8446, section 5.1.
constexpr int record_protection_bytes = 17;       // The inner content type and the AEAD tag.
constexpr int max_unscaled_window_bytes = 65'535;

// A long header with two IDs of 8 bytes, a length of 4 and a packet number of 1, and the tag.
constexpr int quic_packet_overhead_bytes = 7 + 2 * 8 + 4 + 1 + protocol::quic_tag_bytes;
constexpr int quic_ack_frame_bytes = 5;
constexpr int min_coalesced_room_bytes = quic_packet_overhead_bytes + 3 + 128;
// A client reserves ten more frame headers in an Initial packet, to shuffle its hello.
constexpr int shuffle_reserve_bytes = 50;
constexpr int unlimited_credit_bytes = std::numeric_limits<int>::max();

bool is_sent_in_plaintext(MessageKind kind) {
  using enum MessageKind;
  return kind == client_hello || kind == hello_retry_request || kind == server_hello || kind == change_cipher_spec;
}

// RFC 9000, section 16.
int count_integer_bytes(int value) { return value < 64 ? 1 : value < 16'384 ? 2 : 4; }

int get_udp_payload_bytes(const TracedPacket& datagram) {
  int bytes = 0;
  for (const TracedQuicPacket& packet : datagram.quic) bytes += packet.bytes;
  return bytes;
}

/// What the amplification limit allows when the server sends the first byte of its ServerHello.
int measure_amplification_credit(const Trace& trace) {
  const std::vector<TracedMessage>& messages = trace.messages[Side::server];
  const auto hello = std::ranges::find(messages, MessageKind::server_hello, &TracedMessage::kind);
  const std::uint32_t hello_begin = hello == messages.begin() ? 0 : std::prev(hello)->end;
  int credit_bytes = 0;
  for (const TracedPacket& datagram : trace.packets) {
    if (datagram.direction == Direction::up) {
      credit_bytes += static_cast<int>(protocol::quic_amplification_factor) * get_udp_payload_bytes(datagram);
      continue;
    }
    const auto has_hello = [&](const TracedQuicPacket& packet) {
      return !packet.data.empty() && packet.data.back().end > hello_begin;
    };
    if (std::ranges::any_of(datagram.quic, has_hello)) break;
    credit_bytes -= get_udp_payload_bytes(datagram);
  }
  return credit_bytes;
}

}  // namespace

TcpSenderModel::TcpSenderModel(const TcpSpec& tcp, int mss)
    : segment_bytes_{mss - (tcp.timestamps ? static_cast<int>(protocol::timestamps_option_bytes) : 0)},
      receive_window_bytes_{max_unscaled_window_bytes / mss * mss},
      nodelay_{tcp.nodelay},
      window_segments_{tcp.initcwnd} {}

void TcpSenderModel::send_message(const SentMessage& message, int growth_bytes) {
  const int overhead_bytes =
      static_cast<int>(record_header_bytes) + (is_sent_in_plaintext(message.kind) ? 0 : record_protection_bytes);
  const auto stream_bytes = static_cast<int>(message.range.get_size());
  const int record_count = 1 + (stream_bytes - 1) / (max_record_content_bytes + overhead_bytes);
  for (int left = stream_bytes - record_count * overhead_bytes + growth_bytes; left > 0;
       left -= max_record_content_bytes)
    buffer_record(std::min(left, max_record_content_bytes) + overhead_bytes);
  if (!message.ends_flight) return;
  write_to_socket(std::exchange(buffered_bytes_, 0));
  for (acknowledge_segments(); queued_bytes_ > 0; acknowledge_segments()) {
    ++wait_count_;
    write_to_socket(0);
  }
}

// A record that overflows the buffer first fills it. Its rest is written at once if that fills another.
void TcpSenderModel::buffer_record(int bytes) {
  const bool was_empty = buffered_bytes_ == 0;
  buffered_bytes_ += bytes;
  if (buffered_bytes_ <= openssl_write_buffer_bytes) return;
  if (!was_empty) {
    write_to_socket(openssl_write_buffer_bytes);
    buffered_bytes_ -= openssl_write_buffer_bytes;
  }
  if (buffered_bytes_ >= openssl_write_buffer_bytes) write_to_socket(std::exchange(buffered_bytes_, 0));
}

void TcpSenderModel::write_to_socket(int bytes) {
  for (queued_bytes_ += bytes; queued_bytes_ > 0 && in_flight_.segments < window_segments_;) {
    const int payload_bytes = std::min(queued_bytes_, segment_bytes_);
    const bool is_partial = payload_bytes < segment_bytes_;
    // Linux's form of Nagle's algorithm allows one unacknowledged partial segment.
    if (is_partial && !nodelay_ && in_flight_.has_partial_segment) return;
    if (in_flight_.bytes + payload_bytes > receive_window_bytes_) return;
    in_flight_ = {in_flight_.segments + 1, in_flight_.bytes + payload_bytes,
                  in_flight_.has_partial_segment || is_partial};
    queued_bytes_ -= payload_bytes;
  }
}

// Slow start grows the window only up to twice the segments that were in flight.
void TcpSenderModel::acknowledge_segments() {
  window_segments_ = std::max(window_segments_, 2 * std::exchange(in_flight_, {}).segments);
}

QuicSenderModel::QuicSenderModel(const Cell& cell, const Trace& trace, Side side)
    : side_{side},
      datagram_bytes_{static_cast<int>(cell.quic.datagram_bytes)},
      initial_overhead_bytes_{quic_packet_overhead_bytes + 1},
      window_bytes_{static_cast<int>(capture::compute_quic_initial_window(datagram_bytes_))},
      credit_bytes_{unlimited_credit_bytes} {
  constexpr int max_token_bytes = 128;
  const bool has_token = cell.quic.address_validation != AddressValidation::none;
  if (side == Side::client) {
    initial_overhead_bytes_ += shuffle_reserve_bytes + (has_token ? max_token_bytes : 0);
    server_name_bytes_ = static_cast<int>(cell.handshake.sni.size());
  } else if (!has_token) {
    credit_bytes_ = measure_amplification_credit(trace);
  }
}

void QuicSenderModel::send_message(const SentMessage& message, int growth_bytes) {
  const int bytes = static_cast<int>(message.range.get_size()) + growth_bytes;
  if (message.kind == MessageKind::hello_retry_request) {  // The credit is measured after it.
    initial_.offset += bytes;
    in_flight_bytes_ = datagram_bytes_;
    return;
  }
  (is_sent_in_plaintext(message.kind) ? initial_ : handshake_).bytes += bytes;
  // The client's first packet leaves a random part of the server name to the next.
  if (message.kind == MessageKind::client_hello) initial_.bytes += server_name_bytes_;
  if (!message.ends_flight) return;
  has_pending_ack_ = side_ == Side::server || handshake_.bytes > 0;
  acknowledge_datagrams();
  while (initial_.bytes + handshake_.bytes > 0) {
    if (!send_datagram()) wait_for_peer();
  }
}

bool QuicSenderModel::send_datagram() {
  const int room_bytes = std::min(datagram_bytes_, credit_bytes_);
  const bool has_initial = initial_.bytes > 0;
  // The server sends its whole ServerHello whatever the window, but only in datagrams that it can pad to the minimum.
  if (in_flight_bytes_ >= window_bytes_ && !(has_initial && side_ == Side::server)) return false;
  if (has_initial && std::cmp_less(room_bytes, protocol::quic_min_datagram_bytes)) return false;
  const int ack_bytes = std::exchange(has_pending_ack_, false) ? quic_ack_frame_bytes : 0;
  int used_bytes = 0;
  if (has_initial) {
    used_bytes = take_packet(initial_, room_bytes, initial_overhead_bytes_ + ack_bytes);
    if (room_bytes - used_bytes >= min_coalesced_room_bytes)
      std::ignore = take_packet(handshake_, room_bytes - used_bytes, quic_packet_overhead_bytes);
    used_bytes = room_bytes;
  } else if (side_ == Side::client && ack_bytes > 0) {
    // The client's first Handshake packet follows an Initial packet that only acknowledges.
    used_bytes = take_packet(handshake_, room_bytes - initial_overhead_bytes_ - ack_bytes,
                             quic_packet_overhead_bytes + ack_bytes);
  } else {
    used_bytes = take_packet(handshake_, room_bytes, quic_packet_overhead_bytes);
  }
  in_flight_bytes_ += used_bytes;
  credit_bytes_ -= used_bytes;
  return used_bytes > 0;
}

int QuicSenderModel::take_packet(CryptoQueue& queue, int room_bytes, int overhead_bytes) {
  overhead_bytes += 1 + count_integer_bytes(queue.offset);
  const int free_bytes = room_bytes - overhead_bytes;
  const int data_bytes = std::min(queue.bytes, free_bytes > 65 ? free_bytes - 2 : std::min(free_bytes - 1, 63));
  if (data_bytes <= 0) return 0;
  queue = {queue.offset + data_bytes, queue.bytes - data_bytes};
  return overhead_bytes + count_integer_bytes(data_bytes) + data_bytes;
}

// Slow start at most doubles the window in a round trip, apart from the datagram that crosses it.
void QuicSenderModel::acknowledge_datagrams() {
  window_bytes_ += std::min(std::exchange(in_flight_bytes_, 0), window_bytes_ + datagram_bytes_ - 1);
}

// The client's ACK of a Handshake packet validates its address. An ACK of Initial packets alone is padded.
void QuicSenderModel::wait_for_peer() {
  ++wait_count_;
  acknowledge_datagrams();
  const bool is_validated =
      side_ == Side::client || handshake_.offset > 0 || credit_bytes_ > unlimited_credit_bytes / 2;
  credit_bytes_ = is_validated
                      ? unlimited_credit_bytes
                      : credit_bytes_ + static_cast<int>(protocol::quic_amplification_factor) * datagram_bytes_;
}

}  // namespace pqshake::analysis
