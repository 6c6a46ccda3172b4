#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/cell.h"

namespace pqshake {

struct Experiment {
  std::string name;
  std::vector<std::uint32_t> cells;  // A cell that several share is run once, under the name of the first.
  bool operator==(const Experiment&) const = default;
};

struct Plan {
  std::string title;
  std::string text;         // Of the plan file, if there was one.
  std::vector<Cell> cells;  // Distinct and checked. The group varies fastest.
  std::vector<Experiment> experiments;
  std::optional<std::uint64_t> drawn_seed;  // Set if some cell was given no seed.
};

}  // namespace pqshake
