#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/units.h"
#include "model/cell.h"

namespace pqshake {

// Times in a trace run on the endpoints' clocks, from just before connect().

enum class Fate : std::uint8_t { delivered, lost, queue_full, too_big, filtered };

/// What made the sender emit a packet.
enum class Trigger : std::uint8_t {
  connect,  // The first SYN.
  packet,   // The arrival of `packets[cause]`.
  write,    // The socket write `writes[cause]`.
  timer,    // A kernel timer: retransmission, loss probe, pacing or delayed ACK.
  path,     // No host: a hop answered `packets[cause]` with an ICMP error or a reset.
};

/// TCP_INFO's `tcpi_ca_state`.
enum class CongestionState : std::uint8_t { open, disorder, cwr, recovery, loss };

struct SackBlock {
  std::uint32_t begin;
  std::uint32_t end;
  bool operator==(const SackBlock&) const = default;
};

enum class QuicPacketType : std::uint8_t { initial, zero_rtt, handshake, retry, one_rtt };

/// The bytes [begin, end) of a sender's stream, from 0. In QUIC, that stream is its CRYPTO data in the order of the
/// encryption levels, followed by its STREAM data.
struct StreamRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  bool operator==(const StreamRange&) const = default;
};

/// One of the QUIC packets that are coalesced in a datagram.
struct TracedQuicPacket {
  QuicPacketType type = QuicPacketType::initial;
  bool has_ack = false;
  bool is_ack_eliciting = false;
  bool has_handshake_done = false;
  bool has_connection_close = false;
  std::uint16_t bytes = 0;        // With its header, padding and authentication tag.
  std::vector<StreamRange> data;  // Ascending, with adjacent ranges merged.
  bool operator==(const TracedQuicPacket&) const = default;
};

/// One IP packet. For a QUIC datagram, `payload_bytes` counts CRYPTO and STREAM data, `trigger` is `write`, and the
/// members from the TCP header are 0.
struct TracedPacket {
  Duration sent{};
  Duration at_bottleneck{};  // Queueing and serialization.
  Duration queueing{};       // The part of that spent behind cross traffic.
  Duration arrived{};        // 0 unless delivered. It may lie beyond the sample's end.
  Direction direction = Direction::up;
  Fate fate = Fate::delivered;
  Trigger trigger = Trigger::connect;
  std::uint32_t cause = 0;
  std::uint16_t ip_bytes = 0;
  std::uint16_t payload_bytes = 0;
  std::uint32_t seq = 0;  // Relative: the SYN has 0, and so the stream's first byte has 1.
  std::uint32_t ack = 0;
  std::uint16_t window = 0;  // Unscaled, as on the wire.
  std::uint8_t flags = 0;    // As in the TCP header. 0 for an ICMP error.
  bool retransmission = false;
  CongestionState state = CongestionState::open;  // The sender's, read after retransmissions and timers only.
  std::vector<SackBlock> sacks;
  std::vector<TracedQuicPacket> quic;  // Empty for TCP and ICMP.
  bool operator==(const TracedPacket&) const = default;
};

/// What started a step. In TCP it is always a packet.
enum class Wakeup : std::uint8_t {
  packet,
  start,        // The client's first step.
  timer,        // QUIC's pacing, delayed ACK or loss detection timer.
  probe_timer,  // QUIC's probe timeout (RFC 9002, section 6.2).
};

/// What kept a QUIC endpoint from sending data that it had never sent.
enum class SendLimit : std::uint8_t { none, amplification, window, reduced_window, pacing };

/// One call into TLS, or one turn of a QUIC endpoint. It starts when `packets[woken_by]` arrives, or later if the
/// side's previous step was running. A QUIC step reads all that has arrived, of which `woken_by` is the last.
struct TracedStep {
  Side side = Side::client;
  Duration start{};
  Duration end{};
  std::uint32_t woken_by = 0;
  Wakeup wakeup = Wakeup::packet;
  SendLimit limit = SendLimit::none;  // From its end until the side's next step.
  bool operator==(const TracedStep&) const = default;
};

struct TracedWrite {
  std::uint32_t step = 0;
  Duration at{};
  std::uint32_t bytes = 0;
  bool operator==(const TracedWrite&) const = default;
};

enum class MessageKind : std::uint8_t {
  client_hello,
  hello_retry_request,
  server_hello,
  change_cipher_spec,
  encrypted_extensions,
  certificate_request,
  certificate,
  certificate_verify,
  finished,
  end_of_early_data,
  new_session_ticket,
  application_data,  // Adjacent records count as one message.
  alert,
  unknown,
};

/// A TLS message with its records' overhead. It fills its sender's stream from the previous message's end to `end`.
struct TracedMessage {
  MessageKind kind = MessageKind::unknown;
  std::uint32_t end = 0;  // Bytes of the stream up to here.
  bool operator==(const TracedMessage&) const = default;
};

/// Every packet's fate, and the work between the packets. Each direction's packets, and each side's steps and
/// writes, are in order of time.
struct Trace {
  std::vector<TracedPacket> packets;
  std::vector<TracedStep> steps;
  std::vector<TracedWrite> writes;
  PerSide<std::vector<TracedMessage>> messages;
  bool operator==(const Trace&) const = default;
};

[[nodiscard]] inline Transport get_transport(const Trace& trace) {
  return trace.packets.empty() || trace.packets.front().quic.empty() ? Transport::tcp : Transport::quic;
}

}  // namespace pqshake
