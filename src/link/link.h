#pragma once

#include <cstdint>
#include <tuple>
#include <utility>

#include "link/bottleneck_stage.h"
#include "link/delay_stage.h"
#include "link/draw_index_stage.h"
#include "link/loss_stage.h"
#include "link/low_mtu_stage.h"
#include "link/middlebox_stage.h"
#include "link/mss_clamp_stage.h"
#include "link/recorded_link_stage.h"
#include "link/reorder_stage.h"
#include "link/stage.h"
#include "link/timed_loss_stage.h"

namespace pqshake::link {

/// Passes each IP datagram through `Stages` in order, until one of them drops it.
template <Stage... Stages>
class StagePipeline {
 public:
  StagePipeline(const PathSpec& path, Direction direction, RandomKey key)
      : stages_{Stages{StageConfig{path, direction, key.derive_key(std::to_underlying(direction)),
                                   key.derive_key("trace").draw_uniform()}}...} {}

  /// May rewrite `datagram`. `send_time` must not decrease from one call to the next.
  [[nodiscard]] LinkResult send_datagram(Duration send_time, ByteSpan datagram) {
    Transit transit{.datagram = datagram, .index = datagram_count_++, .send_time = send_time};
    const auto apply_stage = [&](auto& stage) {
      if (transit.result.fate == Fate::delivered) stage.process_datagram(transit);
    };
    std::apply([&](Stages&... stages) { (apply_stage(stages), ...); }, stages_);
    return std::move(transit.result);
  }

 private:
  std::tuple<Stages...> stages_;
  std::uint32_t datagram_count_ = 0;
};

/// One direction of one connection's path.
///
/// Loss per packet comes before the bottleneck, so that, as in netem, a lost datagram takes none of its time. A timed
/// burst comes after it, so that it hits only what is transmitted meanwhile. The order is part of what a seed means:
/// changing it changes the results of stored runs.
using Link = StagePipeline<DrawIndexStage, LossStage, BottleneckStage, RecordedLinkStage, TimedLossStage, DelayStage,
                           ReorderStage, LowMtuStage, MiddleboxStage, MssClampStage>;

}  // namespace pqshake::link
