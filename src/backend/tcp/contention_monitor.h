#pragma once

#include "base/units.h"

namespace pqshake::tcp {

/// Detects whether other programs compete for the calling thread's core. The scheduler wakes a thread promptly only
/// while it uses less than its fair share, so a worker on such a core must do less.
class ContentionMonitor {
 public:
  /// Spins for a few scheduler slices, so that the answer is known before the first connection starts.
  void probe_core();
  /// Cheap enough to call for each connection.
  void update_state(Instant time);

  [[nodiscard]] bool is_contended() const { return is_contended_; }

 private:
  struct SchedulerTimes {
    Duration running{};
    Duration waiting{};
  };

  [[nodiscard]] static SchedulerTimes read_scheduler_times();
  void evaluate_interval(Instant time);

  SchedulerTimes previous_;
  Instant next_update_{};
  int contrary_interval_count_ = 0;
  bool is_contended_ = false;
};

}  // namespace pqshake::tcp
