#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/statistics.h"
#include "model/cell.h"
#include "model/outcome.h"

// The differences between the times of two cells, with intervals that use the pairing of their samples.

namespace pqshake::analysis {

inline constexpr std::array reported_percents{50, 95, 99};

template <class T>
using PerPercentile = std::array<T, reported_percents.size()>;

struct IndexedTime {
  std::uint32_t index;
  double ms;  // As `get_ranking_ms` returns it.
};

/// The times of one cell, by sample index.
class IndexedTimes {
 public:
  /// `times` may be in any order.
  IndexedTimes(std::vector<IndexedTime> times, const Cell& cell);
  /// `times_ms[i]` is the time of sample `i`.
  IndexedTimes(std::span<const double> times_ms, const Cell& cell);
  IndexedTimes(std::span<const SampleOutcome> samples, const Cell& cell);

  /// By ascending index.
  [[nodiscard]] std::span<const IndexedTime> get_times() const { return times_; }
  [[nodiscard]] const Distribution& get_distribution() const { return distribution_; }
  [[nodiscard]] const Cell& get_cell() const { return cell_; }
  /// A sample that did not succeed counts at the deadline. All NaN if no time is known.
  [[nodiscard]] Estimate estimate_deadline_mean(double confidence = default_confidence) const;

 private:
  std::vector<IndexedTime> times_;
  Distribution distribution_;
  Cell cell_;
};

/// One cell's statistics minus another's.
struct TimeDifferences {
  PerPercentile<Estimate> percentiles_ms;
  Estimate mean_ms;  // Of `estimate_deadline_mean`.
  bool is_paired = false;
};

/// `other` minus `base`. The values use all samples. The intervals use the pairing if `has_paired_samples` holds for
/// the two cells and nearly all indices occur in both.
[[nodiscard]] TimeDifferences estimate_differences(const IndexedTimes& other, const IndexedTimes& base,
                                                   double confidence = default_confidence);

/// The time by which a rare loss may delay one sample of a pair and not the other: a retransmission timeout and the
/// round trips around it. It is 0 if neither cell loses packets.
[[nodiscard]] double estimate_recovery_ms(const Cell& first, const Cell& second);

}  // namespace pqshake::analysis
