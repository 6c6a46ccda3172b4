#include "analysis/quic_steps.h"

#include <algorithm>
#include <utility>

#include "analysis/traced.h"
#include "base/range.h"

namespace pqshake::analysis {
namespace {

/// How much of its stream `side` must deliver before `until` is reached.
std::size_t count_awaited_bytes(const Trace& trace, Side side, Milestone until) {
  const std::size_t total = trace.messages[side].empty() ? 0 : trace.messages[side].back().end;
  if (side == Side::client || until == Milestone::last_byte) return total;
  const std::size_t handshake = find_message_end(trace, side, MessageKind::finished).value_or(total);
  return std::min(total, handshake + (until == Milestone::first_byte ? 1 : 0));
}

/// Adds the datagram's bytes below `limit` to `ranges`, and returns how many of them are new. Empty if it has none.
std::optional<std::size_t> add_datagram_ranges(RangeSet& ranges, const TracedPacket& datagram, std::size_t limit) {
  std::optional<std::size_t> new_bytes;
  for (const TracedQuicPacket& packet : datagram.quic) {
    for (const auto [begin, end] : packet.data) {
      if (begin >= std::min<std::size_t>(end, limit)) continue;
      new_bytes = new_bytes.value_or(0) + ranges.add_range({begin, std::min<std::size_t>(end, limit)});
    }
  }
  return new_bytes;
}

void summarize_outputs(const Trace& trace, Side side, std::size_t awaited_bytes, QuicSteps& result) {
  const auto first_loss = std::ranges::find_if(trace.packets, is_lost);
  RangeSet sent;
  QuicDatagram next;
  QuicStep summary;
  std::uint32_t index = 0;
  for (std::uint32_t step_index = 0; step_index < trace.steps.size(); ++step_index) {
    if (trace.steps[step_index].side != side) continue;
    bool has_new_bytes = false;
    summary.last_output.reset();
    for (; index < trace.packets.size(); ++index) {
      const TracedPacket& packet = trace.packets[index];
      if (packet.trigger != Trigger::write || get_sender(packet.direction) != side) continue;
      if (trace.writes[packet.cause].step > step_index) break;
      const auto new_bytes = add_datagram_ranges(sent, packet, awaited_bytes);
      next.is_needed = new_bytes || is_quic_retry(packet);
      next.has_new_bytes = new_bytes > 0U || is_quic_retry(packet);
      next.step = step_index;
      result.datagrams[index] = next;
      summary.has_repaired_loss |= packet.retransmission && index > first_loss - trace.packets.begin();
      if (!next.is_needed) continue;
      has_new_bytes |= next.has_new_bytes;
      summary.sent_bytes += new_bytes.value_or(0);
      summary.last_output = next.previous = index;
      next.link_free = std::max(next.link_free, get_bottleneck_exit_time(packet));
    }
    const SendLimit limit = summary.sent_bytes < awaited_bytes ? trace.steps[step_index].limit : SendLimit::none;
    summary.is_producer = summary.limit == SendLimit::none && (has_new_bytes || limit != SendLimit::none);
    summary.limit = limit;
    result.steps[step_index] = summary;
    summary.previous = step_index;
  }
}

void summarize_inputs(const Trace& trace, Side side, std::size_t awaited_bytes, QuicSteps& result) {
  const auto get_arrival_order = [&](std::uint32_t index) { return std::pair{trace.packets[index].arrived, index}; };
  std::vector<std::uint32_t> arrivals;
  for (std::uint32_t i = 0; i < trace.packets.size(); ++i) {
    const TracedPacket& packet = trace.packets[i];
    if (result.datagrams[i].is_needed && is_delivered(packet) && get_receiver(packet.direction) == side)
      arrivals.push_back(i);
  }
  std::ranges::sort(arrivals, {}, get_arrival_order);

  RangeSet received;
  bool has_read_retry = false;
  auto arrival = arrivals.begin();
  for (std::uint32_t step_index = 0; step_index < trace.steps.size(); ++step_index) {
    const TracedStep& step = trace.steps[step_index];
    if (step.side != side || step.wakeup != Wakeup::packet) continue;
    QuicStep& summary = result.steps[step_index];
    bool is_input_new = false;
    for (; arrival != arrivals.end() && get_arrival_order(*arrival) <= get_arrival_order(step.woken_by); ++arrival) {
      const TracedPacket& packet = trace.packets[*arrival];
      // A client follows only the first Retry.
      const bool is_first_retry = is_quic_retry(packet) && !std::exchange(has_read_retry, true);
      const bool is_new = add_datagram_ranges(received, packet, awaited_bytes) > 0U || is_first_retry;
      summary.has_read_retry |= is_first_retry;
      if (is_new || !is_input_new) summary.input = *arrival;
      is_input_new |= is_new;
    }
  }
}

}  // namespace

QuicSteps summarize_quic_steps(const Trace& trace, Milestone until) {
  QuicSteps result{std::vector<QuicStep>(trace.steps.size()), std::vector<QuicDatagram>(trace.packets.size())};
  for (const Side side : {Side::client, Side::server}) {
    summarize_outputs(trace, side, count_awaited_bytes(trace, side, until), result);
  }
  for (const Side side : {Side::client, Side::server}) {
    summarize_inputs(trace, side, count_awaited_bytes(trace, get_peer(side), until), result);
  }
  return result;
}

}  // namespace pqshake::analysis
