#pragma once

#include <cstdint>

#include "base/range.h"
#include "model/cell.h"
#include "model/trace.h"

// How often a sender waits for its peer while it sends handshake messages, on a path without loss or a bottleneck.

namespace pqshake::analysis {

struct SentMessage {
  MessageKind kind;
  Range range;  // In its sender's stream: over TCP, with record overhead.
  bool ends_flight = false;
};

/// OpenSSL's write buffer over a Linux socket in slow start.
class TcpSenderModel {
 public:
  TcpSenderModel(const TcpSpec& tcp, int mss);

  void send_message(const SentMessage& message, int growth_bytes);
  [[nodiscard]] int get_wait_count() const { return wait_count_; }

 private:
  struct InFlight {
    int segments = 0;
    int bytes = 0;
    bool has_partial_segment = false;
  };

  void buffer_record(int bytes);
  void write_to_socket(int bytes);
  void acknowledge_segments();

  int segment_bytes_;
  int receive_window_bytes_;
  bool nodelay_;
  int window_segments_;
  InFlight in_flight_;
  int buffered_bytes_ = 0;
  int queued_bytes_ = 0;
  int wait_count_ = 0;
};

/// ngtcp2 in slow start, as the QUIC backend sets it up.
class QuicSenderModel {
 public:
  /// `trace` shows what the server had received when its flight began.
  QuicSenderModel(const Cell& cell, const Trace& trace, Side side);

  void send_message(const SentMessage& message, int growth_bytes);
  [[nodiscard]] int get_wait_count() const { return wait_count_; }

 private:
  struct CryptoQueue {
    int offset = 0;
    int bytes = 0;
  };

  /// Returns false if a limit lets no data through.
  bool send_datagram();
  /// Returns the size of a packet with the next data of `queue`, or 0 if none fits in `room_bytes`.
  [[nodiscard]] static int take_packet(CryptoQueue& queue, int room_bytes, int overhead_bytes);
  void acknowledge_datagrams();
  void wait_for_peer();

  Side side_;
  int datagram_bytes_;
  int initial_overhead_bytes_;
  int window_bytes_;
  int credit_bytes_;  // What the amplification limit still allows.
  int server_name_bytes_ = 0;
  CryptoQueue initial_;
  CryptoQueue handshake_;
  int in_flight_bytes_ = 0;
  bool has_pending_ack_ = false;
  int wait_count_ = 0;
};

}  // namespace pqshake::analysis
