#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/statistics.h"
#include "model/results.h"

namespace pqshake::analysis {

/// The minimum effect size: a time, or a share of the earlier value. The default is the maximum of 1 ms, a quarter of
/// the CPU time (the drift of a host), and a tenth of the time that TCP's coarse timers can affect: up to the median
/// that is the percentile minus the fastest handshake, and above the median the whole percentile.
struct SmallestEffect {
  std::variant<std::monostate, Duration, Probability> size;

  /// For the percentile `fraction` of `get_times`.
  [[nodiscard]] double compute_margin_ms(const Distribution& times, double fraction, double cpu_ms = 0) const;
};

[[nodiscard]] std::string to_text(const SmallestEffect& effect);

/// The data of one cell that a comparison needs.
struct CellTimes {
  Distribution times;
  double cpu_ms = 0;  // Both sides', for the mean handshake. 0 if it is unknown.
};

[[nodiscard]] CellTimes read_cell_times(const Results& results, std::uint32_t cell);

enum class ComparisonVerdict : std::uint8_t { slower, faster, same, inconclusive };
[[nodiscard]] std::string_view get_key(ComparisonVerdict verdict);

/// One metric in two sets of samples.
struct MetricDifference {
  int percent = 0;  // Which percentile.
  double before = 0;
  double after = 0;
  Estimate change;
  double margin = 0;  // The smallest effect that matters.

  /// Slower or faster if the whole interval lies beyond the margin, and the same if it lies within it.
  [[nodiscard]] ComparisonVerdict compute_verdict() const;
};

[[nodiscard]] MetricDifference compare_percentile(const CellTimes& before, const CellTimes& after, int percent,
                                                  const SmallestEffect& effect, double confidence = default_confidence);

}  // namespace pqshake::analysis
