#pragma once

#include <algorithm>
#include <cstddef>

#include "base/clock.h"
#include "model/cell.h"

namespace pqshake::quic {

/// The processor time of one side's steps under its `CpuModel`. With a profile it reads no clock: each TLS turn takes
/// the profile's time in the step that completes it, and all other work takes none.
class StepClock {
 public:
  explicit StepClock(const CpuModel& model) : model_{&model} {}

  void start_step() {
    step_time_ = {};
    if (model_->turns.empty()) start_cpu_time_ = get_thread_cpu_time();
  }

  /// The time since `start_step`. The side has now completed `turn_count` TLS turns in all.
  [[nodiscard]] Duration read_step_time(std::size_t turn_count) {
    if (model_->turns.empty()) return scale_duration(get_thread_cpu_time() - start_cpu_time_, model_->factor);
    for (; next_turn_index_ < std::min(turn_count, model_->turns.size()); ++next_turn_index_) {
      step_time_ += model_->turns[next_turn_index_].get_total();
    }
    return step_time_;
  }

 private:
  const CpuModel* model_;
  Duration start_cpu_time_{};
  Duration step_time_{};
  std::size_t next_turn_index_ = 0;
};

}  // namespace pqshake::quic
