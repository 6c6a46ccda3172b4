#include "analysis/effect.h"

#include <algorithm>

#include "model/values.h"

namespace pqshake::analysis {

double SmallestEffect::compute_margin_ms(const Distribution& times, double fraction, double cpu_ms) const {
  const std::span<const double> successes = times.get_success_times();
  const double fastest_ms = successes.empty() ? 0 : successes.front();
  const double value_ms = successes.empty() ? 0 : std::min(times.estimate_percentile(fraction).value, successes.back());
  if (const auto* time = std::get_if<Duration>(&size)) return to_ms(*time);
  if (const auto* share = std::get_if<Probability>(&size)) return share->value * value_ms;
  return std::max({1.0, cpu_ms / 4, (value_ms - (fraction > 0.5 ? 0 : fastest_ms)) / 10});
}

std::string to_text(const SmallestEffect& effect) {
  if (const auto* time = std::get_if<Duration>(&effect.size)) return pqshake::to_text(*time);
  if (const auto* share = std::get_if<Probability>(&effect.size)) return pqshake::to_text(*share);
  return "1 ms, or more where CPU time or TCP's timers weigh, and 10% of P95";
}

CellTimes read_cell_times(const Results& results, std::uint32_t cell) {
  std::vector<double> times;
  Duration cpu{};
  results.for_each_sample(cell, Traces::skip, [&](const StoredSample& row) {
    times.push_back(get_ranking_ms(row.sample.status, row.sample.total, row.sample.is_time_unknown));
    cpu += row.sample.cpu[Side::client] + row.sample.cpu[Side::server];
  });
  const double cpu_ms = times.empty() ? 0 : to_ms(cpu / times.size());
  return {{std::move(times), to_ms(results.get_cell(cell).timeout)}, cpu_ms};
}

std::string_view get_key(ComparisonVerdict verdict) {
  return std::array{"slower", "faster", "same", "inconclusive"}.at(static_cast<std::size_t>(verdict));
}

ComparisonVerdict MetricDifference::compute_verdict() const {
  if (change.low > margin) return ComparisonVerdict::slower;
  if (change.high < -margin) return ComparisonVerdict::faster;
  return -margin <= change.low && change.high <= margin ? ComparisonVerdict::same : ComparisonVerdict::inconclusive;
}

MetricDifference compare_percentile(const CellTimes& before, const CellTimes& after, int percent,
                                    const SmallestEffect& effect, double confidence) {
  const double fraction = percent / 100.0;
  return {.percent = percent,
          .before = before.times.estimate_percentile(fraction).value,
          .after = after.times.estimate_percentile(fraction).value,
          .change = estimate_percentile_difference(after.times, before.times, fraction, confidence),
          .margin = effect.compute_margin_ms(before.times, fraction, before.cpu_ms)};
}

}  // namespace pqshake::analysis
