#include "analysis/anatomy.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "capture/dissector.h"
#include "protocol/build.h"

namespace pqshake::analysis {
namespace {

Range get_payload_range(const TracedPacket& packet) { return {packet.seq - 1, packet.seq - 1 + packet.payload_bytes}; }

/// Returns the captured packets, with the clamped MSS in each SYN, and without those that got an ICMP Packet Too Big.
std::vector<TimedPacket> extract_wire_packets(const PathSpec& path, Sample& sample) {
  std::vector<TimedPacket> packets;
  Duration clock{};
  for (std::size_t i = 0; i < sample.capture.packets.size(); ++i) {
    const TracedPacket& traced = sample.trace.packets.at(i);
    if (traced.fate == Fate::too_big && path.icmp) continue;
    clock = std::max(clock, traced.sent);
    ByteBuffer& bytes = packets.emplace_back(clock, std::move(sample.capture.packets[i])).ip_packet;
    const auto segment = protocol::parse_segment(bytes);
    if (path.mss_clamp && segment && segment->has_flag(protocol::flag::syn))
      protocol::clamp_mss(bytes, *segment, *path.mss_clamp);
  }
  return packets;
}

std::vector<std::size_t> list_write_sizes(const Trace& trace, const capture::Flight& flight) {
  std::vector<std::size_t> writes;
  Range written;
  for (const TracedWrite& write : trace.writes) {
    if (trace.steps.at(write.step).side != flight.from) continue;
    written = {written.end, written.end + write.bytes};
    if (const std::size_t bytes = written.count_overlap(flight.range)) writes.push_back(bytes);
  }
  return writes;
}

std::optional<capture::CapturedHandshake> dissect_connection(const HandshakeAnatomy& anatomy, Duration end,
                                                             std::uint64_t frame) {
  capture::KeyLog keys;
  keys.add_text(anatomy.key_log);
  std::optional<capture::CapturedHandshake> connection;
  capture::Dissector dissector{keys, [&](capture::CapturedHandshake found) { connection = std::move(found); }};
  for (const TimedPacket& packet : anatomy.packets) dissector.add_frame({frame++, packet.time, packet.ip_packet});
  dissector.finish_flows(end);
  return connection;
}

bool carries_quic_data(const TracedPacket& datagram, Range bytes) {
  return std::ranges::any_of(datagram.quic, [&](const TracedQuicPacket& packet) {
    return std::ranges::any_of(packet.data,
                               [&](StreamRange data) { return bytes.count_overlap({data.begin, data.end}) > 0; });
  });
}

/// Pacing is no wait for the peer. A datagram that lifts a limit comes one round trip after those that it answers.
int count_quic_waits(const Trace& trace, Side side, Range bytes) {
  struct SentDatagram {
    Duration arrived;
    int waits;
  };
  std::vector<SentDatagram> sent;
  int waits = 0;
  bool is_limited = false;
  auto datagram = trace.packets.begin();
  const auto get_step_index = [&](const TracedPacket& packet) {
    return packet.quic.empty() ? 0 : trace.writes.at(packet.cause).step;
  };
  for (std::uint32_t index = 0; index < trace.steps.size(); ++index) {
    const TracedStep& step = trace.steps[index];
    if (step.side != side) continue;
    for (const SentDatagram& earlier : sent) {
      if (is_limited && step.wakeup == Wakeup::packet && earlier.arrived <= trace.packets.at(step.woken_by).sent)
        waits = std::max(waits, earlier.waits + 1);
    }
    for (; datagram != trace.packets.end() && get_step_index(*datagram) <= index; ++datagram) {
      if (datagram->direction == get_direction_from(side) && !datagram->retransmission &&
          carries_quic_data(*datagram, bytes))
        sent.push_back({datagram->arrived, waits});
    }
    is_limited = step.limit != SendLimit::none && step.limit != SendLimit::pacing;
  }
  return sent.empty() ? 0 : sent.back().waits;
}

void add_quic_trace_facts(capture::Flight& flight, const Trace& trace, const QuicSpec& quic) {
  flight.capacity = static_cast<std::size_t>(quic.datagram_bytes);
  flight.capacity_assumed = false;
  const Range bytes =
      flight.messages.empty() ? Range{} : Range{flight.messages.front().range.begin, flight.messages.back().range.end};
  flight.waits = count_quic_waits(trace, flight.from, bytes);
}

}  // namespace

int count_ack_waits(const Trace& trace, Side side, Range bytes) {
  if (get_transport(trace) == Transport::quic) return count_quic_waits(trace, side, bytes);
  struct SentSegment {
    std::size_t end;
    int waits;
  };
  std::vector<SentSegment> sent;
  for (const TracedPacket& packet : trace.packets) {
    if (packet.direction != get_direction_from(side) || get_payload_range(packet).count_overlap(bytes) == 0) continue;
    int waits = sent.empty() ? 0 : sent.back().waits;
    if (packet.trigger == Trigger::packet) {
      // The ACK that released it arrived one round trip after the last segment that it covers.
      const std::size_t acknowledged = trace.packets.at(packet.cause).ack;
      for (const SentSegment& earlier : sent) {
        if (earlier.end < acknowledged) waits = std::max(waits, earlier.waits + 1);
      }
    }
    sent.push_back({get_payload_range(packet).end, waits});
  }
  return sent.empty() ? 0 : sent.back().waits;
}

HandshakeAnatomy dissect_sample(const Cell& cell, Sample sample, std::uint64_t first_frame) {
  HandshakeAnatomy anatomy{.cell = cell,
                           .status = sample.status,
                           .reason = sample.reason,
                           .packets = extract_wire_packets(cell.path, sample),
                           .key_log = std::move(sample.capture.key_log)};
  auto connection = dissect_connection(anatomy, sample.total, first_frame);
  if (!connection) throw Error{"the handshake sent no ClientHello: " + sample.reason};
  const auto datagram_bytes = static_cast<std::size_t>(cell.quic.datagram_bytes);
  connection->initial_window =
      connection->quic
          ? static_cast<int>(1 + (capture::compute_quic_initial_window(datagram_bytes) - 1) / datagram_bytes)
          : cell.tcp.initcwnd;
  // The sample's status and trace replace the dissector's heuristics for completion and for ACK waits.
  connection->complete |= sample.status == Status::ok && connection->has_last_flight;
  std::erase_if(connection->findings, [&](const capture::CaptureFinding& finding) {
    return finding.code == "nagle" || finding.code == "window_stall" ||
           (finding.code == "unconfirmed" && connection->complete);
  });
  for (capture::Flight& flight : connection->flights) {
    if (flight.quic) {
      add_quic_trace_facts(flight, sample.trace, cell.quic);
      continue;
    }
    flight.writes = list_write_sizes(sample.trace, flight);
    flight.waits = count_ack_waits(sample.trace, flight.from, flight.range);
  }
  anatomy.connection = std::move(*connection);
  anatomy.has_timer_transmission = std::ranges::any_of(sample.trace.packets, [](const TracedPacket& packet) {
    return packet.payload_bytes > 0 && packet.trigger == Trigger::timer;
  });
  return anatomy;
}

}  // namespace pqshake::analysis
