#pragma once

#include <algorithm>

#include "link/stage.h"

namespace pqshake::link {

/// Delays the share `reorder` of the datagrams, so that those close behind overtake them. The delay is a quarter of
/// `rtt`, at least 1 ms, plus the datagram's serialization time.
class ReorderStage {
 public:
  explicit ReorderStage(const StageConfig& config)
      : key_{config.key.derive_key("reorder")},
        probability_{config.path.reorder.value},
        delay_{std::max<Duration>(config.path.rtt / 4, std::chrono::milliseconds{1})} {}

  void process_datagram(Transit& transit) const {
    if (key_.derive_key(transit.draw_index).draw_uniform() < probability_)
      transit.result.arrival_time += delay_ + transit.result.serialization_time;
  }

 private:
  RandomKey key_;
  double probability_;
  Duration delay_;
};

}  // namespace pqshake::link
