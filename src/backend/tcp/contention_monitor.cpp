#include "backend/tcp/contention_monitor.h"

#include <fstream>
#include <utility>

#include "base/clock.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

// Three ticks at HZ=250, so that a competing thread gets the core at least once.
constexpr Duration probe_duration = 12ms;
// Spans many scheduler slices, and makes the cost of reading /proc negligible.
constexpr Duration update_interval = 50ms;
// Run-queue wait time divided by run time. Beside the busy loop of bench/engine/busy_host.py it is 1 at the full start
// rate, and 0.1 to 0.3 at the reduced one. pqshake's own writer thread causes under 0.2.
constexpr double min_contended_ratio = 0.5;
constexpr double max_uncontended_ratio = 0.05;
// Consecutive intervals that change the state. Leaving too early disturbs samples; staying only costs time.
constexpr int intervals_to_enter = 2;
constexpr int intervals_to_leave = 6;

}  // namespace

// Documentation/scheduler/sched-stats.rst. A kernel without the file gives zeros, and so no contention.
ContentionMonitor::SchedulerTimes ContentionMonitor::read_scheduler_times() {
  std::int64_t running_ns = 0;
  std::int64_t waiting_ns = 0;
  std::ifstream{"/proc/thread-self/schedstat"} >> running_ns >> waiting_ns;
  return {Duration{running_ns}, Duration{waiting_ns}};
}

void ContentionMonitor::probe_core() {
  previous_ = read_scheduler_times();
  for (int i = 0; i < intervals_to_enter; ++i) {
    for (const Instant end = get_monotonic_time() + probe_duration; get_monotonic_time() < end;) {
    }
    evaluate_interval(get_monotonic_time());
    if (contrary_interval_count_ == 0) break;
  }
}

void ContentionMonitor::update_state(Instant time) {
  if (time >= next_update_) evaluate_interval(time);
}

void ContentionMonitor::evaluate_interval(Instant time) {
  next_update_ = time + update_interval;
  const SchedulerTimes current = read_scheduler_times();
  const SchedulerTimes before = std::exchange(previous_, current);
  const Duration running = current.running - before.running;
  const Duration waiting = current.waiting - before.waiting;
  const bool is_contrary = is_contended_ ? waiting < scale_duration(running, max_uncontended_ratio)
                                         : waiting > scale_duration(running, min_contended_ratio);
  contrary_interval_count_ = is_contrary ? contrary_interval_count_ + 1 : 0;
  if (contrary_interval_count_ < (is_contended_ ? intervals_to_leave : intervals_to_enter)) return;
  is_contended_ = !is_contended_;
  contrary_interval_count_ = 0;
}

}  // namespace pqshake::tcp
