#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "analysis/comparison.h"
#include "analysis/explanation.h"
#include "analysis/recheck.h"
#include "analysis/summary.h"
#include "model/results.h"
#include "plan/plan.h"

// The workflows of the commands that read a results file: summary, explain, compare and report.

namespace pqshake::workflow {

struct ResultsRequest {
  std::filesystem::path path;
  bool is_redacted = false;  // See `store::redact_run`.
};

/// Throws `InputError` if the file is missing or is not a results file.
[[nodiscard]] std::unique_ptr<const Results> open_results(const ResultsRequest& request);

struct SummaryRequest {
  const Setting* baseline = nullptr;  // As in `analysis::SummaryOptions`.
  std::string_view metric = analysis::default_metric;
  plan::SettingTexts selectors;  // Those of `plan::select_cells`.
};

/// The stored time that `name` means, with or without `_ms`. Throws `InputError` if there is none.
[[nodiscard]] std::string_view parse_metric(std::string_view name);

[[nodiscard]] analysis::Summary summarize_selection(const Results& results, const SummaryRequest& request);

struct FileSummary {
  std::unique_ptr<const Results> results;
  analysis::Summary summary;
};
[[nodiscard]] FileSummary summarize_file(const ResultsRequest& request, const SummaryRequest& summary_request = {});

struct FileBatches {
  FileSummary file;
  analysis::BatchAnalysis batches;
};
[[nodiscard]] FileBatches analyze_file_batches(const ResultsRequest& request);

struct FileExplanation {
  std::unique_ptr<const Results> results;
  analysis::Explanation explanation;
};
[[nodiscard]] FileExplanation explain_file(const ResultsRequest& request, const SummaryRequest& summary_request);

struct FileSampleExplanation {
  std::unique_ptr<const Results> results;
  analysis::SampleExplanation explanation;
};
[[nodiscard]] FileSampleExplanation explain_file_sample(const ResultsRequest& request, std::int64_t sample_id);

/// Throws an `InputError` that names `--sample` if there is no sample with this ID.
[[nodiscard]] StoredSample read_requested_sample(const Results& results, std::int64_t sample_id);

using analysis::SmallestEffect;

struct FileComparison {
  FileSummary before;
  FileSummary after;
  analysis::Comparison comparison;
};
[[nodiscard]] FileComparison compare_files(const ResultsRequest& before, const ResultsRequest& after,
                                           const SmallestEffect& effect);

/// What the HTML report shows.
struct RunAnalysis {
  analysis::Explanation explanation;
  analysis::BatchAnalysis batches;
};
[[nodiscard]] RunAnalysis analyze_run(const Results& results, const SummaryRequest& request = {});

}  // namespace pqshake::workflow
