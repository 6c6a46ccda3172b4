#pragma once

#include <span>
#include <string_view>

// Text files that the build compiles in (cmake/embed.cmake), so that the program needs no data directory.

namespace pqshake {

struct EmbeddedFile {
  std::string_view name;  // Without its directory.
  std::string_view text;
};

/// The TOML files of studies/. Linked with src/plan.
[[nodiscard]] std::span<const EmbeddedFile> get_study_files();

/// The HTML report's scripts and style, with Vega and its licences. Linked with src/report.
[[nodiscard]] std::span<const EmbeddedFile> get_page_files();

}  // namespace pqshake
