#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "plan/axes.h"

namespace pqshake::plan {

struct PlanSection {
  std::string name;
  Axes axes;
};

struct PlanFile {
  std::string title;
  std::string text;
  PlanSection top_level;
  std::vector<PlanSection> experiments;
};

/// Checks the file's shape and keys, but not yet its values. Throws `InputError`.
[[nodiscard]] PlanFile read_plan_file(const std::filesystem::path& path);

}  // namespace pqshake::plan
