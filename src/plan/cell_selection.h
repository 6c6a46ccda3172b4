#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "model/settings.h"
#include "plan/plan.h"

namespace pqshake::plan {

/// Whether the setting `key` can select cells: all can except the sampling settings.
[[nodiscard]] inline bool is_cell_selector(std::string_view key) { return std::ranges::count(sampling_keys, key) == 0; }

/// The indices of the cells that have one of the listed values for each of `selectors`. Throws `InputError` if there
/// are none.
[[nodiscard]] std::vector<std::uint32_t> select_cells(std::span<const Cell> cells, const SettingTexts& selectors);

}  // namespace pqshake::plan
