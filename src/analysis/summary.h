#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/differences.h"
#include "analysis/statistics.h"
#include "model/cell.h"
#include "model/outcome.h"
#include "model/results.h"

namespace pqshake::analysis {

inline constexpr std::string_view default_metric = "total_ms";

struct SummaryOptions {
  /// The axis of the differences. If null, the first handshake setting that varies, or else any that does.
  const Setting* baseline = nullptr;
  std::string_view metric = default_metric;  // One of `list_metrics`.
  /// The cells to report, ascending. Empty: all. A baseline need not be among them.
  std::vector<std::uint32_t> selected_cells;
};

struct CellSummary {
  std::int64_t planned = 0;
  std::int64_t n = 0;
  std::int64_t ok = 0;
  std::int64_t timeouts = 0;
  std::int64_t failures = 0;
  std::int64_t disturbed = 0;  // Counted among the `n`, although the host disturbed them.
  std::int64_t superseded = 0;
  std::map<std::string, std::int64_t> failure_reasons;
  std::map<std::string, std::int64_t> timeout_reasons;
  std::map<std::string, std::int64_t> rerun_reasons;

  bool lacks_metric = false;      // No sample stores it, and so the percentiles are NaN.
  std::optional<double> mean_ms;  // Of the successes.
  double deadline_mean_ms = 0;    // With each timeout or failure counted at the deadline.
  PerPercentile<Estimate> percentiles_ms;
  PerPercentile<bool> has_interval{};

  std::optional<std::uint32_t> baseline;  // The first cell that differs in `baseline_setting` alone.
  const Setting* baseline_setting = nullptr;
  PerPercentile<Estimate> added_ms;  // Over the baseline.
  Estimate added_mean_ms;            // Of `deadline_mean_ms`.
  bool is_paired = false;            // Whether those intervals use paired samples.

  std::optional<std::uint32_t> full_handshake;  // For a resuming cell.
  Estimate speed_up;                            // The full handshake's median over this cell's.

  [[nodiscard]] bool has_speed_up() const { return full_handshake && std::isnormal(speed_up.value); }
};

struct Summary {
  std::vector<CellSummary> cells;   // The formal ones.
  std::vector<IndexedTimes> times;  // Of `metric`, for each of those.
  std::string_view metric = default_metric;
  std::vector<std::uint32_t> selected_cells;  // Ascending. The totals below cover only these.
  std::int64_t planned = 0;
  std::int64_t n = 0;
  Duration wall{};
  Duration sample_time{};
  double rerun_share = 0;                        // Superseded attempts for each sample.
  std::vector<std::string_view> missing_extras;  // Filled in by `workflow::summarize_results`.

  [[nodiscard]] bool is_partial() const { return n < planned; }
  [[nodiscard]] bool is_filtered() const { return selected_cells.size() < cells.size(); }
};

/// For each cell, the index of the first cell that differs from it only in the key exchange, which may be its own.
[[nodiscard]] std::vector<std::uint32_t> find_baseline_cells(std::span<const Cell> cells);

/// For each resuming cell, the index of the cell with a full handshake and otherwise equal settings.
[[nodiscard]] std::vector<std::optional<std::uint32_t>> find_full_handshake_cells(std::span<const Cell> cells);

/// The names of the stored times: `total_ms`, `tls_ms` and so on.
[[nodiscard]] std::vector<std::string_view> list_metrics();

/// Summarizes `total_ms`. `outcomes` is indexed by cell, as `Results::read_outcomes` returns it.
[[nodiscard]] Summary summarize_cells(const RunHeader& header, std::span<const RunSession> sessions,
                                      std::span<const CellOutcomes> outcomes);

/// Throws `InputError` if `options.baseline` does not vary, or if no selected sample stores `options.metric`.
[[nodiscard]] Summary summarize_cells(const Results& results, const SummaryOptions& options = {});

/// Throws `InputError` unless some cells differ in `baseline` alone.
void check_baseline(std::span<const Cell> cells, RunKind source, const Setting& baseline);

}  // namespace pqshake::analysis
