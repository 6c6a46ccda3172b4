#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "base/units.h"

namespace pqshake::tcp {

/// Keeps one worker within its share of a cgroup's CPU quota. Past the quota, Linux stops every thread until the next
/// period, which disturbs all connections in flight.
class CpuBudget {
 public:
  /// `quota` is the process's, in cores.
  CpuBudget(std::optional<double> quota, unsigned worker_count)
      : share_{quota ? *quota * target_utilization / worker_count : 1}, worker_count_{worker_count} {}

  [[nodiscard]] bool is_limited() const { return share_ < 1; }

  /// Time that the worker has spent on a connection.
  void add_work(Duration work) { work_ += work; }

  /// Compares that work with the process's CPU clock, which also counts waking, storing samples and warming up.
  void update_overhead(Duration process_cpu_time) {
    if (work_ < averaging_work) return;
    if (const auto previous = std::exchange(last_process_cpu_time_, process_cpu_time)) {
      const double ratio = to_seconds(process_cpu_time - *previous) / worker_count_ / to_seconds(work_);
      overhead_ += (std::clamp(ratio, 1.0, max_overhead) - overhead_) / 2;
    }
    work_ = {};
  }

  /// The time between starts at which samples that each take `cost` use the worker's share.
  [[nodiscard]] Duration compute_start_interval(Duration cost) const {
    return is_limited() ? scale_duration(cost, overhead_ / share_) : Duration{};
  }

 private:
  // bench/engine/quota.py: the margin covers the variation from one period of 100 ms to the next.
  static constexpr double target_utilization = 0.88;
  // Enough samples to average out the wake-ups, and several updates in each period.
  static constexpr Duration averaging_work = std::chrono::milliseconds{20};
  // Bounds the effect of one-off work, such as generating keys.
  static constexpr double max_overhead = 3;
  // Errs high until the first measurement, so that the first period is not throttled.
  static constexpr double initial_overhead = 1.3;

  double share_;
  unsigned worker_count_;
  double overhead_ = initial_overhead;
  Duration work_{};
  std::optional<Duration> last_process_cpu_time_;
};

}  // namespace pqshake::tcp
