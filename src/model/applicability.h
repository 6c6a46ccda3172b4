#pragma once

#include <span>
#include <string_view>

#include "model/settings.h"

// Which settings have an effect in which cells.

namespace pqshake {

/// A setting that has no effect without another. A plan clears it in the cells where it has none, so that an axis may
/// pass through them, and refuses it if it has none in any cell.
struct SettingDependency {
  std::string_view key;
  bool (*is_satisfied)(const Cell&);
  std::string_view requirement;  // Completes "KEY has no effect without ".
};

/// In the order in which to clear them.
[[nodiscard]] std::span<const SettingDependency> list_dependencies();

/// Whether `setting` can have an effect in `cell`. A shorthand can if one of its directions can.
[[nodiscard]] bool is_applicable(const Setting& setting, const Cell& cell);

}  // namespace pqshake
