#include "analysis/recheck.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/summary.h"

namespace pqshake::analysis {
namespace {

using enum Recurrence;

Recurrence evaluate_difference(const Estimate& formal, const Estimate& fresh) {
  if (formal.value < 0) return evaluate_difference(negate_estimate(formal), negate_estimate(fresh));
  // If the formal percentile was a timeout, only the lower bound of the difference is known.
  const double formal_ms = formal.value == unbounded ? formal.low : formal.value;
  if (fresh.high < formal_ms / 2) return does_not_recur;
  return fresh.low > 0 ? recurs : inconclusive;
}

/// One recurring outlier decides the verdict of its cell.
Recurrence combine_claim_verdicts(std::span<const BatchClaim> claims) {
  for (const Recurrence verdict : {recurs, inconclusive}) {
    if (std::ranges::count(claims, verdict, &BatchClaim::verdict) > 0) return verdict;
  }
  return claims.empty() ? inconclusive : does_not_recur;
}

/// The conclusive claims must agree. If any formal difference is significant, only the significant ones count.
Recurrence combine_claim_verdicts(std::vector<PercentileClaim> claims) {
  const auto is_insignificant = [](const PercentileClaim& claim) { return claim.formal_ms.contains_value(0); };
  if (!std::ranges::all_of(claims, is_insignificant)) std::erase_if(claims, is_insignificant);
  const auto has_verdict = [&](Recurrence verdict) {
    return std::ranges::count(claims, verdict, &PercentileClaim::verdict) > 0;
  };
  if (has_verdict(recurs) == has_verdict(does_not_recur)) return inconclusive;
  return has_verdict(recurs) ? recurs : does_not_recur;
}

class RecheckEvaluator {
 public:
  explicit RecheckEvaluator(const Results& results) : results_{results} {
    for (const Recheck& recheck : results.get_rechecks())
      by_cell_and_seed_.try_emplace({recheck.of_cell, recheck.cell.seed}, &recheck);
  }

  [[nodiscard]] RecheckVerdict evaluate_recheck(const Recheck& recheck) const {
    const std::uint32_t index = get_cell_index(recheck);
    RecheckVerdict verdict{.cell = recheck.of_cell, .recheck = index, .n = std::ssize(outcomes_[index].samples)};
    const Recheck* base = recheck.of_batch ? nullptr : find_baseline_recheck(recheck);
    if (!is_finished(recheck) || (base && !is_finished(*base))) {
      verdict.verdict = unfinished;
      return verdict;
    }
    if (recheck.of_batch) {
      for (const BatchFit& fit : std::ranges::equal_range(fits_, recheck.of_cell, {}, &BatchFit::cell)) {
        if (!fit.flagged && fit.batch != recheck.of_batch) continue;
        verdict.batches.push_back(evaluate_outlier_batch(fit, recheck.cell, outcomes_[index]));
      }
      verdict.verdict = combine_claim_verdicts(verdict.batches);
      return verdict;
    }
    const MeasurementPair measurements = read_measurement_pair(recheck);
    if (base) {
      verdict.percentiles = evaluate_differences(measurements, read_measurement_pair(*base));
      if (!verdict.percentiles.empty()) verdict.baseline = base->of_cell;
    }
    if (!verdict.baseline) verdict.percentiles = evaluate_percentiles(measurements);
    verdict.verdict = combine_claim_verdicts(verdict.percentiles);
    return verdict;
  }

 private:
  [[nodiscard]] std::uint32_t get_cell_index(const Recheck& recheck) const {
    return static_cast<std::uint32_t>(std::ssize(results_.get_cells()) + (&recheck - results_.get_rechecks().data()));
  }

  [[nodiscard]] bool is_finished(const Recheck& recheck) const {
    return outcomes_[get_cell_index(recheck)].samples.size() >= recheck.cell.samples;
  }

  [[nodiscard]] MeasurementPair read_measurement_pair(const Recheck& recheck) const {
    return {read_cell_times(results_, recheck.of_cell), read_cell_times(results_, get_cell_index(recheck))};
  }

  [[nodiscard]] const Recheck* find_baseline_recheck(const Recheck& recheck) const {
    const std::uint32_t base = baselines_[recheck.of_cell];
    const auto found = by_cell_and_seed_.find({base, recheck.cell.seed});
    return base == recheck.of_cell || found == by_cell_and_seed_.end() ? nullptr : found->second;
  }

  const Results& results_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, const Recheck*> by_cell_and_seed_;
  std::vector<CellOutcomes> outcomes_ = results_.read_outcomes();
  std::vector<BatchFit> fits_ = fit_batches(results_.get_cells(), outcomes_);
  std::vector<std::uint32_t> baselines_ = find_baseline_cells(results_.get_cells());
};

}  // namespace

std::string_view get_title(Recurrence recurrence) {
  return std::array{"recurs", "does not recur", "inconclusive", "unfinished"}.at(static_cast<std::size_t>(recurrence));
}

BatchClaim evaluate_outlier_batch(const BatchFit& outlier, const Cell& fresh_cell, const CellOutcomes& fresh) {
  const TimeThreshold& threshold = outlier.deviation.threshold;
  BatchClaim claim{.batch = outlier.batch, .deviation = outlier.deviation};
  const double halfway = (outlier.deviation.batch.get_share() + outlier.deviation.rest.get_share()) / 2;
  for (const BatchFit& fit : fit_batches({&fresh_cell, 1}, {&fresh, 1})) {
    claim.fresh.hits +=
        std::ranges::count_if(fit.times.get_times(), [&](double ms) { return threshold.is_crossed_by(ms); });
    claim.fresh.n += fit.times.get_size();
    claim.fresh_outlier_count += fit.flagged && fit.deviation.threshold.above == threshold.above ? 1 : 0;
  }
  claim.fresh_share = estimate_proportion(claim.fresh.hits, claim.fresh.n);
  if (claim.fresh_outlier_count > 0 || claim.fresh_share.low > halfway) {
    claim.verdict = recurs;
  } else if (claim.fresh_share.high < halfway) {
    claim.verdict = does_not_recur;
  }
  return claim;
}

std::vector<PercentileClaim> evaluate_differences(const MeasurementPair& cell, const MeasurementPair& baseline) {
  std::vector<PercentileClaim> claims;
  if (cell.formal.times.get_size() == 0 || baseline.formal.times.get_size() == 0) return claims;
  for (const int percent : reported_percents) {
    const MetricDifference formal = compare_percentile(baseline.formal, cell.formal, percent, {});
    if (std::isnan(formal.change.value) || std::abs(formal.change.value) <= formal.margin) continue;
    const Estimate fresh = estimate_percentile_difference(cell.fresh.times, baseline.fresh.times, percent / 100.0);
    claims.push_back({percent, formal.change, fresh, evaluate_difference(formal.change, fresh)});
  }
  return claims;
}

std::vector<PercentileClaim> evaluate_percentiles(const MeasurementPair& cell) {
  std::vector<PercentileClaim> claims;
  for (const int percent : {50, 95}) {
    const ComparisonVerdict change = compare_percentile(cell.formal, cell.fresh, percent, {}).compute_verdict();
    const Recurrence recurrence = change == ComparisonVerdict::same ? recurs : does_not_recur;
    claims.push_back({percent, cell.formal.times.estimate_percentile(percent / 100.0),
                      cell.fresh.times.estimate_percentile(percent / 100.0),
                      change == ComparisonVerdict::inconclusive ? inconclusive : recurrence});
  }
  return claims;
}

std::vector<RecheckVerdict> evaluate_rechecks(const Results& results) {
  std::vector<RecheckVerdict> verdicts;
  if (results.get_rechecks().empty()) return verdicts;
  const RecheckEvaluator evaluator{results};
  for (const Recheck& recheck : results.get_rechecks()) verdicts.push_back(evaluator.evaluate_recheck(recheck));
  return verdicts;
}

}  // namespace pqshake::analysis
