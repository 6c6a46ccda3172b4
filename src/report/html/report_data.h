#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/explanation.h"
#include "analysis/recheck.h"
#include "analysis/summary.h"
#include "model/results.h"
#include "model/settings.h"

namespace pqshake::report {

/// Cells that have samples and differ only in their series, and so can share one chart.
struct ComparisonGroup {
  std::string name;
  std::vector<std::uint32_t> cells;
};

inline constexpr std::size_t max_comparison_group_count = 60;

/// The settings whose values name a cell's series.
struct SeriesSettings {
  bool group = false;
  bool cert = false;
  bool handshake = false;  // Its settings other than the group.
  bool endpoints = false;  // The transport, its settings, and those of the processors.
  bool path = false;

  void copy_values(Cell& to, const Cell& from) const;
};

/// The input of all sections: a results file, its analysis, and the grouping of its cells for charts.
struct ReportData {
  ReportData(const Results& file, const analysis::Explanation& file_explanation,
             const analysis::BatchAnalysis& file_batches);

  /// The name that determines a cell's colour: its group, its certificate, its other handshake settings, its endpoints
  /// or its path, whichever varies first. It includes the transport, if that varies and there are few series.
  [[nodiscard]] const std::string& get_series(std::uint32_t cell) const { return series_of_cells_[cell]; }
  /// The series that `cells` would have after `clear_settings` has been applied to each.
  [[nodiscard]] std::vector<std::string> make_series_names(std::span<const std::uint32_t> cells,
                                                           const std::function<void(Cell&)>& clear_settings) const;
  /// The group that all cells share. Empty if it varies, or if the user's programs chose it.
  [[nodiscard]] std::optional<std::string> find_common_group() const;
  /// Without duplicates, in the order of the plan.
  [[nodiscard]] std::vector<std::string> list_series() const;
  /// `cell` with the settings of its series reset.
  [[nodiscard]] Cell clear_series(Cell cell) const;
  /// Removes the group if all cells share it, so that labels omit it.
  void clear_common_group(Cell& cell) const;
  /// Whether the cell has samples that store the metric.
  [[nodiscard]] bool has_times(std::uint32_t cell) const;

  /// `settings`, after the group if all cells share it.
  [[nodiscard]] std::string prepend_common_group(std::string_view settings) const;
  /// What all cells share and the names of comparison groups omit.
  [[nodiscard]] std::string describe_unnamed_settings() const;
  /// The options `conditions`, from `settings`, and `metric`, unless that is the default.
  [[nodiscard]] std::vector<NamedField> make_time_options(std::string_view settings) const;
  /// The options of a figure with one view for each comparison group. All such figures show the same view.
  [[nodiscard]] std::vector<NamedField> make_comparison_options() const;

  /// Labels that distinguish `cells` after `clear_settings` has been applied to each. They may be empty.
  [[nodiscard]] std::vector<std::string> make_labels(std::span<const std::uint32_t> cells,
                                                     const std::function<void(Cell&)>& clear_settings) const;

  /// Nonempty labels that distinguish `cells`.
  [[nodiscard]] std::map<std::uint32_t, std::string> make_row_labels(std::span<const std::uint32_t> cells) const;

  /// The first `max_count` comparison groups of `cells`.
  [[nodiscard]] std::vector<ComparisonGroup> group_cells(std::span<const std::uint32_t> cells,
                                                         std::size_t max_count = max_comparison_group_count) const;

  /// The group to show first: the largest, and then the one with the most loss and delay. There must be one.
  [[nodiscard]] const ComparisonGroup& select_default_group() const;

  const Results& results;
  const analysis::Explanation& explanation;
  const analysis::BatchAnalysis& batches;
  const analysis::Summary& summary = explanation.summary;
  std::vector<ComparisonGroup> comparison_groups;

 private:
  [[nodiscard]] std::string format_group_name(std::uint32_t cell) const;

  bool groups_vary_ = false;
  bool certificates_vary_ = false;
  SeriesSettings series_settings_;
  std::vector<std::string> series_of_cells_;
};

}  // namespace pqshake::report
