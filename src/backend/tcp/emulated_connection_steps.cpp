// The part of `EmulatedConnection` between the sockets and the TLS sessions.

#include <algorithm>
#include <format>
#include <utility>

#include "backend/tcp/emulated_connection.h"

namespace pqshake::tcp {
namespace {

// As a share of `rto_min`. A server that has been idle for its RTO starts the response with its initial window.
constexpr double max_pause_before_response = 0.75;

std::string format_failure(Side side, std::string_view reason) { return std::format("{}: {}", get_name(side), reason); }

}  // namespace

void EmulatedConnection::schedule_wake(Side side, Duration time) {
  EndpointState& endpoint = endpoints_[side];
  if (endpoint.is_wake_scheduled || endpoint.step) return;
  endpoint.is_wake_scheduled = true;
  events_.push_event({ConnectionEvent::Kind::wake, side, std::max(time, endpoint.last_step_end)});
}

void EmulatedConnection::wake_endpoint(Side side, Duration time) {
  EndpointState& endpoint = endpoints_[side];
  endpoint.is_wake_scheduled = false;
  if (const auto index = std::exchange(endpoint.unhandled_packet_index, std::nullopt)) {
    endpoint.waking_packet_index = *index;
  }

  ByteBuffer input = std::exchange(endpoint.input, {});
  if (!sockets_->is_open(side)) return;
  if (const auto error = sockets_->get_failure(side); error && input.empty()) {
    return record_failure(time, format_failure(side, *error));
  }

  const bool can_step_without_input =
      endpoint.progress == tls::Progress::has_more_to_write ? !sockets_->has_backlog(side) : endpoint.turn_index == 0;
  if (endpoint.progress == tls::Progress::done || (input.empty() && !can_step_without_input)) return;
  deferred_step_ = {side, std::max(time, clock_->get_kernel_idle_time(side)), std::move(input)};
  if (!clock_->should_defer_step(disturbance_.are_timers_involved())) run_deferred_step();
}

void EmulatedConnection::run_deferred_step() {
  auto [side, time, input] = *std::exchange(deferred_step_, std::nullopt);
  events_.complete_event();
  // Dropping a late step lets the queue behind it catch up, so an overload costs a few samples and not all.
  if (has_write_deadlines() && !sample_.client_done) disturbance_.record_write(clock_->measure_lateness(time), true);
  if (is_superseded()) return;
  EndpointState& endpoint = endpoints_[side];
  endpoint.step = {static_cast<std::uint32_t>(sample_.trace.steps.size())};
  sample_.trace.steps.push_back({side, time, time, endpoint.waking_packet_index});
  if (!workload_.is_replayed && workload_.handshake.is_slow_turn(side, endpoint.turn_index)) {
    if (clock_->absorbs_lateness() && are_timers_idle()) endpoint.step->buffered_outputs.emplace();
    return worker_.run_background_step(*this, side, *sessions_, std::move(input));
  }
  sessions_->run_step(side, input, [this, side](tls::StepOutput output) { apply_output(side, std::move(output)); });
}

// True if every byte that either side has sent is covered by an ACK that arrives, and no more are about to be sent.
bool EmulatedConnection::are_timers_idle() const {
  PerDirection<std::uint32_t> sent_end;
  PerDirection<std::uint32_t> acknowledged_end;
  for (const TracedPacket& packet : sample_.trace.packets) {
    if (packet.payload_bytes > 0) {
      sent_end[packet.direction] = std::max(sent_end[packet.direction], packet.seq + packet.payload_bytes);
    }
    std::uint32_t& acknowledged = acknowledged_end[get_direction_from(get_receiver(packet.direction))];
    if (packet.fate == Fate::delivered) acknowledged = std::max(acknowledged, packet.ack);
  }
  const auto is_idle = [&](Side side) {
    return acknowledged_end[get_direction_from(side)] >= sent_end[get_direction_from(side)] &&
           sockets_->is_open(side) && !sockets_->has_unsent_bytes(side);
  };
  return !events_.has_pending_write() && is_idle(Side::client) && is_idle(Side::server) &&
         !(endpoints_[Side::client].step && endpoints_[Side::server].step);
}

// On a shared core the background thread falls behind its CPU time, and its writes would follow ACKs that they should
// precede. So if no timer is running, the connection pauses until the step has ended, and then replays its outputs.
void EmulatedConnection::handle_background_output(Side side, tls::StepOutput output) {
  RunningStep& step = *endpoints_[side].step;
  if (!step.buffered_outputs) return apply_output(side, std::move(output));
  const bool is_last = std::holds_alternative<tls::Progress>(output.value);
  step.buffered_outputs->push_back(std::move(output));
  if (!is_last) return;
  std::vector<tls::StepOutput> outputs = *std::exchange(step.buffered_outputs, std::nullopt);
  const auto first_write = std::ranges::find_if(
      outputs, [](const tls::StepOutput& buffered) { return std::holds_alternative<ByteBuffer>(buffered.value); });
  if (first_write != outputs.end()) {
    const Duration time = sample_.trace.steps[step.index].start + first_write->cpu;
    const Duration pause = clock_->measure_lateness(time);
    // A pause changes which ACKs are delayed, and only Nagle's algorithm waits for those.
    if (has_write_deadlines() && !cell_.tcp.nodelay) disturbance_.record_write(pause, true);
    if (side == Side::client && cell_.handshake.response_bytes > 0 &&
        pause > scale_duration(cell_.tcp.rto_min, max_pause_before_response)) {
      mark_disturbed(DisturbanceReason::late_write);
    }
    clock_->shift_schedule(time, clock_->read_real_time());
  }
  for (tls::StepOutput& buffered : outputs) apply_output(side, std::move(buffered));
}

// Each write gets its own time, because OpenSSL writes a large Certificate before it signs. Under a CPU model or in
// a replay, the writes happen later in real time too, while the kernel still acknowledges at once.
void EmulatedConnection::apply_output(Side side, tls::StepOutput output) {
  if (const auto* progress = std::get_if<tls::Progress>(&output.value)) return end_step(side, output.cpu, *progress);
  EndpointState& endpoint = endpoints_[side];
  RunningStep& step = *endpoint.step;
  const Duration time = clock_->read_event_time(sample_.trace.steps[step.index].start +
                                                endpoint.processor_clock.record_output(output.cpu));
  if (auto* bytes = std::get_if<ByteBuffer>(&output.value)) {
    step.has_written = true;
    if (!clock_->should_queue_write(workload_.is_replayed || endpoint.processor_clock.may_be_slower())) {
      return write_to_socket(side, time, step.index, *bytes);
    }
    events_.push_event({ConnectionEvent::Kind::write, side, time, step.index, std::move(*bytes)});
  } else {
    get_milestone_time(sample_, std::get<Milestone>(output.value)) = time;
  }
}

void EmulatedConnection::end_step(Side side, Duration cpu_time, tls::Progress progress) {
  EndpointState& endpoint = endpoints_[side];
  const RunningStep step = *std::exchange(endpoint.step, std::nullopt);
  const Duration modelled_time = endpoint.processor_clock.end_step(cpu_time, progress);
  const Duration time = clock_->read_event_time(sample_.trace.steps[step.index].start + modelled_time);
  sample_.trace.steps[step.index].end = endpoint.last_step_end = time;
  sample_.cpu[side] += modelled_time;
  endpoint.progress = progress;
  if (step.has_written && progress != tls::Progress::has_more_to_write) ++endpoint.turn_index;

  if (progress == tls::Progress::failed)
    return record_failure(time, format_failure(side, sessions_->get_failure(side)));
  if (endpoint.unhandled_packet_index || progress == tls::Progress::has_more_to_write) {
    schedule_wake(side, std::max(time, clock_->get_endpoint_time(side)));
  }
}

}  // namespace pqshake::tcp
