#pragma once

#include <functional>
#include <memory>

#include "backend/tcp/connection_clock.h"
#include "backend/tcp/pacer.h"
#include "backend/tcp/workload.h"

namespace pqshake::tcp {

/// How one worker uses real time: when it starts connections, which clock they get, and what it does while idle.
/// Construct and use it on the worker's thread.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// Called once, before the first connection.
  virtual void prepare_thread() = 0;
  [[nodiscard]] virtual std::unique_ptr<ConnectionClock> make_clock() const = 0;

  /// `Instant::max()` to start nothing at this load.
  [[nodiscard]] virtual Instant get_next_start_time(WorkerLoad load) const = 0;
  /// `cost` is the worker time that the sample is expected to take.
  virtual void record_start(const Workload& workload, Duration cost, WorkerLoad load) = 0;
  virtual void record_finish(Instant start_time, Duration work_time, bool is_disturbed) = 0;

  /// Runs a connection's `action`, which was due at `due_time`. Returns the stall time that reaches its trace.
  [[nodiscard]] virtual Duration run_action(std::function_ref<void()> action, Instant due_time, bool is_warmup) = 0;

  [[nodiscard]] virtual bool may_warm_up(const Workload& workload) const = 0;
  [[nodiscard]] virtual Duration estimate_warmup_time(const Workload& workload) const = 0;
  /// Warms the caches for `workload`, or returns the workload of an untimed connection that will.
  [[nodiscard]] virtual const Workload* start_warmup(const Workload& workload) = 0;
  /// Until when to sleep between the last warm-up and the event at `due_time`.
  [[nodiscard]] virtual Instant get_wake_time_after_warmup(Instant due_time) const = 0;
  /// How long before its end a sleep changes to busy waiting, to cover the wake-up latency.
  [[nodiscard]] virtual Duration get_spin_time() const = 0;
};

}  // namespace pqshake::tcp
