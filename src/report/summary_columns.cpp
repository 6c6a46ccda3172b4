// A summary as one flat row for each cell: its CSV, and `--columns`.

#include <algorithm>
#include <cmath>
#include <format>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "model/sample_columns.h"
#include "report/columns.h"
#include "report/formats/csv.h"
#include "report/labels.h"
#include "report/names.h"
#include "report/summary.h"

namespace pqshake::report {
namespace {

using FieldRow = std::vector<NamedField>;

Field make_optional_field(bool has_value, double number) {
  return has_value && !std::isnan(number) ? Field{number} : Field{};
}

void append_estimate_fields(FieldRow& row, std::string_view name, const analysis::Estimate& ms, bool has_value,
                            bool has_interval) {
  row.push_back({std::format("{}_ms", name), make_optional_field(has_value, ms.value)});
  row.push_back({std::format("{}_low_ms", name), make_optional_field(has_interval, ms.low)});
  row.push_back({std::format("{}_high_ms", name), make_optional_field(has_interval, ms.high)});
}

FieldRow list_statistic_fields(const analysis::Summary& summary, std::uint32_t index) {
  const analysis::CellSummary& cell = summary.cells[index];
  FieldRow row{{"metric", std::string{summary.metric}},
               {"n", cell.n},
               {"ok", cell.ok},
               {"timeouts", cell.timeouts},
               {"failures", cell.failures},
               {"mean_ms", make_optional_field(cell.mean_ms.has_value(), cell.mean_ms.value_or(0))},
               {"deadline_mean_ms", make_optional_field(true, cell.deadline_mean_ms)}};
  for (const auto [i, percent] : std::views::enumerate(analysis::reported_percents)) {
    append_estimate_fields(row, std::format("p{}", percent), cell.percentiles_ms.at(i), cell.n > 0,
                           cell.has_interval.at(i));
  }
  const bool has_baseline = cell.baseline.has_value();
  row.push_back({"baseline", std::string{has_baseline ? cell.baseline_setting->key : "none"}});
  row.push_back({"baseline_cell", has_baseline ? Field{std::int64_t{*cell.baseline}} : Field{}});
  for (const auto [i, percent] : std::views::enumerate(analysis::reported_percents))
    append_estimate_fields(row, std::format("delta_p{}", percent), cell.added_ms.at(i), has_baseline, has_baseline);
  append_estimate_fields(row, "delta_mean", cell.added_mean_ms, has_baseline, has_baseline);
  row.push_back({"speed_up", make_optional_field(cell.has_speed_up(), cell.speed_up.value)});
  return row;
}

/// The selected columns of each selected cell. There is at least one row.
std::vector<FieldRow> list_summary_rows(const Results& results, const analysis::Summary& summary,
                                        std::span<const std::string> column_names, bool fills_settings) {
  std::vector<FieldRow> rows;
  rows.reserve(summary.selected_cells.size());
  std::vector<std::size_t> column_indices;
  for (const std::uint32_t index : summary.selected_cells) {
    const Cell& cell = results.get_cell(index);
    FieldRow fields = get_cell_fields(cell, results.get_header().source);
    if (fills_settings) fill_empty_settings(fields, cell, results.get_header().source);
    const auto trailing = std::ranges::stable_partition(
        fields, [](const NamedField& field) { return std::ranges::contains(leading_settings, field.name); });
    fields.insert_range(trailing.begin(), list_statistic_fields(summary, index));
    fields.push_back({"modelled", std::int64_t{has_modelled_part(cell)}});
    fields.push_back({"cell", std::int64_t{index}});
    if (column_indices.empty()) column_indices = select_columns(fields, column_names);
    rows.emplace_back(std::from_range, column_indices | std::views::transform([&](auto i) { return fields[i]; }));
  }
  return rows;
}

TableCell make_field_cell(const NamedField& field, bool is_statistic, Naming naming) {
  if (const auto* text = std::get_if<std::string>(&field.value))
    return naming == Naming::proper ? format_proper_names(*text) : *text;
  const auto* number = std::get_if<double>(&field.value);
  if (!number || !is_statistic) return format_csv_field(field.value);
  if (field.name == "speed_up") return quantity::Ratio{*number};
  if (field.name.starts_with("delta_")) return quantity::MillisecondsDelta{*number};
  return quantity::Milliseconds{*number};
}

}  // namespace

std::string format_summary_csv(const Results& results, const analysis::Summary& summary,
                               std::span<const std::string> column_names) {
  const std::vector<FieldRow> rows = list_summary_rows(results, summary, column_names, true);
  std::string text = join_items(rows.front() | std::views::transform(&NamedField::name), ",") + '\n';
  for (const FieldRow& row : rows) {
    text += join_items(row | std::views::transform(&NamedField::value) | std::views::transform(format_csv_field), ",");
    text += '\n';
  }
  return text;
}

Json build_summary_columns_json(const Results& results, const analysis::Summary& summary,
                                std::span<const std::string> column_names) {
  Json cells = Json::array();
  for (const FieldRow& row : list_summary_rows(results, summary, column_names, false)) cells.push_back(to_json(row));
  return cells;
}

Table build_summary_columns_table(const Results& results, const analysis::Summary& summary,
                                  std::span<const std::string> column_names, Naming naming) {
  const std::vector<FieldRow> rows = list_summary_rows(results, summary, column_names, true);
  const FieldRow statistics = list_statistic_fields(summary, 0);
  std::vector<Table::Column> columns;
  columns.reserve(rows.front().size());
  for (const auto& [name, value] : rows.front())
    columns.push_back({name, std::holds_alternative<std::string>(value) ? Table::Align::left : Table::Align::right});
  Table table{std::move(columns)};
  for (const FieldRow& row : rows) {
    table.add_row({std::from_range, row | std::views::transform([&](const NamedField& field) {
                                      return make_field_cell(
                                          field, std::ranges::contains(statistics, field.name, &NamedField::name),
                                          naming);
                                    })});
  }
  return table;
}

}  // namespace pqshake::report
