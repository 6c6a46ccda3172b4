// The tables of a document as CSV, with unrounded numbers. An empty line separates tables.

#include "report/formats/csv.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/text.h"
#include "report/render.h"

namespace pqshake::report {
namespace {

const analysis::Estimate* find_interval(const TableCell& cell) {
  const auto* number = std::get_if<Quantity>(&cell.value);
  if (!number) return nullptr;
  return number->visit([](const auto& alternative) -> const analysis::Estimate* {
    if constexpr (requires { alternative.estimate; }) return &alternative.estimate;
    return nullptr;
  });
}

Field make_number_field(double number) { return std::isfinite(number) ? Field{number} : Field{}; }

Field convert_to_field(const TableCell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell.value)) return std::string{trim_whitespace(*text)};
  return std::get<Quantity>(cell.value).visit([](const auto& number) -> Field {
    if constexpr (requires { number.estimate; }) {
      return make_number_field(number.estimate.value);
    } else if constexpr (std::integral<decltype(number.value)>) {
      return number.value;
    } else {
      return make_number_field(number.value);
    }
  });
}

std::string format_csv_line(const std::vector<Field>& fields) {
  return join_items(fields | std::views::transform(format_csv_field), ",") + '\n';
}

/// A column of intervals becomes two columns, named after the previous one. Captions become the first column.
std::string render_csv_table(const Table& table) {
  const auto columns = table.get_columns();
  const auto rows = table.get_rows().subspan(1);
  const bool has_captions = std::ranges::any_of(rows, &Table::Row::is_caption);
  std::vector<bool> has_intervals;
  std::vector<Field> fields;
  if (has_captions) fields.emplace_back(std::string{"caption"});
  for (std::size_t i = 0; i < columns.size(); ++i) {
    has_intervals.push_back(std::ranges::any_of(
        rows, [&](const Table::Row& row) { return !row.is_caption && find_interval(row.cells[i]); }));
    const std::string name{trim_whitespace(columns[columns[i].close && i > 0 ? i - 1 : i].heading)};
    if (has_intervals[i]) {
      fields.insert(fields.end(), {Field{name + " low"}, Field{name + " high"}});
    } else {
      fields.emplace_back(columns[i].close ? name + " note" : name);
    }
  }
  std::string text = format_csv_line(fields);
  Field caption;
  for (const Table::Row& row : rows) {
    if (row.is_caption) {
      caption = convert_to_field(row.cells[0]);
      continue;
    }
    fields.assign(has_captions ? 1 : 0, caption);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const analysis::Estimate* interval = find_interval(row.cells[i])) {
        fields.insert(fields.end(), {make_number_field(interval->low), make_number_field(interval->high)});
      } else if (has_intervals[i]) {
        fields.resize(fields.size() + 2);
      } else {
        fields.push_back(convert_to_field(row.cells[i]));
      }
    }
    text += format_csv_line(fields);
  }
  return text;
}

}  // namespace

std::string format_csv_field(const Field& field) {
  if (const auto* integer = std::get_if<std::int64_t>(&field)) return std::to_string(*integer);
  if (const auto* number = std::get_if<double>(&field)) return format_decimal(*number);
  if (!std::holds_alternative<std::string>(field)) return {};
  std::string text = escape_control_characters(std::get<std::string>(field));
  // pandas reads these as missing, even in quotes.
  constexpr auto missing_markers =
      std::to_array<std::string_view>({"NA", "N/A", "n/a", "#NA", "#N/A", "#N/A N/A", "<NA>", "NULL", "null", "NaN",
                                       "nan", "None", "1.#IND", "1.#QNAN"});
  if (trim_whitespace(text).find_first_of("=+-@") == 0 || std::ranges::contains(missing_markers, text))
    text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

std::string render_csv(const Document& document, const RenderOptions& options) {
  std::vector<std::string> tables;
  for (const auto& [content] : document.get_blocks()) {
    if (const auto* tabular = std::get_if<block::Tabular>(&content)) tables.push_back(render_csv_table(tabular->table));
    if (const auto* group = std::get_if<block::Group>(&content)) tables.push_back(render_csv(group->content, options));
  }
  std::erase(tables, "");
  return join_items(tables, "\n");
}

}  // namespace pqshake::report
