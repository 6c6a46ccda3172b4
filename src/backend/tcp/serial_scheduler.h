#pragma once

#include <optional>

#include "backend/tcp/cpu_budget.h"
#include "backend/tcp/scheduler.h"
#include "backend/tcp/warmup_workload.h"
#include "base/clock.h"

namespace pqshake::tcp {

/// Serial mode, for a worker that is limited to one connection at a time. Each runs on a `WallClock`.
class SerialScheduler final : public Scheduler {
 public:
  explicit SerialScheduler(CpuBudget budget) : budget_{budget} {}

  void prepare_thread() override { last_cpu_time_ = get_thread_cpu_time(); }
  [[nodiscard]] std::unique_ptr<ConnectionClock> make_clock() const override;

  [[nodiscard]] Instant get_next_start_time(WorkerLoad /*load*/) const override { return next_start_time_; }
  void record_start(const Workload& workload, Duration cost, WorkerLoad load) override;
  void record_finish(Instant /*start_time*/, Duration /*work_time*/, bool /*is_disturbed*/) override {}

  [[nodiscard]] Duration run_action(std::function_ref<void()> action, Instant due_time, bool is_warmup) override;

  [[nodiscard]] bool may_warm_up(const Workload& /*workload*/) const override { return true; }
  [[nodiscard]] Duration estimate_warmup_time(const Workload& workload) const override {
    return workload.handshake.cost + 2 * workload.kernel_cost;  // The warm-up is never replayed.
  }
  [[nodiscard]] const Workload* start_warmup(const Workload& workload) override;
  /// Does not sleep: on a virtual machine even a short sleep yields the core, and its caches.
  [[nodiscard]] Instant get_wake_time_after_warmup(Instant /*due_time*/) const override { return get_monotonic_time(); }
  [[nodiscard]] Duration get_spin_time() const override;

 private:
  CpuBudget budget_;
  Instant next_start_time_{};
  Duration last_cpu_time_{};
  Instant last_action_end_{};
  std::optional<WarmupWorkload> warmup_;
};

}  // namespace pqshake::tcp
