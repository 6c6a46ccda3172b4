#pragma once

#include "backend/tcp/contention_monitor.h"
#include "backend/tcp/cpu_budget.h"
#include "backend/tcp/scheduler.h"
#include "os/priority.h"

namespace pqshake::tcp {

/// Overlaps as many connections as the core can serve on time, each on a `LogicalClock`.
class ConcurrentScheduler final : public Scheduler {
 public:
  /// Without `should_probe_contention`, the first connections start at once and assume an idle core.
  ConcurrentScheduler(CpuBudget budget, bool should_probe_contention)
      : budget_{budget}, should_probe_contention_{should_probe_contention} {}

  void prepare_thread() override;
  [[nodiscard]] std::unique_ptr<ConnectionClock> make_clock() const override;

  [[nodiscard]] Instant get_next_start_time(WorkerLoad load) const override;
  void record_start(const Workload& workload, Duration cost, WorkerLoad load) override;
  void record_finish(Instant start_time, Duration work_time, bool is_disturbed) override;

  [[nodiscard]] Duration run_action(std::function_ref<void()> action, Instant due_time, bool is_warmup) override;

  [[nodiscard]] bool may_warm_up(const Workload& workload) const override {
    return !workload.is_replayed && !is_cpu_scarce();
  }
  [[nodiscard]] Duration estimate_warmup_time(const Workload& workload) const override {
    return workload.handshake.cost;
  }
  [[nodiscard]] const Workload* start_warmup(const Workload& workload) override;
  [[nodiscard]] Instant get_wake_time_after_warmup(Instant due_time) const override { return due_time; }
  [[nodiscard]] Duration get_spin_time() const override;

 private:
  /// Whether spinning and warming up would use CPU time that the samples need.
  [[nodiscard]] bool is_cpu_scarce() const { return budget_.is_limited() || contention_.is_contended(); }
  [[nodiscard]] Duration compute_min_start_interval(const Workload& workload, Duration cost) const;

  CpuBudget budget_;
  bool should_probe_contention_;
  ContentionMonitor contention_;
  os::ThreadPriority priority_;
  Pacer pacer_;
};

}  // namespace pqshake::tcp
