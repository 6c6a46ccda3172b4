#include <algorithm>
#include <format>
#include <set>

#include "base/text.h"
#include "report/labels.h"
#include "report/numbers.h"
#include "report/summary.h"

namespace pqshake::report {
namespace {

using Sentences = std::vector<std::string>;

void add_missing_sample_warnings(Sentences& warnings, const Results& results, const analysis::Summary& summary) {
  const Shard shard = results.get_header().shard;
  if (shard.count > 1)
    warnings.push_back(std::format("This is shard {} of {}: 'pqshake merge' joins them.", shard.number, shard.count));
  if (!summary.missing_extras.empty()) {
    warnings.push_back(std::format("The plan also asks for: {}. 'pqshake run --continue' with {} file adds them.",
                                   join_items(summary.missing_extras, ", "), shard.count > 1 ? "the merged" : "this"));
  }
  if (!summary.is_partial()) return;
  const bool is_exec = results.get_header().source == RunKind::exec;
  warnings.push_back(std::format("Partial results: {} of {}.{}", format_count(summary.n),
                                 format_count(summary.planned, "sample"),
                                 is_exec ? " The same 'pqshake exec' with --continue completes them."
                                         : " 'pqshake run --continue' with this file completes them."));
  if (!std::ranges::all_of(results.get_sessions(), &RunSession::ended)) {
    warnings.emplace_back(
        "The run was cut short or is still going. Only handshakes that started before the first unfinished one are "
        "counted, since the others would favour fast ones. They are kept, and count once the gaps are filled.");
  }
}

/// One sentence for each of the commonest reasons why handshakes ended with `status`.
void add_reason_warnings(Sentences& warnings, const Results& results, const analysis::Summary& summary, Status status) {
  struct ReasonCount {
    std::int64_t samples = 0;
    std::vector<std::uint32_t> cells;
  };
  std::map<std::string_view, ReasonCount> by_reason;
  for (const std::uint32_t index : summary.selected_cells) {
    const analysis::CellSummary& cell = summary.cells[index];
    // Timeouts are expected under loss, so they are reported only for a cell without any success.
    if (status == Status::timeout && cell.ok > 0) continue;
    for (const auto& [reason, count] : status == Status::timeout ? cell.timeout_reasons : cell.failure_reasons) {
      by_reason[reason].samples += count;
      by_reason[reason].cells.push_back(index);
    }
  }
  if (by_reason.empty()) return;
  std::vector<std::pair<std::string_view, ReasonCount>> reasons{by_reason.begin(), by_reason.end()};
  std::ranges::sort(reasons, {}, [](const auto& entry) { return std::pair{-entry.second.samples, entry.first}; });
  constexpr std::size_t max_reason_count = 5;
  const CellLabels labels{results.get_cells(), results.get_header().source};
  for (const auto& [reason, reason_count] : std::span{reasons}.first(std::min(reasons.size(), max_reason_count))) {
    const std::int64_t other_cell_count = std::ssize(reason_count.cells) - 1;
    warnings.push_back(std::format(
        "{} {} ({}{}): {}", format_count(reason_count.samples), status == Status::timeout ? "timed out" : "failed",
        labels.format_full_label(reason_count.cells.front()),
        other_cell_count > 0 ? "; and " + format_count(other_cell_count, "other cell") : "", reason));
  }
  if (reasons.size() > max_reason_count)
    warnings.emplace_back("There are more reasons: see the column 'reason' of 'pqshake export'.");
}

void add_host_warnings(Sentences& warnings, const Results& results, const analysis::Summary& summary) {
  std::int64_t disturbed = 0;
  for (const std::uint32_t index : summary.selected_cells) disturbed += summary.cells[index].disturbed;
  if (disturbed > 0) {
    warnings.push_back(
        std::format("{} stayed disturbed by the host, and any percentile that depends on them is unknown: measure on a "
                    "quieter host.",
                    format_count(disturbed, "sample")));
  }
  std::map<std::string_view, std::set<std::string_view>> values;
  for (const RunSession& session : results.get_sessions()) {
    for (const auto& [key, value] : session.environment) values[key].insert(value);
  }
  std::vector<std::string_view> differing;
  for (const std::string_view key : {"cpu", "kernel", "openssl", "hqc_revision", "hqc_kernel", "pqshake"}) {
    if (values[key].size() > 1) differing.push_back(key);
  }
  if (!differing.empty())
    warnings.push_back(std::format("These samples come from runs that differ in: {}.", join_items(differing, ", ")));
}

}  // namespace

std::vector<std::string> list_summary_warnings(const Results& results, const analysis::Summary& summary) {
  Sentences sentences;
  add_missing_sample_warnings(sentences, results, summary);
  add_reason_warnings(sentences, results, summary, Status::failed);
  add_reason_warnings(sentences, results, summary, Status::timeout);
  add_host_warnings(sentences, results, summary);
  return sentences;
}

}  // namespace pqshake::report
