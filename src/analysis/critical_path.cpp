#include "analysis/critical_path.h"

#include "analysis/departures.h"
#include "analysis/path_builder.h"
#include "analysis/quic_critical_path.h"
#include "analysis/traced.h"
#include "analysis/wire_steps.h"
#include "model/classification.h"
#include "model/sample_draws.h"
#include "model/send_queue_event.h"

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;

// On the wall clock, a kernel takes up to this long to answer a packet or to wake a program.
constexpr Duration max_kernel_latency = 1ms;

bool has_valid_indices(const Trace& trace) {
  const auto cause_exists = [&](const TracedPacket& packet) {
    if (packet.trigger == Trigger::write) return trace.steps.empty() || packet.cause < trace.writes.size();
    return packet.cause < trace.packets.size();
  };
  return std::ranges::all_of(trace.packets, cause_exists) &&
         std::ranges::all_of(trace.steps, [&](const auto& step) { return step.woken_by < trace.packets.size(); }) &&
         std::ranges::all_of(trace.writes, [&](const auto& write) {
           return trace.steps.empty() ? is_send_queue_event(write) : write.step < trace.steps.size();
         });
}

/// Each visit attributes the time just before the cursor, and returns the preceding point of the path.
class CriticalPathTracer : PathBuilder {
 public:
  CriticalPathTracer(const PathBuilder& builder, const Trace& trace, const Cell& cell, CriticalPath& path,
                     const NagleEvidence* nagle = nullptr)
      : PathBuilder{builder}, trace_{trace}, departures_{explain_departures(trace, cell, nagle)}, path_{path} {
    path_.packets.reserve(trace.packets.size());
    for (std::uint32_t i = 0; i < trace.packets.size(); ++i) {
      const Departure& departure = departures_.packets[i];
      path_.packets.push_back({.needed = departure.needed, .recovery = departure.recovery});
      if (departure.needed) needed_[get_sender(trace.packets[i].direction)].push_back(i);
    }
    for (const TracedWrite& write : trace.writes) writes_[trace.steps[write.step].side].push_back(&write);
  }

  /// With `final_packet_index`, the milestone is the departure of that packet, and not the end of a step.
  void trace_back(const Sample& sample, Milestone until, std::optional<std::uint32_t> final_packet_index = {}) {
    TracePoint point =
        sample.status == Status::ok ? find_milestone_point(get_observing_side(until)) : find_failure_point();
    if (final_packet_index) point = {&CriticalPathTracer::visit_transmission, *final_packet_index};
    // Bounded, because a corrupt trace may contain a cycle.
    for (std::size_t remaining_visits = 2 * trace_.packets.size() + trace_.steps.size();
         point.visit && remaining_visits > 0; --remaining_visits) {
      point = (this->*point.visit)(point.index);
    }
    finish_path();
  }

 private:
  struct TracePoint {
    TracePoint (CriticalPathTracer::*visit)(std::uint32_t) = nullptr;
    std::uint32_t index = 0;
  };

  TracePoint find_milestone_point(Side side) {
    const auto step =
        find_last_step(trace_.steps.size(), [&](const auto& s) { return s.side == side && s.start <= get_cursor(); });
    return step ? TracePoint{&CriticalPathTracer::visit_step, *step} : TracePoint{};
  }

  /// At a deadline or a failure, a step was running, a packet was in transit, or a timer was pending.
  TracePoint find_failure_point() {
    const auto is_running = [&](const TracedStep& step) {
      return step.start <= get_cursor() && get_cursor() <= step.end;
    };
    if (const auto step = find_last_step(trace_.steps.size(), is_running))
      return {&CriticalPathTracer::visit_step, *step};
    for (std::uint32_t i = 0; i < trace_.packets.size(); ++i) {
      const TracedPacket& packet = trace_.packets[i];
      const Departure& departure = departures_.packets[i];
      const bool is_awaited = (departure.needed && !departure.wasted_on) || is_reset(packet);
      if (is_awaited && packet.sent <= get_cursor() && get_cursor() <= packet.arrived + max_kernel_latency)
        return {&CriticalPathTracer::visit_arrival, i};
    }
    for (const Direction direction : {Direction::down, Direction::up}) {
      const auto& [timer, stall] = departures_.final_states[direction];
      if (timer) return visit_open_wait(get_sender(direction), *timer, stall);
    }
    return {};
  }

  TracePoint visit_step(std::uint32_t index) {
    const TracedStep& step = trace_.steps[index];
    attribute_kernel_time(step.side, step.end);
    attribute_time(get_cpu_cause(step.side), step.start, step.side);
    const std::uint32_t woken_by = find_last_needed_packet(step.woken_by);
    const TracedPacket& input = trace_.packets[woken_by];
    const auto previous = find_last_step(index, [&](const TracedStep& other) { return other.side == step.side; });
    if (previous && trace_.steps[*previous].end > input.arrived) {
      attribute_kernel_time(step.side, trace_.steps[*previous].end);
      return {&CriticalPathTracer::visit_step, *previous};
    }
    attribute_kernel_time(step.side, input.arrived);
    // A long response is written as ACKs make room for it.
    if (is_bare_ack(input)) return visit_open_wait(step.side, Cause::window_stall, {});
    return {&CriticalPathTracer::visit_arrival, woken_by};
  }

  /// A burst wakes its reader once, and may end with data that the cell's `until` does not wait for.
  [[nodiscard]] std::uint32_t find_last_needed_packet(std::uint32_t index) const {
    const TracedPacket& input = trace_.packets[index];
    if (input.payload_bytes == 0) return index;
    const auto& needed = needed_[get_sender(input.direction)];
    const auto last = std::find_if(std::make_reverse_iterator(std::ranges::upper_bound(needed, index)), needed.rend(),
                                   [&](std::uint32_t other) { return is_delivered(trace_.packets[other]); });
    return last == needed.rend() ? index : *last;
  }

  TracePoint visit_arrival(std::uint32_t index) {
    const TracedPacket& packet = trace_.packets[index];
    path_.packets[index].critical = true;
    if (packet.trigger == Trigger::path) {
      attribute_time(Cause::refused_by_path, get_bottleneck_exit_time(packet));
      return {&CriticalPathTracer::visit_transmission, packet.cause};
    }
    attribute_time(belongs_to_retry(packet) ? Cause::hello_retry : Cause::propagation,
                   get_bottleneck_exit_time(packet));
    return {&CriticalPathTracer::visit_transmission, index};
  }

  /// The bottleneck has finished with this packet and with all that are needed before it.
  TracePoint visit_transmission(std::uint32_t index) {
    const TracedPacket& packet = trace_.packets[index];
    const Departure& departure = departures_.packets[index];
    const Side side = get_sender(packet.direction);
    attribute_bottleneck_time(departure.wasted_on.value_or(Cause::serialization), packet,
                              departure.previous ? &trace_.packets[*departure.previous] : nullptr, departure.link_free);
    if (departure.previous && departure.link_free > packet.sent)
      return {&CriticalPathTracer::visit_transmission, *departure.previous};

    if (!packet.retransmission && packet.trigger == Trigger::write && packet.cause < trace_.writes.size()) {
      return {&CriticalPathTracer::visit_step, trace_.writes[packet.cause].step};
    }
    if (departure.previous) return visit_wait(side, departure);
    if (packet.trigger != Trigger::packet) {
      attribute_kernel_time(side, {});
      return {};
    }
    attribute_kernel_time(side, trace_.packets[packet.cause].arrived);
    return {&CriticalPathTracer::visit_arrival, packet.cause};
  }

  TracePoint visit_open_wait(Side side, Cause cause, Duration stall) {
    const auto& sent = needed_[side];
    const auto after = std::ranges::upper_bound(sent, get_cursor(), {}, [&](auto i) { return trace_.packets[i].sent; });
    if (after == sent.begin()) return {};
    const std::uint32_t last = after[-1];
    const Duration link_free =
        std::max(departures_.packets[last].link_free, get_bottleneck_exit_time(trace_.packets[last]));
    return visit_wait(side, {.previous = last, .link_free = link_free, .stall = stall, .waited_for = cause});
  }

  /// The side had been idle since its previous packet crossed, or since it last wrote.
  TracePoint visit_wait(Side side, const Departure& wait) {
    const auto after = std::ranges::lower_bound(writes_[side], get_cursor(), {}, &TracedWrite::at);
    const TracedWrite* write = after == writes_[side].begin() ? nullptr : after[-1];
    const bool has_later_write = write && write->at > wait.link_free;
    const Duration since = has_later_write ? write->at : wait.link_free;
    attribute_time(Cause::delayed_ack_or_nagle, std::max(since, get_cursor() - wait.delayed_ack), side);
    attribute_time(wait.waited_for, std::max(since, wait.link_free + wait.stall), side);
    attribute_time(Cause::window_stall, since, side);
    return has_later_write ? TracePoint{&CriticalPathTracer::visit_step, write->step}
                           : TracePoint{&CriticalPathTracer::visit_transmission, *wait.previous};
  }

  /// Whether it carries the hello that the server rejected, or the server's request for another.
  [[nodiscard]] bool belongs_to_retry(const TracedPacket& packet) const {
    const auto request = find_message_end(trace_, Side::server, MessageKind::hello_retry_request);
    if (!request || packet.payload_bytes == 0) return false;
    return packet.seq <= (packet.direction == Direction::down
                              ? request
                              : find_message_end(trace_, Side::client, MessageKind::client_hello));
  }

  [[nodiscard]] std::optional<std::uint32_t> find_last_step(std::size_t before, const auto& predicate) const {
    while (before-- > 0) {
      if (predicate(trace_.steps[before])) return static_cast<std::uint32_t>(before);
    }
    return std::nullopt;
  }

  void attribute_kernel_time(Side side, Duration since) {
    attribute_time(get_cursor() - since <= max_kernel_latency ? get_cpu_cause(side) : Cause::unattributed, since, side);
  }

  const Trace& trace_;
  Departures departures_;
  CriticalPath& path_;
  PerSide<std::vector<std::uint32_t>> needed_;
  PerSide<std::vector<const TracedWrite*>> writes_;
};

}  // namespace

CriticalPath trace_critical_path(const Sample& sample, const Cell& cell) {
  if (!cell.path_mix.empty()) return trace_critical_path(sample, make_sample_cell(cell, sample.index));
  CriticalPath path;
  const Duration origin = get_timer_origin(sample, cell);
  const PathBuilder builder{path, origin, origin + sample.total};
  if (sample.trace.packets.empty() || !has_valid_indices(sample.trace)) {
    path.legs.push_back({.end = sample.total});
    path.causes[Cause::unattributed] = sample.total;
  } else if (get_transport(sample.trace) == Transport::quic && !sample.trace.steps.empty()) {
    path.evidence = TraceCoverage::full;
    trace_quic_path(builder, sample, cell, path);
  } else if (sample.trace.steps.empty()) {
    // Our own client takes no step until it is connected.
    const bool has_sent_data = std::ranges::any_of(sample.trace.packets, carries_new_data);
    path.evidence = has_sent_data ? TraceCoverage::wire : TraceCoverage::full;
    const InferredTrace inferred = infer_steps_from_wire(sample, cell.until);
    CriticalPathTracer{builder, inferred.trace, cell, path, &inferred.nagle}.trace_back(sample, cell.until,
                                                                                        inferred.final_packet_index);
  } else {
    path.evidence = TraceCoverage::full;
    CriticalPathTracer{builder, sample.trace, cell, path}.trace_back(sample, cell.until);
  }
  return path;
}

}  // namespace pqshake::analysis
