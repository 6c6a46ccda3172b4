#include "report/formats/text_table.h"

#include <algorithm>
#include <ranges>

namespace pqshake::report {
namespace {

using TableRows = std::vector<Table::Row>;
using TableColumns = std::span<const Table::Column>;

std::string render_aligned_rows(TableColumns columns, const TableRows& rows, Colour colour) {
  std::vector<std::size_t> widths(columns.size());
  for (const Table::Row& row : rows) {
    for (std::size_t i = 0; i < widths.size() && !row.is_caption; ++i) {
      widths[i] = std::max(widths[i], get_display_width(format_cell(row.cells[i])));
    }
  }
  std::string text;
  for (const Table::Row& row : rows) {
    std::string line = row.is_caption ? apply_tone(format_cell(row.cells[0]), row.cells[0].tone, colour) : "";
    for (std::size_t i = 0; i < widths.size() && !row.is_caption; ++i) {
      const std::string plain = format_cell(row.cells[i]);
      const std::string padding(widths[i] - get_display_width(plain), ' ');
      const std::string content = apply_tone(plain, row.cells[i].tone, colour);
      if (i > 0 && widths[i] > 0) line += columns[i].close ? " " : "  ";
      line += columns[i].align == Table::Align::left ? content + padding : padding + content;
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

bool fits_in_width(TableColumns columns, const TableRows& rows, std::size_t max_width) {
  const std::string text = render_aligned_rows(columns, rows, Colour::off);
  return std::ranges::all_of(std::views::split(text, '\n'),
                             [&](const auto& line) { return get_display_width(std::string_view{line}) <= max_width; });
}

TableRows move_first_column_above(const TableRows& rows) {
  TableRows result;
  for (Table::Row row : rows) {
    if (!row.is_caption) {
      if (!row.cells.front().is_empty()) result.push_back({{row.cells.front()}, true});
      row.cells.front() = {};
    }
    result.push_back(std::move(row));
  }
  return result;
}

TableRows move_close_columns_below(TableColumns columns, const TableRows& rows) {
  TableRows result;
  for (Table::Row row : rows) {
    Table::Row below{std::vector<TableCell>(columns.size())};
    for (std::size_t i = 1; i < row.cells.size(); ++i) {
      if (columns[i].close) std::swap(below.cells[i - 1], row.cells[i]);
    }
    result.push_back(std::move(row));
    if (!below.is_empty()) result.push_back(std::move(below));
  }
  return result;
}

TableRows fit_rows(TableColumns columns, const TableRows& rows, std::size_t max_width) {
  if (fits_in_width(columns, rows, max_width)) return rows;
  TableRows stacked = move_close_columns_below(columns, rows);
  if (fits_in_width(columns, stacked, max_width)) return stacked;
  TableRows labelled = move_first_column_above(rows);
  if (fits_in_width(columns, labelled, max_width)) return labelled;
  return move_first_column_above(stacked);
}

}  // namespace

std::string render_text_table(const Table& table, Colour colour, std::optional<std::size_t> max_width) {
  const TableColumns columns = table.get_columns();
  const TableRows rows{std::from_range, table.get_rows().subspan(table.get_rows().front().is_empty() ? 1 : 0)};
  return render_aligned_rows(columns, max_width ? fit_rows(columns, rows, *max_width) : rows, colour);
}

}  // namespace pqshake::report
