#pragma once

#include <span>
#include <vector>

#include "analysis/statistics.h"
#include "model/outcome.h"

namespace pqshake::analysis {

/// `hits` of `n` samples.
struct HitCount {
  std::int64_t hits = 0;
  std::int64_t n = 0;

  [[nodiscard]] double get_share() const { return n == 0 ? 0 : static_cast<double>(hits) / static_cast<double>(n); }
};

/// A time, and the side of it on which a sample is a hit.
struct TimeThreshold {
  double ms = 0;
  bool above = true;

  [[nodiscard]] bool is_crossed_by(double time_ms) const { return above ? time_ms > ms : time_ms < ms; }
};

/// The threshold at which a batch differs most from the rest of its cell.
struct BatchDeviation {
  TimeThreshold threshold;
  HitCount batch;  // Its samples that pass the threshold.
  HitCount rest;   // Those of the cell's other batches.
  double p_value = 1;
};

struct BatchFit {
  std::uint32_t cell = 0;
  std::uint32_t batch = 0;
  Distribution times;
  BatchDeviation deviation;
  double corrected_p_value = 1;  // For all the batches and thresholds that were tested.
  bool flagged = false;
};

/// One result for each batch with samples, sorted by cell and batch. Without true outliers, the probability that any is
/// flagged is at most 5%. `outcomes` is indexed by cell, and may be longer than `cells`.
[[nodiscard]] std::vector<BatchFit> fit_batches(std::span<const Cell> cells, std::span<const CellOutcomes> outcomes);

}  // namespace pqshake::analysis
