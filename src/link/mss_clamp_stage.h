#pragma once

#include <optional>

#include "link/stage.h"
#include "protocol/build.h"

namespace pqshake::link {

/// Lowers the MSS option of TCP SYNs to `mss_clamp`.
class MssClampStage {
 public:
  explicit MssClampStage(const StageConfig& config) : max_mss_{config.path.mss_clamp} {}

  void process_datagram(Transit& transit) const {
    if (!max_mss_) return;
    const auto segment = protocol::parse_segment(transit.datagram);
    if (segment && segment->has_flag(protocol::flag::syn)) protocol::clamp_mss(transit.datagram, *segment, *max_mss_);
  }

 private:
  std::optional<int> max_mss_;
};

}  // namespace pqshake::link
