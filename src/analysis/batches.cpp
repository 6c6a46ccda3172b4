#include "analysis/batches.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/effect.h"
#include "analysis/fisher.h"

namespace pqshake::analysis {
namespace {

struct ThresholdTest {
  double fraction;
  bool above;
};

constexpr std::array<ThresholdTest, 4> threshold_tests{{{0.1, true}, {0.5, true}, {0.95, true}, {0.25, false}}};

/// Fisher's exact test: the probability that a batch drawn from the whole cell has at least as many hits.
double compute_excess_p_value(HitCount batch, HitCount rest) {
  if (batch.get_share() <= rest.get_share()) return 1;
  return compute_fisher_p_value({batch.hits, batch.n}, {rest.hits, rest.n});
}

HitCount count_hits(const Distribution& times, TimeThreshold threshold) {
  const auto sorted = times.get_times();
  return {threshold.above ? sorted.end() - std::ranges::upper_bound(sorted, threshold.ms)
                          : std::ranges::lower_bound(sorted, threshold.ms) - sorted.begin(),
          times.get_size()};
}

/// A percentile of the cell, offset by the minimum effect size so that drift in CPU time moves no sample across it.
TimeThreshold compute_threshold(ThresholdTest test, const Distribution& cell_times, Duration deadline) {
  const double value = std::min(cell_times.estimate_percentile(test.fraction).value, to_ms(deadline));
  const double margin = SmallestEffect{}.compute_margin_ms(cell_times, test.fraction);
  return {test.above ? std::min(value + margin, to_ms(deadline)) : value - margin, test.above};
}

std::vector<BatchFit> fit_cell_batches(std::uint32_t cell_index, const Cell& cell,
                                       std::span<const SampleOutcome> samples) {
  std::map<std::uint32_t, std::vector<SampleOutcome>> by_batch;
  for (const SampleOutcome& sample : samples) by_batch[sample.batch].push_back(sample);
  std::vector<BatchFit> fits;
  fits.reserve(by_batch.size());
  for (const auto& [batch, current] : by_batch)
    fits.push_back({cell_index, batch, Distribution{current, cell.timeout}});

  const Distribution cell_times{samples, cell.timeout};
  for (const ThresholdTest test : threshold_tests) {
    const TimeThreshold threshold = compute_threshold(test, cell_times, cell.timeout);
    const HitCount all = count_hits(cell_times, threshold);
    for (BatchFit& fit : fits) {
      const HitCount current = count_hits(fit.times, threshold);
      const HitCount rest{all.hits - current.hits, all.n - current.n};
      const double p_value = rest.n == 0 ? 1 : compute_excess_p_value(current, rest);
      if (p_value < fit.deviation.p_value) fit.deviation = {threshold, current, rest, p_value};
    }
  }
  return fits;
}

}  // namespace

std::vector<BatchFit> fit_batches(std::span<const Cell> cells, std::span<const CellOutcomes> outcomes) {
  std::vector<BatchFit> fits;
  for (std::uint32_t cell_index = 0; cell_index < cells.size(); ++cell_index) {
    std::ranges::move(fit_cell_batches(cell_index, cells[cell_index], outcomes[cell_index].samples),
                      std::back_inserter(fits));
  }
  for (BatchFit& fit : fits) {
    // Bonferroni's correction.
    fit.corrected_p_value =
        std::min(1.0, fit.deviation.p_value * static_cast<double>(fits.size() * threshold_tests.size()));
    fit.flagged = fit.corrected_p_value <= 1 - default_confidence;
  }
  return fits;
}

}  // namespace pqshake::analysis
