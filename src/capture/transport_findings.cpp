#include <algorithm>

#include "capture/findings.h"
#include "capture/names.h"
#include "capture/segments.h"

namespace pqshake::capture {
namespace {

using namespace std::chrono_literals;

// No tunnel in use leaves less than this, so a smaller segment is not lost for its size.
constexpr std::size_t min_oversize_payload_bytes = 1200;

std::string format_segment_count(std::size_t count) {
  return count == 1 ? "1 segment" : std::format("{} segments", count);
}

std::size_t get_wire_bytes(const Flight& flight, const CapturedSegment& segment) {
  return std::min(segment.range.get_size(), flight.capacity);
}

bool is_reported_received(const ReassembledStream& stream, Range bytes) {
  return stream.acknowledged >= bytes.end || std::ranges::any_of(stream.acknowledgements, [&](const auto& ack) {
           return ack.selective.count_overlap(bytes) == bytes.get_size();
         });
}

/// Whether the receiver has acknowledged any segment of at least `payload_bytes` in this direction.
bool has_delivered_size(const ReassembledStream& stream, const Flight& flight, std::size_t payload_bytes) {
  return std::ranges::any_of(stream.transmissions, [&](const ReassembledStream::Transmission& transmission) {
    const Range bytes = transmission.segment.range;
    const auto is_resent_smaller = [&](const CapturedSegment& repeat) {
      return repeat.range.count_overlap(bytes) > 0 && repeat.range.get_size() < payload_bytes;
    };
    return bytes.get_size() >= payload_bytes &&
           is_reported_received(stream, {bytes.begin, bytes.begin + payload_bytes}) &&
           std::ranges::none_of(flight.repeats, is_resent_smaller);
  });
}

/// The retransmissions of the first byte that was never acknowledged.
std::vector<CapturedSegment> find_stuck_repeats(const Flight& flight) {
  const std::size_t position = flight.range.begin + flight.acknowledged_bytes;
  std::vector<CapturedSegment> repeats;
  if (HandshakeEvidence::is_acknowledged(flight)) return repeats;
  std::ranges::copy_if(flight.repeats, std::back_inserter(repeats),
                       [&](const CapturedSegment& repeat) { return repeat.range.contains_position(position); });
  return repeats;
}

/// Seen from the sender's side of the loss.
void add_retransmission_problem(FindingList& findings, const HandshakeEvidence& evidence, const Flight& flight) {
  const std::vector<CapturedSegment> repeats = find_stuck_repeats(flight);
  const Side receiver = get_peer(flight.from);
  if (repeats.empty() || !evidence.is_direction_captured(receiver)) return;
  const bool is_given_up = evidence.get_end_time() - repeats.front().time >= min_significant_silence;
  if (repeats.size() < 2 && !is_given_up) return;

  const ReassembledStream& stream = evidence.streams[flight.from];
  const CapturedSegment& stuck = repeats.front();
  const std::size_t payload_bytes = get_wire_bytes(flight, stuck);
  const bool is_full = payload_bytes >= std::min(flight.capacity, min_oversize_payload_bytes);
  if (!is_full || has_delivered_size(stream, flight, payload_bytes)) {
    return findings.add_problem("unacknowledged", {},
                                "A segment of the {} was sent {} times and never acknowledged. Its size is not the "
                                "cause: the {} has gone, or something on the path drops this connection.",
                                get_title(flight.kind), repeats.size() + 1, get_name(receiver));
  }
  const Duration first_sent = flight.get_first_time().value_or(stuck.time);
  const bool has_smaller_passed = std::ranges::any_of(stream.acknowledgements, [&](const auto& ack) {
    return ack.time > first_sent &&
           (ack.selective.get_size() > 0 || ack.position == flight.range.begin + flight.acknowledged_bytes);
  });
  findings.add_problem("full_size_repeats", {},
                       "A full-size segment of the {} ({} IP bytes) was sent {} times and never acknowledged. That is "
                       "the mark of a path MTU black hole{}: lower the MTU or clamp the MSS.",
                       get_title(flight.kind), payload_bytes + stuck.ip_header_bytes + stuck.transport_header_bytes,
                       repeats.size() + 1, has_smaller_passed ? "" : ", unless the path has failed altogether");
  findings.mark_root_cause();
}

/// Seen from the receiver's side. Only its own ACKs tell a loss on the path from a loss in the capture.
void add_gap_problem(FindingList& findings, const HandshakeEvidence& evidence, const Flight& flight) {
  const ReassembledStream& stream = evidence.streams[flight.from];
  const std::size_t gap_begin = std::max(flight.range.begin, stream.acknowledged);
  if (gap_begin >= flight.range.end || stream.seen.count_missing({gap_begin, gap_begin + 1}) == 0) return;
  const auto later =
      std::ranges::find_if(flight.frames, [&](const CapturedSegment& frame) { return frame.range.begin > gap_begin; });
  if (later == flight.frames.end()) return;
  const bool is_gap_reported =
      std::ranges::any_of(stream.acknowledgements, [&](const auto& ack) { return ack.time >= later->time; });
  const bool is_over = evidence.find_first_closer() || evidence.cutoff.at - later->time >= min_significant_silence;
  if (!is_gap_reported || !is_over) return;

  const std::size_t lost_bytes = std::min(later->range.begin - gap_begin, flight.capacity);
  const bool has_size_passed =
      std::ranges::any_of(stream.transmissions, [&](const ReassembledStream::Transmission& transmission) {
        return transmission.segment.range.get_size() >= lost_bytes;
      });
  const bool is_full = lost_bytes >= std::min(flight.capacity, min_oversize_payload_bytes);
  findings.add_problem("missing", {}, "{} bytes of the {} never reached the {}, though later ones did.{}",
                       stream.seen.count_missing({gap_begin, flight.range.end}), get_title(flight.kind),
                       get_name(get_peer(flight.from)),
                       is_full && !has_size_passed
                           ? " Only segments below the full size passed. That is the mark of a path MTU black hole: "
                             "lower the MTU or clamp the MSS."
                           : "");
}

void add_retransmission_note(FindingList& findings, const HandshakeEvidence& evidence, const Flight& flight) {
  const std::size_t fast_open = flight.from == Side::client ? evidence.get_signals(Side::client).syn_payload_bytes : 0;
  const auto count = std::ranges::count_if(flight.repeats,
                                           [&](const CapturedSegment& repeat) { return repeat.range.end > fast_open; });
  if (count == 0) return;
  findings.add_note("retransmission", {}, "{} of the {} came again.", format_segment_count(count),
                    get_title(flight.kind));
}

void add_gap_note(FindingList& findings, const HandshakeEvidence& evidence, const Flight& flight) {
  if (flight.missing_bytes == 0) return;
  const Range unacknowledged{flight.range.begin + flight.acknowledged_bytes, flight.range.end};
  const bool is_received =
      evidence.streams[flight.from].seen.count_missing(unacknowledged) == 0 || evidence.connection.complete;
  findings.add_note("missing", {}, "The capture lacks {} bytes of the {}{}.", flight.missing_bytes,
                    get_title(flight.kind),
                    is_received ? std::format(" that the {} did receive", get_name(get_peer(flight.from))) : "");
}

void add_offload_note(FindingList& findings, const Flight& flight) {
  if (flight.wire.size() <= flight.frames.size()) return;
  findings.add_note(
      "offload", {},
      "The {} was captured before segmentation offload (or after reassembly): {} in the capture, {} segments of at "
      "most {} bytes on the wire, {}.",
      get_title(flight.kind), flight.frames.size() == 1 ? "1 frame" : std::format("{} frames", flight.frames.size()),
      flight.wire.size(), flight.capacity,
      flight.capacity_assumed ? std::format("if the MTU is {} (the capture shows no MSS)", ethernet_mtu)
                              : "as the MSS implies");
}

/// From the capture point to `side` and back, as the TCP handshake shows it.
std::optional<Duration> measure_round_trip(const HandshakeEvidence& evidence, Side side) {
  const ControlState& client = evidence.get_signals(Side::client);
  const ControlState& server = evidence.get_signals(Side::server);
  if (client.syns != 1 || server.syns != 1) return std::nullopt;
  if (side == Side::server) return *server.syn - *client.syn;
  return evidence.streams[Side::server].find_ack_time(0).transform([&](Duration time) { return time - *server.syn; });
}

/// A pause is the sender's own unless the segment that ends it leaves just as an ACK arrives.
void add_stall_note(FindingList& findings, const HandshakeEvidence& evidence, const Flight& flight) {
  const auto sender_rtt = measure_round_trip(evidence, flight.from);
  const auto receiver_rtt = measure_round_trip(evidence, get_peer(flight.from));
  if (!sender_rtt || !receiver_rtt || !flight.repeats.empty() || flight.missing_bytes > 0) return;
  const Duration rtt = *sender_rtt + *receiver_rtt;
  const Duration tolerance = std::max<Duration>(500us, rtt / 20);
  const ReassembledStream& stream = evidence.streams[flight.from];
  const auto is_released_by_ack = [&](const CapturedSegment& segment, std::size_t position) {
    const auto acknowledged = stream.find_ack_time(position);
    return acknowledged && std::chrono::abs(segment.time - *acknowledged - *sender_rtt) <= tolerance;
  };
  std::optional<std::size_t> short_segment_end;
  for (std::size_t index = 1; index < flight.wire.size(); ++index) {
    const CapturedSegment& previous = flight.wire[index - 1];
    const CapturedSegment& segment = flight.wire[index];
    if (previous.range.get_size() < flight.capacity) short_segment_end = previous.range.end;
    const Duration pause = segment.time - previous.time;
    if (pause < std::max<Duration>(rtt / 2, 4 * tolerance)) continue;
    if (std::cmp_greater_equal(index, default_initial_window)) {
      if (!is_released_by_ack(segment, flight.wire.front().range.end)) return;
      findings.add_note("window_stall", flight.from,
                        "The {} stopped for {:.1f} ms after {} segments, until the first was acknowledged: it exceeds "
                        "the {}'s initial window.",
                        get_title(flight.kind), to_ms(pause), index, get_name(flight.from));
    } else if (short_segment_end && segment.range.get_size() < flight.capacity &&
               (is_released_by_ack(segment, *short_segment_end) || is_released_by_ack(segment, previous.range.end))) {
      findings.add_note("nagle", flight.from,
                        "A short segment of the {} waited {:.1f} ms for an ACK, after only {}. Nagle's algorithm does "
                        "that: set TCP_NODELAY on the {}'s socket.",
                        get_title(flight.kind), to_ms(pause), format_segment_count(index), get_name(flight.from));
    } else {
      continue;
    }
    return;
  }
}

}  // namespace

void add_delivery_problems(FindingList& findings, const HandshakeEvidence& evidence, const Flight& flight) {
  add_retransmission_problem(findings, evidence, flight);
  add_gap_problem(findings, evidence, flight);
}

void add_transport_notes(FindingList& findings, const HandshakeEvidence& evidence, const Flight& flight) {
  if (!findings.has_problem_with("full_size_repeats") && !findings.has_problem_with("unacknowledged")) {
    add_retransmission_note(findings, evidence, flight);
  }
  if (!findings.has_problem_with("missing")) add_gap_note(findings, evidence, flight);
  add_offload_note(findings, flight);
  add_stall_note(findings, evidence, flight);
}

}  // namespace pqshake::capture
