#pragma once

#include <algorithm>

#include "link/random_sequence.h"
#include "link/stage.h"

namespace pqshake::link {

/// With `burst_duration`, drops every datagram that leaves the bottleneck during a burst. Bursts and the gaps between
/// them have exponential durations and depend only on the key, and the process starts in its steady state.
class TimedLossStage {
 public:
  explicit TimedLossStage(const StageConfig& config)
      : random_{config.key.derive_key("burst")},
        share_{config.path.burst_duration ? config.path.loss[config.direction].value : 0},
        mean_burst_duration_{config.path.burst_duration.value_or(Duration{})} {
    if (share_ == 0) return;
    is_in_burst_ = random_.draw_uniform() < share_;
    state_end_time_ = share_ == 1 ? Duration::max() : draw_state_duration();
  }

  void process_datagram(Transit& transit) {
    while (state_end_time_ <= transit.result.arrival_time) {
      is_in_burst_ = !is_in_burst_;
      state_end_time_ += draw_state_duration();
    }
    if (is_in_burst_) transit.drop_datagram(Fate::lost);
  }

 private:
  [[nodiscard]] Duration draw_state_duration() {
    constexpr double max_factor = 1e8;  // Keeps the product from overflowing at a tiny `share_`.
    const double relative_mean = is_in_burst_ ? 1 : (1 - share_) / share_;
    return scale_duration(mean_burst_duration_, std::min(relative_mean * random_.draw_exponential(), max_factor));
  }

  RandomSequence random_;
  double share_;
  Duration mean_burst_duration_;
  bool is_in_burst_ = false;
  Duration state_end_time_ = Duration::max();
};

}  // namespace pqshake::link
