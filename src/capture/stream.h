#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "base/range.h"
#include "capture/connection.h"
#include "protocol/packet.h"

namespace pqshake::capture {

// Of each direction. A chain of three SLH-DSA-256f certificates and its signature fill 200 KB.
inline constexpr std::size_t max_stream_bytes = std::size_t{512} << 10U;
inline constexpr std::size_t max_stream_segments = 4096;

/// The control state in one side's TCP headers. Times run from the connection's first packet.
struct ControlState {
  std::size_t packets = 0;
  std::size_t bare_ack_count = 0;
  std::size_t duplicate_count = 0;  // Packets that were sent once and captured again.
  int syns = 0;
  std::optional<Duration> syn;
  std::optional<Duration> fin;
  std::optional<Duration> reset;
  std::optional<std::size_t> mss;       // What it offered to receive.
  std::optional<std::size_t> path_mtu;  // From an ICMP error about its packets.
  std::size_t syn_payload_bytes = 0;
  bool is_truncated = false;  // The capture kept only the start of some packet.
};

/// One direction's bytes in order, however they came. Position 0 follows the SYN, or is the earliest seen.
struct ReassembledStream {
  struct Transmission {
    CapturedSegment segment;
    bool repeat;                              // A retransmission. A second capture of one transmission is not listed.
    std::optional<std::size_t> ack_position;  // How much of the other direction its sender had received.
  };

  /// The acknowledgement of this direction in one packet of the receiver.
  struct Acknowledgement {
    Duration time;
    std::size_t position;
    Range selective;  // The first SACK block.
  };

  ByteBuffer bytes;  // Zero in the gaps.
  RangeSet captured;
  RangeSet seen;                                  // Also what was cut from captured packets.
  std::vector<Transmission> transmissions;        // In the order captured.
  std::vector<Acknowledgement> acknowledgements;  // Likewise.
  std::size_t acknowledged = 0;
  std::size_t sent_bytes = 0;  // By the sequence and acknowledgement numbers, whether captured or not.
  ControlState signals;

  /// From `position` up to the next gap.
  [[nodiscard]] ByteView get_run_from(std::size_t position) const;
  /// The first captured packet that holds `position`, or null.
  [[nodiscard]] const Transmission* find_transmission(std::size_t position) const;
  /// What the sender had received when it first sent `position`.
  [[nodiscard]] std::optional<std::size_t> get_ack_position_at(std::size_t position) const;
  /// When the receiver first acknowledged all bytes before `position`.
  [[nodiscard]] std::optional<Duration> find_ack_time(std::size_t position) const;
  /// When the sender's first FIN or RST was captured.
  [[nodiscard]] std::optional<Duration> get_close_time() const;
  /// The receiver acknowledged more than the capture holds, which may include a FIN.
  [[nodiscard]] bool may_hide_fin() const { return !signals.fin && acknowledged > seen.get_extent(); }
};

/// Stores the first segments of one direction of a TCP connection, in capture order.
class TcpStream {
 public:
  /// Returns whether the segment reaches further into the stream than any before it.
  bool add_segment(const protocol::TcpSegment& segment, std::uint64_t frame, Duration time);
  void set_path_mtu(std::size_t mtu) { signals_.path_mtu = mtu; }

  [[nodiscard]] ReassembledStream reassemble_bytes(const TcpStream& other) const;

  [[nodiscard]] const ControlState& get_control_state() const { return signals_; }
  /// Whether a SYN with this sequence number belongs to what has been seen.
  [[nodiscard]] bool may_open_at(std::uint32_t syn_seq) const;
  /// The sequence number after its SYN.
  [[nodiscard]] std::optional<std::uint32_t> get_initial_seq() const {
    return openings_.empty() ? std::nullopt : std::optional{openings_.back()};
  }
  [[nodiscard]] std::size_t get_stored_bytes() const { return store_.size(); }
  [[nodiscard]] std::size_t get_memory_bytes() const {
    return store_.capacity() + arrivals_.capacity() * sizeof(StoredSegment) +
           headers_.capacity() * sizeof(SegmentHeader);
  }
  [[nodiscard]] bool is_full() const {
    return store_.size() >= max_stream_bytes || arrivals_.size() >= max_stream_segments;
  }

 private:
  /// The fields of any packet that tell how far each direction has come, and which transmission it is.
  struct SegmentHeader {
    Duration time;
    std::uint32_t seq;  // Of its first payload byte.
    std::uint32_t payload_bytes;
    std::uint32_t ack;
    std::uint32_t sack_begin = 0;
    std::uint32_t sack_end = 0;
    std::uint32_t timestamp = 0;
    std::uint16_t ip_id;
    std::uint8_t flags;
  };

  struct StoredSegment {
    CapturedSegment segment;  // Its range starts at 0 until it is assembled.
    std::uint32_t seq;
    std::optional<std::uint32_t> ack;
    Range stored;
  };

  [[nodiscard]] static SegmentHeader read_header(const protocol::TcpSegment& segment, Duration time);
  [[nodiscard]] bool is_duplicate(const SegmentHeader& header) const;
  void record_control_state(const protocol::TcpSegment& segment, Duration time);
  [[nodiscard]] std::optional<std::uint32_t> select_initial_seq(const TcpStream& other) const;
  [[nodiscard]] std::optional<std::uint32_t> find_origin(const TcpStream& other) const;
  void add_progress(ReassembledStream& assembly, std::optional<std::uint32_t> start, const TcpStream& other) const;

  std::vector<StoredSegment> arrivals_;
  std::vector<SegmentHeader> headers_;
  ByteBuffer store_;
  ControlState signals_;
  std::vector<std::uint32_t> openings_;  // A server may answer a repeated SYN with another sequence number.
  std::optional<std::uint32_t> furthest_;
  std::optional<std::uint32_t> first_ack_;
};

}  // namespace pqshake::capture
