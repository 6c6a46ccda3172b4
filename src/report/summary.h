#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "analysis/summary.h"
#include "model/results.h"
#include "report/document.h"
#include "report/json.h"

namespace pqshake::report {

/// Whether algorithms go by the values of their settings or by `format_proper_name`.
enum class Naming : bool { settings, proper };

struct SummaryLayout {
  Naming naming = Naming::settings;
  std::vector<std::string> column_names;  // If not empty, one flat table has these columns: see `select_columns`.
};

/// The times and the differences of each experiment's selected cells, the legend, and the warnings.
[[nodiscard]] Document build_summary_document(const Results& results, const analysis::Summary& summary,
                                              const SummaryLayout& layout = {});

/// The value that the cell's differences are from: `x25519`, or `rtt 10ms`. The cell must have a baseline.
[[nodiscard]] std::string format_baseline(const Results& results, const analysis::Summary& summary, std::uint32_t cell);

// One flat row for each selected cell. `column_names` are those of `select_columns`.
[[nodiscard]] std::string format_summary_csv(const Results& results, const analysis::Summary& summary,
                                             std::span<const std::string> column_names);
[[nodiscard]] Json build_summary_columns_json(const Results& results, const analysis::Summary& summary,
                                              std::span<const std::string> column_names);
[[nodiscard]] Table build_summary_columns_table(const Results& results, const analysis::Summary& summary,
                                                std::span<const std::string> column_names, Naming naming);

struct DescribedTable {
  std::string description;  // What its cells share.
  Table table;
};

/// The times and the differences of one experiment in one wide table.
[[nodiscard]] DescribedTable build_experiment_table(const Results& results, const analysis::Summary& summary,
                                                    const Experiment& experiment);

/// Whether the samples' total time exceeds the run's wall time by enough to report both.
[[nodiscard]] inline bool has_overlapping_samples(const analysis::Summary& summary) {
  return summary.sample_time > 2 * summary.wall;
}

/// The legend of those tables, and the run's totals.
[[nodiscard]] std::vector<std::string> format_summary_legend(const Results& results, const analysis::Summary& summary);

[[nodiscard]] Json build_summary_json(const Results& results, const analysis::Summary& summary);

/// Warnings about missing, failed and disturbed samples.
[[nodiscard]] std::vector<std::string> list_summary_warnings(const Results& results, const analysis::Summary& summary);

/// Prints the JSON or the text.
void print_summary(const Results& results, const analysis::Summary& summary, bool json);

}  // namespace pqshake::report
