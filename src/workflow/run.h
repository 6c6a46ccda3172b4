#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/summary.h"
#include "plan/plan.h"
#include "workflow/output.h"
#include "workflow/progress_listener.h"
#include "workflow/results_output.h"
#include "workflow/sources.h"

namespace pqshake::workflow {

struct RunRequest {
  std::optional<std::filesystem::path> plan_file;
  plan::SettingTexts settings;
  std::optional<Shard> shard;
  OutputRequest output;
  bool requires_existing_results = false;  // `output.path` is continued even if a plan is given.
  SourceOptions source;
  std::string command_line;
  const Setting* baseline = nullptr;  // As in `analysis::SummaryOptions`.
};

struct RunResult {
  ResultsOutput output;
  analysis::Summary summary;
  bool is_successful = false;
};

/// Measures the plan's samples and extras, or with `output.is_continued` those that the file lacks.
[[nodiscard]] RunResult run_plan(const RunRequest& request, ProgressListener& listener);

struct RunEstimate {
  Plan plan;
  std::vector<Block> blocks;
  Duration duration{};
};

/// What `run_plan` would measure. It changes no file.
[[nodiscard]] RunEstimate estimate_run(const RunRequest& request, ProgressListener& listener);

}  // namespace pqshake::workflow
