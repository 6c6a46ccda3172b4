#pragma once

#include <set>
#include <string>

#include "model/records.h"
#include "store/database.h"

// Writes the rows that describe a run. Every insertion names its columns.

namespace pqshake::store {

/// `INSERT INTO table (columns) VALUES (?, ...)`
[[nodiscard]] std::string make_insert(std::string_view table, std::span<const std::string_view> columns);

class CellInserter {
 public:
  CellInserter(const Database& database, RunKind source);

  /// Stores the cell's loss key, which it derives if the cell has none yet.
  void insert_cell(std::size_t cell_index, const Cell& cell, std::optional<std::uint32_t> of_cell = {},
                   std::optional<std::uint32_t> of_batch = {});
  void insert_inputs(std::size_t cell_index, const Cell& cell);

 private:
  void insert_recorded_link(const RecordedLink& link);

  const Database* database_;
  Statement insert_cell_;
  Statement insert_input_;
  RunKind source_;
  std::set<std::string> recorded_link_labels_;
};

/// With its environment. A session whose `started` is empty starts now. No credential is stored.
void insert_session(const Database& database, std::int64_t session_index, const RunSession& session);

}  // namespace pqshake::store
