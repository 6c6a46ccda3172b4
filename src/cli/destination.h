#pragma once

#include <filesystem>
#include <optional>

#include "base/output_file.h"
#include "cli/command.h"
#include "workflow/output.h"
#include "workflow/results_output.h"

// The flags that say where commands save files.

namespace pqshake::cli {

using workflow::InputPaths;

/// `workflow::open_output`, which also protects the files that the command's other arguments name.
[[nodiscard]] OutputFile open_output(const Arguments& arguments, const std::filesystem::path& path, IfExists if_exists,
                                     InputPaths inputs);

/// `replace` with `--force`, and else `refuse`.
[[nodiscard]] IfExists get_force_policy(const Arguments& arguments);

/// The file after `--pcap`.
[[nodiscard]] std::optional<OutputFile> open_capture_output(const Arguments& arguments, const InputPaths& inputs);

/// `-o`, `--force` and `--continue`. Throws `InputError` if the last two are both given.
[[nodiscard]] workflow::OutputRequest parse_output_request(const Arguments& arguments);

/// Calls `deliver_file`, and prints its notices and path on standard error.
void deliver_results(workflow::ResultsOutput& output);

/// On standard error, after all that has been printed.
void print_saved_message(const std::filesystem::path& path);

}  // namespace pqshake::cli
