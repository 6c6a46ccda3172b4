#pragma once

#include <filesystem>
#include <span>

#include "plan/plan.h"
#include "store/results_file.h"
#include "store/writer.h"

// Identifies the user's chains, profiles and providers by their content, independently of their paths.

namespace pqshake::workflow {

/// `plan::make_plan`, with the digest of each chain and provider. Fetches the chain of each URL.
[[nodiscard]] Plan make_identified_plan(plan::Request request);

/// Every path that the cells' settings name.
[[nodiscard]] std::vector<std::filesystem::path> list_input_paths(std::span<const Cell> cells);

/// For `locate_inputs`: where these cells have their files.
[[nodiscard]] plan::SettingTexts make_location_hints(std::span<const Cell> cells);

/// Finds the files of stored cells again: where `hints` say, where they were, or by the ends of their old paths from
/// the directory of `results_path` and the current one. Throws `InputError` if one has changed or cannot be found.
/// A profile may be absent, since the cells hold its times.
void locate_inputs(std::span<Cell> cells, const std::filesystem::path& results_path, const plan::SettingTexts& hints);

/// Locates the files of all cells of the writer's file, and records what has moved. Returns the cells, by number.
std::vector<Cell> relocate_inputs(store::Writer& writer, const plan::SettingTexts& hints);

}  // namespace pqshake::workflow
