#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

#include "base/units.h"

namespace pqshake::tcp {

struct WorkerLoad {
  std::size_t connection_count = 0;
  std::size_t deferred_step_count = 0;
};

/// Spaces one worker's connection starts by their cost. Starting whenever the worker is idle would overload it, since
/// most of a handshake's work comes one or two round trips later.
///
/// The constants trade the sample rate against the share of reruns. bench/engine/rate.py prints both.
class Pacer {
 public:
  /// The time between starts for samples that each take `cost` of the worker's time.
  [[nodiscard]] static Duration compute_start_interval(Duration cost) {
    return scale_duration(cost, std::clamp(base_spacing + to_ms(cost) / cost_ms_per_spacing, min_spacing, max_spacing));
  }

  [[nodiscard]] Instant get_next_start_time() const {
    return next_start_time_ - next_start_time_.time_since_epoch() % burst_interval;
  }

  /// Whether to start nothing until fewer steps are deferred.
  [[nodiscard]] bool should_pause(WorkerLoad load) const { return has_step_backlog(load) && !has_slow_feedback(load); }

  void record_start(Instant time, Duration cost, WorkerLoad load, Duration min_interval = {}) {
    last_start_time_ = time;
    last_cost_ = cost;
    const double load_factor = !has_slow_feedback(load) ? 1
                               : has_step_backlog(load) ? slow_feedback_backlog_factor
                                                        : slow_feedback_factor;
    next_start_time_ = std::max(next_start_time_, time - max_catch_up_time) +
                       scale_duration(std::max(compute_start_interval(cost), min_interval), backoff_ * load_factor);
  }

  /// Backs off while samples keep being disturbed, and recovers when they no longer are.
  void record_finish(Instant start_time, bool is_disturbed) {
    // Such a sample ran at a rate that has been reduced since. On a long path thousands more will report the same.
    if (start_time < last_backoff_time_) return;
    disturbed_count_ += is_disturbed ? 1 : 0;
    const bool is_overloaded = disturbed_count_ > max_disturbed_per_window;
    if (++finished_count_ < window_sample_count && !is_overloaded) return;
    if (is_overloaded) last_backoff_time_ = last_start_time_;
    backoff_ = std::clamp(backoff_ * (is_overloaded ? backoff_increase : backoff_decrease), 1.0, max_backoff);
    finished_count_ = disturbed_count_ = 0;
  }

 private:
  // The start interval as a multiple of the cost. A queue of costly steps is soon long enough to disturb samples, so
  // the multiple rises with the cost: from 99% utilization up to 1.5 ms per sample, to 80% from 5 ms on.
  static constexpr double min_spacing = 1.01;
  static constexpr double max_spacing = 1.25;
  static constexpr double base_spacing = 0.9;
  static constexpr double cost_ms_per_spacing = 14;

  // Starts are grouped into bursts. Equal steps then run consecutively and find their code in the caches.
  static constexpr Duration burst_interval = std::chrono::milliseconds{4};
  // Bounds the burst of overdue starts that follows a pause.
  static constexpr Duration max_catch_up_time = std::chrono::milliseconds{3};
  // One burst defers several steps at once. More than both limits means that the worker is falling behind. The second
  // counts each step with its sample's cost, and matters for cheap samples, of which a burst has many.
  static constexpr std::size_t max_deferred_step_count = 16;
  static constexpr Duration max_deferred_work = std::chrono::milliseconds{12};

  // With more work in flight the path is long: a pause would shorten the backlog about a second too late, and then idle
  // the core for as long. Instead, 5% of the core stays in reserve, and a backlog only lowers the rate by a third.
  // bench/commands/scale.py has such a run, at an RTT of 600 ms.
  static constexpr Duration slow_feedback_work = std::chrono::milliseconds{400};
  static constexpr double slow_feedback_factor = 1.05;
  static constexpr double slow_feedback_backlog_factor = 1.5;

  // Backs off when over 5% of the samples are disturbed. Three clean windows undo one increase.
  static constexpr int window_sample_count = 64;
  static constexpr int max_disturbed_per_window = 3;
  static constexpr double backoff_increase = 1.25;
  static constexpr double backoff_decrease = 0.93;
  // Bounds the run's duration where disturbances have another cause than the worker's own load.
  static constexpr double max_backoff = 8;

  [[nodiscard]] bool has_step_backlog(WorkerLoad load) const {
    return load.deferred_step_count > max_deferred_step_count &&
           last_cost_ * load.deferred_step_count > max_deferred_work;
  }
  [[nodiscard]] bool has_slow_feedback(WorkerLoad load) const {
    return last_cost_ * load.connection_count > slow_feedback_work;
  }

  Duration last_cost_{};
  Instant next_start_time_{};
  Instant last_start_time_{};
  Instant last_backoff_time_{};
  double backoff_ = 1;
  int finished_count_ = 0;
  int disturbed_count_ = 0;
};

}  // namespace pqshake::tcp
