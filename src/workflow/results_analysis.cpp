#include "workflow/results_analysis.h"

#include <algorithm>

#include "base/text.h"
#include "model/values.h"
#include "plan/axes.h"
#include "plan/cell_selection.h"
#include "store/results_file.h"
#include "workflow/extras.h"

namespace pqshake::workflow {
namespace {

analysis::Explanation explain_selection(const Results& results, const SummaryRequest& request) {
  // An invalid request fails before the traces are read.
  analysis::Summary summary = summarize_selection(results, request);
  return analysis::explain_results(results, std::move(summary));
}

}  // namespace

std::unique_ptr<const Results> open_results(const ResultsRequest& request) {
  auto results = std::make_unique<store::ResultsFile>(request.path);
  if (request.is_redacted) results->redact_private_data();
  return results;
}

std::string_view parse_metric(std::string_view name) {
  const std::vector<std::string_view> metrics = analysis::list_metrics();
  const auto match = std::ranges::find(metrics, normalize_name(name) + "ms", normalize_name);
  return match != metrics.end() ? *match : metrics[parse_choice("metric", name, metrics)];
}

analysis::Summary summarize_selection(const Results& results, const SummaryRequest& request) {
  return summarize_results(
      results, {request.baseline, request.metric, plan::select_cells(results.get_cells(), request.selectors)});
}

FileSummary summarize_file(const ResultsRequest& request, const SummaryRequest& summary_request) {
  FileSummary file{open_results(request)};
  file.summary = summarize_selection(*file.results, summary_request);
  return file;
}

FileBatches analyze_file_batches(const ResultsRequest& request) {
  auto results = open_results(request);
  const std::vector<CellOutcomes> outcomes = results->read_outcomes();
  analysis::Summary summary = analysis::summarize_cells(results->get_header(), results->get_sessions(), outcomes);
  summary.missing_extras = find_missing_extras(*results);
  analysis::BatchAnalysis batches{analysis::fit_batches(results->get_cells(), outcomes),
                                  analysis::evaluate_rechecks(*results)};
  return {{std::move(results), std::move(summary)}, std::move(batches)};
}

FileExplanation explain_file(const ResultsRequest& request, const SummaryRequest& summary_request) {
  FileExplanation file{open_results(request)};
  file.explanation = explain_selection(*file.results, summary_request);
  return file;
}

FileSampleExplanation explain_file_sample(const ResultsRequest& request, std::int64_t sample_id) {
  FileSampleExplanation file{open_results(request)};
  file.explanation = analysis::explain_sample(*file.results, read_requested_sample(*file.results, sample_id));
  return file;
}

StoredSample read_requested_sample(const Results& results, std::int64_t sample_id) {
  return plan::add_error_context("--sample", [&] { return results.load_sample(sample_id); });
}

FileComparison compare_files(const ResultsRequest& before, const ResultsRequest& after, const SmallestEffect& effect) {
  FileComparison files{summarize_file(before), summarize_file(after)};
  files.comparison = analysis::compare_results(*files.before.results, *files.after.results, effect);
  return files;
}

RunAnalysis analyze_run(const Results& results, const SummaryRequest& request) {
  return {explain_selection(results, request), analysis::analyze_batches(results)};
}

}  // namespace pqshake::workflow
