#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "analysis/effect.h"

namespace pqshake::analysis {

/// A setting or environment value that differs between two files.
struct ValueChange {
  std::string name;
  std::string before;
  std::string after;
  bool operator==(const ValueChange&) const = default;
};

struct CellPair {
  std::uint32_t before = 0;
  std::uint32_t after = 0;
  bool operator==(const CellPair&) const = default;
};

struct CellMatching {
  std::vector<CellPair> pairs;
  std::vector<ValueChange> settings;  // Values that were paired, and files whose content differs.
  std::vector<std::uint32_t> only_before;
  std::vector<std::uint32_t> only_after;
};

/// Pairs cells with equal settings, ignoring the sampling settings. If a setting has equally many values in both files
/// but none in common, it is the variable under test, and its values are paired in order.
[[nodiscard]] CellMatching match_cells(std::span<const Cell> before, std::span<const Cell> after);

/// The environment values (kernel, libraries, processor) that both runs record and that differ.
[[nodiscard]] std::vector<ValueChange> find_environment_changes(std::span<const RunSession> before,
                                                                std::span<const RunSession> after);

/// P10 consists of handshakes without loss, and so shows a small shift that loss hides in P50.
inline constexpr std::array compared_percents{10, 50, 95};

struct CellComparison {
  std::int64_t count_before = 0;
  std::int64_t count_after = 0;
  std::array<MetricDifference, compared_percents.size()> percentiles_ms;
  bool has_successes_before = false;
  bool has_successes_after = false;
  MetricDifference unfinished_share;  // Time-outs and failures.
  bool has_tail_interval = false;     // There are enough samples to bound P95.
  ComparisonVerdict verdict = ComparisonVerdict::inconclusive;

  [[nodiscard]] const MetricDifference& get_median() const { return percentiles_ms[1]; }
  [[nodiscard]] const MetricDifference& get_tail() const { return percentiles_ms[2]; }
};

/// The confidence that each interval needs for all intervals of `cells` cells to hold together with 95%.
[[nodiscard]] double compute_corrected_confidence(std::size_t cells);

/// Slower if any measure is; else faster if any is; else the same if the median and the tail are.
[[nodiscard]] CellComparison compare_cell(const CellTimes& before, const CellTimes& after, const SmallestEffect& effect,
                                          double confidence);

/// Why a comparison cannot show that B is no slower.
enum class Shortfall : std::uint8_t {
  different_sources,
  no_common_cell,
  unmatched_cells,
  partial_before,
  partial_after,
  no_success
};

struct Comparison {
  CellMatching matching;
  std::vector<CellComparison> cells;  // One for each pair.
  std::vector<ValueChange> environment;
  SmallestEffect effect;
  std::vector<Shortfall> shortfalls;

  [[nodiscard]] std::int64_t count_cells(ComparisonVerdict verdict) const;
  /// Slower if any cell is; else faster if any is; the same only if all are.
  [[nodiscard]] ComparisonVerdict compute_verdict() const;
  /// An incomplete comparison has a verdict only if a cell is slower.
  [[nodiscard]] bool has_verdict() const {
    return shortfalls.empty() || compute_verdict() == ComparisonVerdict::slower;
  }
  /// Whether no cell is slower and there is no shortfall.
  [[nodiscard]] bool is_passing() const { return shortfalls.empty() && compute_verdict() != ComparisonVerdict::slower; }
  /// The most by which a percentile of an inconclusive cell may be slower, in ms. `unbounded` if the samples are too
  /// few.
  [[nodiscard]] double get_possible_slowdown(const MetricDifference& (CellComparison::*percentile)() const) const;
};

/// Of the formal cells.
[[nodiscard]] Comparison compare_results(const Results& before, const Results& after, const SmallestEffect& effect);

}  // namespace pqshake::analysis
