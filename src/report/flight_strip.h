#pragma once

#include <span>
#include <string>
#include <vector>

#include "capture/connection.h"
#include "report/rich_text.h"

namespace pqshake::report {

/// A flight drawn as a row of boxes: one for each segment, filled with what it carries.
struct FlightStrip {
  std::string label;
  const capture::Flight* flight;
  int initial_window;
};

/// All boxes have the same width, so that the flights are comparable. Labels are padded to `label_width`.
[[nodiscard]] std::vector<RichText> draw_flight_strips(std::span<const FlightStrip> strips, std::size_t label_width);

[[nodiscard]] RichText draw_strip_legend();

}  // namespace pqshake::report
