#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/survey.h"
#include "plan/plan.h"

// What a plan file asks `run` to collect besides its samples.

namespace pqshake::plan {

inline constexpr std::string_view recheck_key = "recheck";
inline constexpr std::array extra_keys{get_key(Survey::anatomy), get_key(Survey::thresholds), get_key(Survey::drops),
                                       recheck_key};

/// Flagged batches are always rechecked.
struct RecheckWish {
  std::vector<std::uint32_t> among;  // The cells of the named experiment, or of all. Empty if it names no cells.
  SettingTexts settings;             // These pick from `among`.
  std::optional<std::uint32_t> samples;
};

struct Extras {
  std::array<std::vector<std::uint32_t>, all_surveys.size()> surveyed;
  std::optional<RecheckWish> recheck;

  /// The cells of the experiments that ask for it.
  [[nodiscard]] const std::vector<std::uint32_t>& operator[](Survey survey) const {
    return surveyed.at(static_cast<std::size_t>(survey));
  }
};

/// From the plan's text, which a results file keeps. Throws `InputError`, with the line.
[[nodiscard]] Extras parse_extras(const Plan& plan);

}  // namespace pqshake::plan
