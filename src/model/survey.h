#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace pqshake {

/// A measurement that a plan can request besides its samples. A results file stores it as a JSON text.
enum class Survey : std::uint8_t { anatomy, thresholds, drops };
inline constexpr std::array all_surveys{Survey::anatomy, Survey::thresholds, Survey::drops};

/// The survey's key in a plan file, and its name in a results file.
[[nodiscard]] constexpr std::string_view get_key(Survey survey) {
  return std::array{"anatomy", "thresholds", "drops"}.at(std::to_underlying(survey));
}

}  // namespace pqshake
