#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/batches.h"
#include "analysis/effect.h"

namespace pqshake::analysis {

enum class Recurrence : std::uint8_t { recurs, does_not_recur, inconclusive, unfinished };

/// "recurs", "does not recur", "inconclusive", "unfinished".
[[nodiscard]] std::string_view get_title(Recurrence recurrence);

/// An outlier batch, and the result of measuring its cell with fresh seeds.
struct BatchClaim {
  std::uint32_t batch = 0;
  BatchDeviation deviation;
  HitCount fresh;  // The fresh samples that cross the deviation's threshold.
  Estimate fresh_share;
  std::int64_t fresh_outlier_count = 0;  // Fresh batches that deviate in the same direction.
  Recurrence verdict = Recurrence::inconclusive;
};

/// The outlier recurs if a fresh batch deviates in the same direction, or if the fresh share of hits is significantly
/// closer to the outlier's than to that of the rest of its cell. It does not recur if that share is significantly
/// closer to the rest's.
[[nodiscard]] BatchClaim evaluate_outlier_batch(const BatchFit& outlier, const Cell& fresh_cell,
                                                const CellOutcomes& fresh);

/// A percentile that the formal samples showed, and the same from fresh ones.
struct PercentileClaim {
  int percent = 0;
  Estimate formal_ms;
  Estimate fresh_ms;
  Recurrence verdict = Recurrence::inconclusive;
};

struct MeasurementPair {
  CellTimes formal;
  CellTimes fresh;
};

/// One claim for each percentile in which `cell` differed from `baseline`. The difference does not recur if
/// significantly less than half of it remains. Otherwise it recurs if it is significant and has the same sign.
[[nodiscard]] std::vector<PercentileClaim> evaluate_differences(const MeasurementPair& cell,
                                                                const MeasurementPair& baseline);

/// P50 and P95 themselves: each recurs if it is the same within the smallest effect, and does not if it is beyond it.
[[nodiscard]] std::vector<PercentileClaim> evaluate_percentiles(const MeasurementPair& cell);

struct RecheckVerdict {
  std::uint32_t cell = 0;     // The formal one.
  std::uint32_t recheck = 0;  // The index of the cell that holds the fresh samples.
  std::int64_t n = 0;
  std::vector<BatchClaim> batches;
  std::vector<PercentileClaim> percentiles;
  std::optional<std::uint32_t> baseline;  // Set if the percentiles are differences from this formal cell.
  Recurrence verdict = Recurrence::inconclusive;
};

/// One for each of the file's rechecks. A recheck's baseline is that of its cell's baseline with the same seed.
[[nodiscard]] std::vector<RecheckVerdict> evaluate_rechecks(const Results& results);

struct BatchAnalysis {
  std::vector<BatchFit> fits;
  std::vector<RecheckVerdict> verdicts;
};

[[nodiscard]] inline BatchAnalysis analyze_batches(const Results& results) {
  return {fit_batches(results.get_cells(), results.read_outcomes()), evaluate_rechecks(results)};
}

}  // namespace pqshake::analysis
