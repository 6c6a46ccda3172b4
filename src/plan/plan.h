#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/plan.h"

namespace pqshake::plan {

inline constexpr std::size_t max_cell_count = 100'000;
inline constexpr std::uint64_t max_sample_count = 100'000'000;
inline constexpr std::uint64_t max_batch_count = 2'000'000;  // Over all cells.

/// Plan key to text as a flag takes it: commas make a list.
using SettingTexts = std::map<std::string, std::string>;

struct Request {
  SettingTexts flags;
  SettingTexts defaults;  // The command's own. A file, a flag or a named path overrides them.
  std::optional<std::filesystem::path> file;
  std::optional<std::uint64_t> unseeded;  // The seed of cells that are given none. Empty: a fresh one.
  /// Fills in the digests of chains and providers, which takes OpenSSL. Null: profiles match chains by name only.
  void (*identify_inputs)(std::span<Cell>) = nullptr;
};

/// The groups of a plan that names none.
inline constexpr std::string_view default_groups = "x25519,MLKEM768,X25519MLKEM768";

/// The product of the request's axes. Throws `InputError`, naming the flag or the file and line.
[[nodiscard]] Plan make_plan(const Request& request);

}  // namespace pqshake::plan
