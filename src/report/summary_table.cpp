#include <algorithm>
#include <cmath>
#include <format>
#include <set>

#include "base/text.h"
#include "model/synthetic_algorithms.h"
#include "report/labels.h"
#include "report/names.h"
#include "report/numbers.h"
#include "report/summary.h"

namespace pqshake::report {
namespace {

using analysis::CellSummary;
using analysis::Estimate;
using analysis::unbounded;

constexpr std::size_t compared_percentile_count = 2;  // P50 and P95. The JSON also has the difference of P99.

TableCell make_percentile_cell(const Estimate& time, const CellSummary& summary, const Cell& cell) {
  if (summary.n == 0 || summary.lacks_metric) return {"-", Tone::dim};
  if (time.value != unbounded) return quantity::Milliseconds{time.value};
  return {summary.failures > summary.timeouts ? "failed" : std::format("> {:g} s", to_seconds(cell.timeout)),
          Tone::bad};
}

TableCell make_percentile_interval_cell(const Estimate& time, bool has_interval, const Cell& cell) {
  if (std::isnan(time.value) && !has_interval) return {};
  if (time.value == unbounded && (time.low == 0 || time.low >= to_ms(cell.timeout))) return {};
  if (!has_interval) return {"(too few)", Tone::warning};
  return {quantity::MillisecondsInterval{time}, Tone::dim};
}

TableCell mark_significance(TableCell cell, bool is_significant) {
  cell.tone = is_significant ? Tone::bold : Tone::dim;
  return cell.with_prefix(is_significant ? "" : "≈ ");
}

void append_delta_cells(std::vector<TableCell>& row, const Estimate& delta_ms) {
  if (std::isnan(delta_ms.value)) return row.resize(row.size() + 2);
  const TableCell direction{delta_ms.value > 0 ? "slower" : "faster"};
  row.push_back(
      mark_significance(std::isinf(delta_ms.value) ? direction : TableCell{quantity::MillisecondsDelta{delta_ms.value}},
                        !delta_ms.contains_value(0)));
  const bool has_limit = std::isfinite(delta_ms.low) || std::isfinite(delta_ms.high);
  row.emplace_back(has_limit ? TableCell{quantity::MillisecondsDeltaInterval{delta_ms}, Tone::dim}
                             : TableCell{"(unbounded)", Tone::warning});
}

TableCell make_speed_up_cell(const Estimate& ratio) {
  return mark_significance(quantity::Decimal{ratio.value, 2}, !ratio.contains_value(1)).with_suffix("×");
}

TableCell make_error_count_cell(std::int64_t count) {
  return {quantity::Count{count}, count == 0 ? Tone::dim : Tone::bad};
}

std::vector<std::uint32_t> select_experiment_cells(const analysis::Summary& summary, const Experiment& experiment) {
  std::vector<std::uint32_t> indices = experiment.cells;
  std::erase_if(indices, [&](auto index) { return !std::ranges::binary_search(summary.selected_cells, index); });
  return indices;
}

/// What the differences of the cells at `indices` are from. Empty if none has a baseline.
std::string describe_baselines(const Results& results, const analysis::Summary& summary,
                               std::span<const std::uint32_t> indices) {
  std::set<std::string> values;
  std::set<std::string_view> keys;
  for (const std::uint32_t index : indices) {
    if (!summary.cells[index].baseline) continue;
    values.insert(format_baseline(results, summary, index));
    keys.insert(summary.cells[index].baseline_setting->key);
  }
  return values.size() > 1 ? "the first " + join_items(keys, " or ") : join_items(values, "");
}

/// Builds the tables of one experiment's selected cells. Columns without information are omitted.
class SummaryTableBuilder {
 public:
  enum class Content : std::uint8_t { times, differences, both };

  SummaryTableBuilder(const Results& results, const analysis::Summary& summary, std::vector<std::uint32_t> indices,
                      Naming naming)
      : cells_{results.get_cells()},
        summary_{summary},
        indices_{std::move(indices)},
        labels_{cells_, indices_, results.get_header().source},
        naming_{naming},
        baselines_{apply_naming(describe_baselines(results, summary, indices_))} {
    for (const std::uint32_t index : indices_) {
      const CellSummary& cell = summary.cells[index];
      counts_vary_ |= cell.n != get_first_cell().n;
      has_failures_ |= cell.failures > 0;
      has_speed_ups_ |= cell.full_handshake.has_value();
    }
  }

  /// Empty if no cell has a baseline.
  [[nodiscard]] const std::string& get_baselines() const { return baselines_; }

  [[nodiscard]] std::string format_description() const {
    const std::string count =
        counts_vary_ ? "" : format_count(get_first_cell().n, "handshake") + (indices_.size() > 1 ? " each" : "");
    const std::string common = apply_naming(labels_.get_common_label());
    return common + (common.empty() || count.empty() ? "" : "; ") + count;
  }

  [[nodiscard]] Table build_table(Content content) const {
    std::vector<std::uint32_t> indices = indices_;
    if (content == Content::differences) std::erase_if(indices, [&](auto i) { return !summary_.cells[i].baseline; });
    std::set<std::string_view> conditions;
    for (const std::uint32_t index : indices) conditions.insert(labels_.get_conditions_label(index));
    // Rows are grouped under a caption with their conditions.
    const bool has_captions = conditions.size() > 1 && conditions.size() < indices.size();
    Table table{make_columns(content)};
    const std::string* caption = nullptr;
    for (const std::uint32_t index : indices) {
      if (has_captions && (!caption || *caption != labels_.get_conditions_label(index))) {
        if (caption) table.add_caption();
        caption = &labels_.get_conditions_label(index);
        table.add_caption({*caption, Tone::bold});
      }
      std::vector<TableCell> row{
          apply_naming(has_captions ? "  " + labels_.get_handshake_label(index) : labels_.format_full_label(index))};
      if (content != Content::differences) append_times(row, index);
      if (content != Content::times && summary_.cells[index].baseline) append_differences(row, summary_.cells[index]);
      table.add_row(std::move(row));
    }
    return table;
  }

 private:
  [[nodiscard]] const CellSummary& get_first_cell() const { return summary_.cells[indices_.front()]; }

  [[nodiscard]] std::string apply_naming(const std::string& label) const {
    return naming_ == Naming::proper ? format_proper_names(label) : label;
  }

  [[nodiscard]] std::vector<Table::Column> make_columns(Content content) const {
    std::vector<Table::Column> columns(1);
    // A table for a paper has these words in its caption.
    if (naming_ == Naming::settings) {
      columns.front().heading = content == Content::differences               ? "Δ from " + baselines_
                                : summary_.metric == analysis::default_metric ? std::string{"times in ms"}
                                                                              : std::string{summary_.metric};
    }
    const auto add_estimate_columns = [&](std::string heading) {
      columns.push_back({std::move(heading), Table::Align::right});
      columns.push_back({.close = true});
    };
    if (content != Content::differences) {
      if (counts_vary_) columns.push_back({"n", Table::Align::right});
      for (const int percent : analysis::reported_percents) add_estimate_columns(std::format("P{}", percent));
      columns.push_back({"time-outs", Table::Align::right});
      if (has_failures_) columns.push_back({"failed", Table::Align::right});
      if (has_speed_ups_) columns.push_back({"speed-up", Table::Align::right});
    }
    if (content != Content::times && !baselines_.empty()) {
      for (std::size_t i = 0; i < compared_percentile_count; ++i)
        add_estimate_columns(std::format("ΔP{}", analysis::reported_percents.at(i)));
      add_estimate_columns("Δmean");
    }
    return columns;
  }

  void append_times(std::vector<TableCell>& row, std::uint32_t index) const {
    const CellSummary& cell = summary_.cells[index];
    if (counts_vary_) row.emplace_back(quantity::Count{cell.n});
    for (std::size_t i = 0; i < cell.percentiles_ms.size(); ++i) {
      row.push_back(make_percentile_cell(cell.percentiles_ms.at(i), cell, cells_[index]));
      row.push_back(make_percentile_interval_cell(cell.percentiles_ms.at(i), cell.has_interval.at(i), cells_[index]));
    }
    row.push_back(make_error_count_cell(cell.timeouts));
    if (has_failures_) row.push_back(make_error_count_cell(cell.failures));
    if (has_speed_ups_) row.push_back(cell.has_speed_up() ? make_speed_up_cell(cell.speed_up) : TableCell{});
  }

  static void append_differences(std::vector<TableCell>& row, const CellSummary& cell) {
    for (std::size_t i = 0; i < compared_percentile_count; ++i) append_delta_cells(row, cell.added_ms.at(i));
    append_delta_cells(row, cell.added_mean_ms);
  }

  std::span<const Cell> cells_;
  const analysis::Summary& summary_;
  std::vector<std::uint32_t> indices_;
  CellLabels labels_;
  Naming naming_;
  std::string baselines_;
  bool counts_vary_ = false;
  bool has_failures_ = false;
  bool has_speed_ups_ = false;
};

std::string describe_metric(const analysis::Summary& summary) {
  return summary.metric == analysis::default_metric ? "Handshake times in ms" : std::string{summary.metric};
}

void add_experiment_tables(Document& document, const Results& results, const analysis::Summary& summary,
                           const Experiment& experiment, Naming naming) {
  std::vector<std::uint32_t> indices = select_experiment_cells(summary, experiment);
  if (indices.empty()) return;
  using Content = SummaryTableBuilder::Content;
  const SummaryTableBuilder builder{results, summary, std::move(indices), naming};
  const std::string heading =
      (results.get_header().plan.experiments.size() > 1 ? experiment.name + ": " : "") + builder.format_description();
  const std::string caption_start = heading.empty() ? "" : heading + ". ";
  document.add_heading(naming == Naming::proper ? caption_start + describe_metric(summary) : heading);
  document.add_blank_line();
  document.add_table(builder.build_table(Content::times), Fit::to_terminal);
  document.add_blank_line();
  if (builder.get_baselines().empty()) return;
  if (naming == Naming::proper) {
    document.add_heading(std::format("{}{}, as differences from {} (≈: within noise)", caption_start,
                                     describe_metric(summary), builder.get_baselines()));
  }
  document.add_table(builder.build_table(Content::differences), Fit::to_terminal);
  document.add_blank_line();
}

/// What in the selected cells was not measured as it would run.
std::vector<std::string> list_method_notes(const Results& results, const analysis::Summary& summary) {
  std::set<std::string> algorithms;
  bool has_replay = false;
  for (const std::uint32_t index : summary.selected_cells) {
    algorithms.insert_range(list_modelled_algorithms(results.get_cell(index).handshake));
    has_replay |= results.get_cell(index).crypto == CryptoMode::replay;
  }
  std::vector<std::string> notes;
  if (!algorithms.empty())
    notes.push_back(std::format("Modelled by size, without the real CPU time: {}.", join_items(algorithms, ", ")));
  if (has_replay) notes.emplace_back("With crypto replay, recorded handshakes were replayed with their CPU times.");
  return notes;
}

}  // namespace

std::string format_baseline(const Results& results, const analysis::Summary& summary, std::uint32_t cell) {
  return format_named_value(*summary.cells[cell].baseline_setting, results.get_cell(*summary.cells[cell].baseline));
}

std::vector<std::string> format_summary_legend(const Results& results, const analysis::Summary& summary) {
  const auto has_matching_cell = [&](const auto& predicate) {
    return std::ranges::any_of(summary.selected_cells, [&](auto index) { return predicate(summary.cells[index]); });
  };
  const std::string baselines = describe_baselines(results, summary, summary.selected_cells);
  const bool has_speed_ups = has_matching_cell([](const CellSummary& cell) { return cell.full_handshake.has_value(); });
  std::string key = "In brackets: 95% intervals.";
  if (!baselines.empty()) key += std::format(" Δ: difference from {}.", baselines);
  if (!baselines.empty() && has_matching_cell([](const CellSummary& cell) { return cell.ok < cell.n; }))
    key += " Δmean counts a time-out or failure at its deadline.";
  if (has_speed_ups) key += " Speed-up: of P50, over the full handshake.";
  if (has_speed_ups || !baselines.empty()) key += " ≈: within noise.";
  for (const std::string& note : list_method_notes(results, summary)) key += " " + note;

  std::string totals = format_count(summary.n, "handshake");
  totals += summary.is_filtered() ? " selected" : " in " + format_rough_duration(summary.wall);
  if (!summary.is_filtered() && has_overlapping_samples(summary))
    totals += std::format(" ({} one after another)", format_rough_duration(summary.sample_time));
  if (results.get_header().source != RunKind::emulated)
    return {key, std::format("{}, with {}.", totals, results.get_header().peer)};
  totals += std::format("; {} run again", format_share(summary.rerun_share));
  const std::uint64_t seed = results.get_cells().front().seed;
  if (std::ranges::all_of(results.get_cells(), [&](const Cell& cell) { return cell.seed == seed; }))
    totals += std::format("; seed {}", seed);
  return {key, totals + "."};
}

DescribedTable build_experiment_table(const Results& results, const analysis::Summary& summary,
                                      const Experiment& experiment) {
  const SummaryTableBuilder builder{results, summary, experiment.cells, Naming::settings};
  return {builder.format_description(), builder.build_table(SummaryTableBuilder::Content::both)};
}

Document build_summary_document(const Results& results, const analysis::Summary& summary, const SummaryLayout& layout) {
  const Plan& plan = results.get_header().plan;
  Document document;
  document.title = plan.title;
  if (layout.column_names.empty()) {
    for (const Experiment& experiment : plan.experiments)
      add_experiment_tables(document, results, summary, experiment, layout.naming);
  } else {
    const CellLabels labels{plan.cells, summary.selected_cells, results.get_header().source};
    const std::string& common = labels.get_common_label();
    document.add_heading(std::format("{}{}{}", describe_metric(summary), common.empty() ? "" : ": ",
                                     layout.naming == Naming::proper ? format_proper_names(common) : common));
    document.add_blank_line();
    document.add_table(build_summary_columns_table(results, summary, layout.column_names, layout.naming));
    document.add_blank_line();
  }
  std::vector<std::string> legend = format_summary_legend(results, summary);
  if (layout.naming == Naming::proper || !layout.column_names.empty()) {
    legend.erase(legend.begin());
    legend.append_range(list_method_notes(results, summary));
  }
  for (const std::string& line : legend) document.add_paragraph({line, Tone::dim});
  for (const std::string& line : list_summary_warnings(results, summary)) document.add_line({line, Tone::warning});
  return document;
}

}  // namespace pqshake::report
