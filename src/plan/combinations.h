#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/cell.h"

// Implications and conflicts between settings.

namespace pqshake::plan {

/// Sets implied values, and gives equivalent cells one canonical form.
void normalize_cell(Cell& cell);

struct SettingConflict {
  std::string_view key;  // The setting whose origin the error names.
  std::string message;
};

[[nodiscard]] std::optional<SettingConflict> find_conflict(const Cell& cell);

}  // namespace pqshake::plan
