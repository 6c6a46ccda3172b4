#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/output_file.h"

// Where commands save files, and what `--force` may replace.

namespace pqshake::workflow {

using InputPaths = std::vector<std::filesystem::path>;

/// Checks an output before any work is done. Whatever `if_exists` says, it throws `InputError` for a file that holds a
/// private key, that another run is writing, or that is among `inputs`.
/// If the output is standard output, it redirects what the process prints to standard error.
[[nodiscard]] OutputFile open_output(const std::filesystem::path& path, IfExists if_exists, const InputPaths& inputs);

/// What `-o`, `--force` and `--continue` ask for.
struct OutputRequest {
  std::optional<std::filesystem::path> path;
  IfExists if_exists = IfExists::refuse;
  bool is_continued = false;
  InputPaths protected_paths;  // Files that the command's other arguments may name.

  /// Whether there is a file to continue. A killed job can leave an empty one.
  [[nodiscard]] bool has_existing_results() const;
};

/// `request.path`, or else a new file in the current directory: `STEM-DATE-TIME[SUFFIX].sqlite`.
[[nodiscard]] OutputFile open_results_output(const OutputRequest& request, InputPaths inputs, std::string_view stem,
                                             std::string_view suffix = {});

}  // namespace pqshake::workflow
