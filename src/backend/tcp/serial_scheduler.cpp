#include "backend/tcp/serial_scheduler.h"

#include <algorithm>
#include <utility>

#include "backend/tcp/wall_clock.h"

namespace pqshake::tcp {
namespace {

// Wake-up latency adds to the result here, so this also covers the longer latencies of a virtual machine.
constexpr Duration serial_spin_time = std::chrono::microseconds{500};

}  // namespace

std::unique_ptr<ConnectionClock> SerialScheduler::make_clock() const {
  return std::make_unique<WallClock>(get_monotonic_time);
}

// Serial mode spins and warms up under a CPU quota too, so it pauses for the CPU time that the previous sample used.
void SerialScheduler::record_start(const Workload& /*workload*/, Duration /*cost*/, WorkerLoad /*load*/) {
  if (!budget_.is_limited()) return;
  const Duration cpu_time = get_thread_cpu_time();
  next_start_time_ =
      get_monotonic_time() + budget_.compute_start_interval(cpu_time - std::exchange(last_cpu_time_, cpu_time));
}

// The stall is the real time from the earliest possible start to the end of the action, minus its CPU time.
Duration SerialScheduler::run_action(std::function_ref<void()> action, Instant due_time, bool is_warmup) {
  const Instant earliest_start = std::max(last_action_end_, std::min(get_monotonic_time(), due_time));
  const Duration start_cpu_time = get_thread_cpu_time();
  action();
  const Duration cpu_time = get_thread_cpu_time() - start_cpu_time;
  const Instant end = get_monotonic_time();
  if (!is_warmup) last_action_end_ = end;  // Waiting for a warm-up connection counts as a stall.
  return std::max(Duration{}, end - earliest_start - cpu_time);
}

// The wall clock also counts the kernel and the engine, so only a real connection warms everything that is timed.
const Workload* SerialScheduler::start_warmup(const Workload& workload) { return &warmup_.emplace(workload).workload; }

Duration SerialScheduler::get_spin_time() const { return serial_spin_time; }

}  // namespace pqshake::tcp
