#include "backend/tcp/concurrent_scheduler.h"

#include <algorithm>

#include "backend/tcp/logical_clock.h"
#include "base/clock.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

// Minimum start intervals as multiples of a sample's cost, from bench/engine/busy_host.py. A worker that shares its
// core stays well below its fair half. A bulk transfer's congestion control reads real time, so few may overlap.
constexpr double contended_spacing = 3;
constexpr double bulk_spacing = 1.7;
constexpr std::int64_t min_bulk_bytes = 150'000;
// bench/engine/replay.py: leaves time to store the samples, which is a noticeable part of a replayed one's cost.
constexpr double replay_spacing = 1.12;

// Covers the usual wake-up latency. The logical clock absorbs a longer one.
constexpr Duration concurrent_spin_time = 100us;

}  // namespace

void ConcurrentScheduler::prepare_thread() {
  if (should_probe_contention_) contention_.probe_core();
}

std::unique_ptr<ConnectionClock> ConcurrentScheduler::make_clock() const {
  return std::make_unique<LogicalClock>(get_monotonic_time);
}

Instant ConcurrentScheduler::get_next_start_time(WorkerLoad load) const {
  return pacer_.should_pause(load) ? Instant::max() : pacer_.get_next_start_time();
}

Duration ConcurrentScheduler::compute_min_start_interval(const Workload& workload, Duration cost) const {
  const double spacing = (contention_.is_contended() ? contended_spacing : 1) *
                         (workload.handshake.byte_count > min_bulk_bytes ? bulk_spacing
                          : workload.is_replayed                         ? replay_spacing
                                                                         : 1);
  return std::max(budget_.compute_start_interval(cost), scale_duration(cost, spacing));
}

void ConcurrentScheduler::record_start(const Workload& workload, Duration cost, WorkerLoad load) {
  if (budget_.is_limited()) budget_.update_overhead(read_clock(CLOCK_PROCESS_CPUTIME_ID));
  contention_.update_state(get_monotonic_time());
  // The worker then uses a third of the core at most, so a higher priority takes no CPU time from other programs.
  priority_.set_raised(contention_.is_contended());
  pacer_.record_start(get_monotonic_time(), cost, load, compute_min_start_interval(workload, cost));
}

void ConcurrentScheduler::record_finish(Instant start_time, Duration work_time, bool is_disturbed) {
  budget_.add_work(work_time);
  pacer_.record_finish(start_time, is_disturbed);
}

// No stall reaches a trace on the logical clock.
Duration ConcurrentScheduler::run_action(std::function_ref<void()> action, Instant /*due_time*/, bool /*is_warmup*/) {
  action();
  return {};
}

// The logical clock counts little besides TLS, so a handshake in memory is enough.
const Workload* ConcurrentScheduler::start_warmup(const Workload& workload) {
  workload.handshake.pairing.measure_turns();
  return nullptr;
}

Duration ConcurrentScheduler::get_spin_time() const { return is_cpu_scarce() ? Duration{} : concurrent_spin_time; }

}  // namespace pqshake::tcp
