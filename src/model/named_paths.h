#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/settings.h"

namespace pqshake {

/// Shorthand for a few path settings. The figures are round and typical, not measurements. A stored mix names its
/// members, so changing a figure changes stored cells.
struct NamedPath {
  std::string_view name;
  std::string_view description;
  PathSpec path;
};

[[nodiscard]] std::span<const NamedPath> get_all_named_paths();

/// Throws `InputError` if there is none of that name.
[[nodiscard]] const NamedPath& get_named_path(std::string_view name);

/// The name that stands for exactly this path. Empty if none does.
[[nodiscard]] std::string_view get_path_name(const PathSpec& path);

/// Gives `cell` the path that `text` names: `lte`, or a mix such as `lte:40%+wifi:60%`. Throws `InputError`.
void assign_path(Cell& cell, std::string_view text);

/// The cell's mix, or the name of its path, even if other settings override parts of it. Empty if it has neither.
[[nodiscard]] std::string format_path_name(const Cell& cell);

/// The path settings in which `cell` differs from what `format_path_name` names, or from the defaults.
[[nodiscard]] std::vector<SettingText> list_path_overrides(const Cell& cell);

}  // namespace pqshake
