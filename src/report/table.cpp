#include "report/table.h"

#include <algorithm>

namespace pqshake::report {

bool Table::Row::is_empty() const { return std::ranges::all_of(cells, &TableCell::is_empty); }

Table::Table(std::vector<Column> columns) : columns_{std::move(columns)} {
  std::vector<TableCell> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.emplace_back(column.heading, Tone::bold);
  add_row(std::move(headings));
}

void Table::add_row(std::vector<TableCell> cells) {
  cells.resize(columns_.size());
  rows_.push_back({std::move(cells)});
}

void Table::add_caption(TableCell caption) { rows_.push_back({{std::move(caption)}, true}); }

}  // namespace pqshake::report
