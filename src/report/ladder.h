#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/ladder.h"
#include "report/rich_text.h"

namespace pqshake::report {

struct LadderOptions {
  std::size_t width = 100;
  bool shows_every_packet = false;  // Otherwise runs of packets are merged, and a long diagram is abridged.
};

/// `full` if it fits in `width` columns, or else `abbreviated`, truncated if necessary.
[[nodiscard]] std::string fit_label(const std::string& full, const std::string& abbreviated, std::size_t width);

/// The client is on the left, the server on the right, and time runs down. `end_event` labels the end of `legs`.
[[nodiscard]] std::vector<RichText> draw_ladder(std::span<const analysis::Arrow> arrows,
                                                std::span<const analysis::Leg> legs, std::string_view end_event,
                                                const LadderOptions& options);

}  // namespace pqshake::report
