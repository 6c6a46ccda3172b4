#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <string>

namespace pqshake::plan {

/// A TOML file that a user gave. Only this directory's sources include this header.
struct TomlFile {
  /// Throws `InputError`, with the file and line, if it cannot be read, is too large or is not TOML.
  explicit TomlFile(const std::filesystem::path& path);

  /// `plan.toml:12`
  [[nodiscard]] std::string format_location(const toml::source_region& source) const;

  std::string name;
  std::string text;
  toml::table root;
};

/// A string, number or boolean as a flag would give it. Throws `InputError` for anything else.
[[nodiscard]] std::string format_scalar(const toml::node& node);

}  // namespace pqshake::plan
