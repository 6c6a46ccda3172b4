#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/table_cell.h"
#include "report/terminal.h"

namespace pqshake::report {

/// Rows of typed cells. It is part of a `Document`, and knows no output format.
class Table {
 public:
  enum class Align : std::uint8_t { left, right };

  struct Column {
    std::string heading;
    Align align = Align::left;
    bool close = false;  // Qualifies the previous column, as an interval does, and is rendered close to it.
  };

  struct Row {
    std::vector<TableCell> cells;  // One per column, or exactly one in a caption.
    bool is_caption = false;

    [[nodiscard]] bool is_empty() const;
  };

  /// If no column has a heading, the heading row is not rendered.
  explicit Table(std::vector<Column> columns);

  /// Pads `cells` to the column count.
  void add_row(std::vector<TableCell> cells);
  /// A row that spans all columns and does not affect their widths. An empty `caption` separates groups of rows.
  void add_caption(TableCell caption = {});

  [[nodiscard]] std::span<const Column> get_columns() const { return columns_; }
  /// The heading row comes first.
  [[nodiscard]] std::span<const Row> get_rows() const { return rows_; }

 private:
  std::vector<Column> columns_;
  std::vector<Row> rows_;
};

}  // namespace pqshake::report
