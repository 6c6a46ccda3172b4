#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "model/settings.h"

// The user's files among a cell's settings: chains, keys, CPU profiles and providers.

namespace pqshake {

/// Whether `text` names a server, as in `https://host:8443`. Once its chain is fetched, the input's `paths` are that
/// URL and the chain's PEM text, so that a results file needs no second connection.
[[nodiscard]] inline bool is_server_url(std::string_view text) { return text.contains("://"); }

/// Null unless the cell's value of `setting` is a file.
[[nodiscard]] const InputFile* find_input(const Cell& cell, const Setting& setting);
[[nodiscard]] InputFile* find_input(Cell& cell, const Setting& setting);

/// With no paths, the setting has no file.
void set_input(Cell& cell, const Setting& setting, InputFile input);

/// Calls `visit(setting, input)` for each setting whose value is a file.
void for_each_input(auto& cell, const auto& visit) {
  if (cell.handshake.files.empty() && cell.profile_files.empty() && cell.path_files.empty()) return;
  for (const Setting& setting : get_all_settings()) {
    if (auto* input = find_input(cell, setting)) visit(setting, *input);
  }
}

/// Sets each file setting to the name of its first file. Different files of one name get `#1`, `#2` and so on.
void assign_input_labels(std::span<Cell> cells);

/// The absolute paths of the existing files that `text` names: `FILE` or `CHAIN+KEY`, relative to `directory`. A path
/// may itself hold a plus sign. A URL is returned in its canonical form. Throws `InputError`.
[[nodiscard]] std::vector<std::string> resolve_input_paths(std::string_view text,
                                                           const std::filesystem::path& directory = {});

/// What changed in the content of the files that two cells name: `cert: the content of c.pem`. Empty if nothing did.
[[nodiscard]] std::optional<std::string> find_changed_input(const Cell& one, const Cell& other);

}  // namespace pqshake
