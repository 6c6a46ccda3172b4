#pragma once

#include <cstdint>
#include <optional>

#include "link/stage.h"

namespace pqshake::link {

/// Drops datagrams at random. The draws depend only on the key and on `draw_index`, so a seed can be replayed.
///
/// With `burst` the model is a two-state Gilbert chain that loses everything in its bad state and starts in its steady
/// state. With `burst_duration`, `TimedLossStage` drops them instead.
class LossStage {
 public:
  explicit LossStage(const StageConfig& config)
      : key_{config.key.derive_key("loss")},
        probability_{config.path.burst_duration ? 0 : config.path.loss[config.direction].value},
        probability_after_loss_{probability_},
        probability_after_delivery_{probability_} {
    const PathSpec& path = config.path;
    if (path.lose && path.lose->direction == config.direction) forced_loss_index_ = path.lose->index;
    if (!path.burst || probability_ >= 1) return;
    probability_after_loss_ = 1 - 1 / *path.burst;
    probability_after_delivery_ = probability_ / (1 - probability_) / *path.burst;
  }

  void process_datagram(Transit& transit) {
    const bool is_lost = key_.derive_key(transit.draw_index).draw_uniform() < probability_;
    probability_ = is_lost ? probability_after_loss_ : probability_after_delivery_;
    if (is_lost || transit.index == forced_loss_index_) transit.drop_datagram(Fate::lost);
  }

 private:
  RandomKey key_;
  double probability_;
  double probability_after_loss_;
  double probability_after_delivery_;
  std::optional<std::uint32_t> forced_loss_index_;
};

}  // namespace pqshake::link
