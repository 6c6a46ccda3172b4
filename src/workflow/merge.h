#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "analysis/summary.h"
#include "workflow/output.h"
#include "workflow/results_output.h"

namespace pqshake::workflow {

struct MergeRequest {
  std::vector<std::filesystem::path> shards;
  OutputRequest output;
  bool allows_gaps = false;
};

struct MergeResult {
  ResultsOutput output;
  analysis::Summary summary;
  std::vector<std::string> gaps;  // A sentence for each.
};

/// Joins the shards of one run. Throws `InputError`, before it writes anything, for shards of different plans or seeds
/// and for a duplicate; also, unless `allows_gaps`, for missing or unfinished ones.
[[nodiscard]] MergeResult merge_shards(const MergeRequest& request);

}  // namespace pqshake::workflow
