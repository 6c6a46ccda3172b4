#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary.h"
#include "model/results.h"
#include "workflow/progress_listener.h"
#include "workflow/sources.h"

// The extras of a plan: the anatomy, thresholds, drop maps and recheck that `run` adds to its samples.

namespace pqshake::workflow {

/// The keys of the extras that the plan asks for and the file lacks, whole or in part.
[[nodiscard]] std::vector<std::string_view> find_missing_extras(const Results& results);

/// `analysis::summarize_cells`, with `missing_extras`.
[[nodiscard]] analysis::Summary summarize_results(const Results& results, const analysis::SummaryOptions& options = {});

/// Measures the missing extras, unless the file is a shard or lacks formal samples. Returns false if the user
/// interrupted it or a survey failed, which `listener` is told.
[[nodiscard]] bool collect_extras(const std::filesystem::path& path, const SourceOptions& options,
                                  const std::string& command_line, ProgressListener& listener);

}  // namespace pqshake::workflow
