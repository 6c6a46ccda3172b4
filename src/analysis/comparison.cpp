#include "analysis/comparison.h"

#include <algorithm>
#include <cmath>

#include "analysis/summary.h"

namespace pqshake::analysis {
namespace {

constexpr double min_significant_share = 0.001;

MetricDifference compare_unfinished_shares(const Distribution& before, const Distribution& after, double confidence) {
  const auto estimate_share = [&](const Distribution& times) {
    return estimate_proportion(times.get_size() - std::ssize(times.get_success_times()), times.get_size(),
                               split_confidence(confidence));
  };
  const Estimate earlier = estimate_share(before);
  const Estimate later = estimate_share(after);
  return {.before = earlier.value,
          .after = later.value,
          .change = {later.value - earlier.value, later.low - earlier.high, later.high - earlier.low},
          .margin = min_significant_share};
}

ComparisonVerdict combine_metric_verdicts(const CellComparison& cell) {
  const auto has_verdict = [&](ComparisonVerdict verdict) {
    return cell.unfinished_share.compute_verdict() == verdict ||
           std::ranges::count(cell.percentiles_ms, verdict, &MetricDifference::compute_verdict) > 0;
  };
  if (has_verdict(ComparisonVerdict::slower)) return ComparisonVerdict::slower;
  if (has_verdict(ComparisonVerdict::faster)) return ComparisonVerdict::faster;
  const bool tail_same = !cell.has_tail_interval || cell.get_tail().compute_verdict() == ComparisonVerdict::same;
  return cell.get_median().compute_verdict() == ComparisonVerdict::same && tail_same ? ComparisonVerdict::same
                                                                                     : ComparisonVerdict::inconclusive;
}

std::vector<Shortfall> find_shortfalls(const Comparison& comparison, const Results& before, const Results& after) {
  using enum Shortfall;
  std::vector<Shortfall> shortfalls;
  const CellMatching& matching = comparison.matching;
  if (matching.pairs.empty()) return {no_common_cell};
  if (!matching.only_before.empty() || !matching.only_after.empty()) shortfalls.push_back(unmatched_cells);
  if (summarize_cells(before).is_partial()) shortfalls.push_back(partial_before);
  if (summarize_cells(after).is_partial()) shortfalls.push_back(partial_after);
  const auto has_lost_all = [](const CellComparison& cell) {
    return cell.has_successes_before && !cell.has_successes_after;
  };
  if (std::ranges::any_of(comparison.cells, has_lost_all) ||
      std::ranges::none_of(comparison.cells, &CellComparison::has_successes_after)) {
    shortfalls.push_back(no_success);
  }
  return shortfalls;
}

}  // namespace

// Bonferroni's correction.
double compute_corrected_confidence(std::size_t cells) {
  const std::size_t intervals = std::max<std::size_t>(cells, 1) * (compared_percents.size() + 1);
  return 1 - (1 - default_confidence) / static_cast<double>(intervals);
}

CellComparison compare_cell(const CellTimes& before, const CellTimes& after, const SmallestEffect& effect,
                            double confidence) {
  CellComparison cell{.count_before = before.times.get_size(),
                      .count_after = after.times.get_size(),
                      .has_successes_before = !before.times.get_success_times().empty(),
                      .has_successes_after = !after.times.get_success_times().empty()};
  std::ranges::transform(compared_percents, cell.percentiles_ms.begin(),
                         [&](int percent) { return compare_percentile(before, after, percent, effect, confidence); });
  cell.unfinished_share = compare_unfinished_shares(before.times, after.times, confidence);
  const double tail = cell.get_tail().percent / 100.0;
  cell.has_tail_interval = before.times.has_percentile_interval(tail, split_confidence(confidence)) &&  //
                           after.times.has_percentile_interval(tail, split_confidence(confidence));
  cell.verdict = combine_metric_verdicts(cell);
  return cell;
}

std::int64_t Comparison::count_cells(ComparisonVerdict verdict) const {
  return std::ranges::count(cells, verdict, &CellComparison::verdict);
}

ComparisonVerdict Comparison::compute_verdict() const {
  for (const ComparisonVerdict verdict :
       {ComparisonVerdict::slower, ComparisonVerdict::faster, ComparisonVerdict::inconclusive}) {
    if (count_cells(verdict) > 0) return verdict;
  }
  return cells.empty() ? ComparisonVerdict::inconclusive : ComparisonVerdict::same;
}

double Comparison::get_possible_slowdown(const MetricDifference& (CellComparison::*percentile)() const) const {
  double slowdown_ms = 0;
  for (const CellComparison& cell : cells) {
    const double high = (cell.*percentile)().change.high;
    if (cell.verdict == ComparisonVerdict::inconclusive)
      slowdown_ms = std::max(slowdown_ms, std::isnan(high) ? unbounded : high);
  }
  return slowdown_ms;
}

Comparison compare_results(const Results& before, const Results& after, const SmallestEffect& effect) {
  // Other programs, or another server, choose their own groups and certificates.
  if (before.get_header().source != after.get_header().source)
    return {.effect = effect, .shortfalls = {Shortfall::different_sources}};
  Comparison comparison{.matching = match_cells(before.get_cells(), after.get_cells()),
                        .environment = find_environment_changes(before.get_sessions(), after.get_sessions()),
                        .effect = effect};
  const double confidence = compute_corrected_confidence(comparison.matching.pairs.size());
  for (const CellPair& pair : comparison.matching.pairs) {
    comparison.cells.push_back(
        compare_cell(read_cell_times(before, pair.before), read_cell_times(after, pair.after), effect, confidence));
  }
  // The user's own chains are named among the settings already.
  std::erase_if(comparison.environment, [&](const ValueChange& fact) {
    return std::ranges::any_of(comparison.matching.settings, [&](const ValueChange& change) {
      return fact.name.contains("_chain") && change.before.starts_with(fact.before);
    });
  });
  if (before.get_header().peer != after.get_header().peer) {
    const bool is_exec = before.get_header().source == RunKind::exec;
    comparison.matching.settings.push_back(
        {is_exec ? "commands" : "target", before.get_header().peer, after.get_header().peer});
  }
  comparison.shortfalls = find_shortfalls(comparison, before, after);
  return comparison;
}

}  // namespace pqshake::analysis
