#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The plans and CPU profiles of studies/, identified by file name without `.toml`.

namespace pqshake::plan {

/// The text of the built-in file of that name, unless the name is also that of a real file.
[[nodiscard]] std::optional<std::string_view> find_built_in_text(const std::filesystem::path& name);

/// The names of the built-in plans.
[[nodiscard]] std::vector<std::string> list_study_names();

}  // namespace pqshake::plan
