#include "backend/tcp/emulated_connection.h"

#include <algorithm>
#include <utility>

#include "model/sample_draws.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

// A lossless handshake has about this many.
constexpr std::size_t reserved_packet_count = 16;
// HyStart waits for a window of 16 segments, and its exit affects only the rounds after that.
constexpr std::int64_t min_hystart_segments = 16;
// A turn of a costlier handshake exceeds TCP's 40 ms interactive threshold however late it starts. A timer that fires
// during it is still detected as spurious.
constexpr Duration max_cost_with_write_deadlines = 30ms;

tls::ProcessorClock make_processor_clock(const Workload& workload, Side side) {
  return {workload.cell.cpu[side], workload.handshake.turns[side]};
}

}  // namespace

EmulatedConnection::EmulatedConnection(WorkerContext& worker, const Workload& workload, Assignment assignment,
                                       std::unique_ptr<SocketPair> sockets, std::unique_ptr<SessionPair> sessions,
                                       std::unique_ptr<ConnectionClock> clock, bool should_capture)
    : worker_{worker},
      workload_{workload},
      cell_{workload.cell},
      path_spec_{get_sample_path(cell_, workload.key, assignment.index)},
      sockets_{std::move(sockets)},
      sessions_{std::move(sessions)},
      clock_{std::move(clock)},
      endpoints_{{EndpointState{make_processor_clock(workload, Side::client)},
                  EndpointState{make_processor_clock(workload, Side::server)}}},
      path_{path_spec_, workload.key.derive_key(assignment.index)},
      disturbance_{workload.estimate_worker_time()},
      events_{*clock_},
      should_capture_{should_capture},
      may_rerun_{assignment.may_run_again()},
      sample_{assignment.cell, assignment.batch, assignment.index, assignment.attempt} {
  clock_->reset_origin();  // Setting the connection up is not timed.
  sample_.trace.packets.reserve(reserved_packet_count);
  if (clock_->absorbs_lateness() && cell_.tcp.cc == "cubic" &&
      workload.handshake.byte_count > min_hystart_segments * get_min_mtu(cell_.tcp.ip)) {
    for (EndpointState& endpoint : endpoints_.values) endpoint.slow_start_check.emplace();
  }
}

void EmulatedConnection::send_syn() {
  call_kernel({Side::client, Trigger::connect, 0}, {}, [&] { sockets_->connect_client(); });
  if (const auto error = sockets_->get_failure(Side::client)) record_failure({}, "client: " + *error);
}

bool EmulatedConnection::has_event_before_timeout() const {
  return events_.peek_event() && events_.peek_event()->time <= get_deadline(sample_, cell_);
}

bool EmulatedConnection::has_running_step() const {
  return endpoints_[Side::client].step || endpoints_[Side::server].step;
}

bool EmulatedConnection::has_write_deadlines() const {
  return clock_->absorbs_lateness() && workload_.handshake.cost < max_cost_with_write_deadlines;
}

Instant EmulatedConnection::get_due_time() const {
  if (has_event_before_timeout() && !failure_) return events_.peek_event()->due_time;
  return has_running_step() ? Instant::max() : clock_->get_due_time(get_deadline(sample_, cell_));
}

void EmulatedConnection::handle_next_event() {
  if (deferred_step_) return run_deferred_step();
  if (!has_event_before_timeout()) {
    has_timed_out_ = true;
    return;
  }
  const ConnectionEvent event = events_.pop_event();
  switch (event.kind) {
    case ConnectionEvent::Kind::deliver:
      deliver_packet(event);
      break;
    case ConnectionEvent::Kind::write:
      write_to_socket(event.side, clock_->read_event_time(event.time), event.index, event.bytes);
      break;
    case ConnectionEvent::Kind::wake:
      wake_endpoint(event.side, clock_->read_event_time(event.time));
      break;
  }
  if (!deferred_step_) events_.complete_event();
}

void EmulatedConnection::record_failure(Duration time, std::string reason) {
  if (!failure_) failure_ = {time, std::move(reason)};
}

bool EmulatedConnection::is_finished() const {
  if (has_running_step()) return false;
  const auto is_done = [&](Side side) { return endpoints_[side].progress == tls::Progress::done; };
  return failure_ || has_timed_out_ || is_superseded() || (is_done(Side::client) && is_done(Side::server));
}

Sample EmulatedConnection::take_sample() {
  const Duration elapsed = std::max(clock_->get_endpoint_time(Side::client), clock_->get_endpoint_time(Side::server));
  disturbance_.check_pacing(elapsed);
  if (sample_.client_done) {
    if (auto mismatch = sessions_->describe_mismatch()) {
      record_failure(*sample_.client_done, std::move(*mismatch));
    }
  }
  if (is_superseded() && !has_timed_out_ && !get_milestone_time(sample_, cell_.until)) {
    record_failure(elapsed, "given up: the host held it up");
  }
  classify_sample(sample_, cell_, failure_);

  sessions_->fill_sample(sample_);
  sample_.disturbed = is_disturbed();
  sample_.superseded = is_superseded();
  if (is_disturbed()) {
    sample_.disturbance = get_name(disturbance_.get_reason().value_or(DisturbanceReason::missed_packet));
  }
  sample_.lag = clock_->compute_sample_lag(disturbance_.get_max_delivery_lateness() - path_spec_.rtt / 2,
                                           disturbance_.get_total_stall_time());
  sockets_->close_sockets();
  return std::move(sample_);
}

}  // namespace pqshake::tcp
