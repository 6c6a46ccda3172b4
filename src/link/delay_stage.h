#pragma once

#include <algorithm>

#include "link/stage.h"

namespace pqshake::link {

/// Adds half of `rtt`, plus a uniform draw within ±`jitter`. No datagram overtakes an earlier one.
class DelayStage {
 public:
  explicit DelayStage(const StageConfig& config)
      : key_{config.key.derive_key("jitter")}, delay_{config.path.rtt / 2}, jitter_{config.path.jitter} {}

  void process_datagram(Transit& transit) {
    const Duration delay = std::max(
        Duration{}, delay_ + scale_duration(jitter_, 2 * key_.derive_key(transit.draw_index).draw_uniform() - 1));
    last_arrival_time_ = std::max(last_arrival_time_, transit.result.arrival_time + delay);
    transit.result.arrival_time = last_arrival_time_;
  }

 private:
  RandomKey key_;
  Duration delay_;
  Duration jitter_;
  Duration last_arrival_time_{};
};

}  // namespace pqshake::link
