#include "store/rows.h"

#include <format>

#include "base/command_line.h"
#include "base/text.h"
#include "model/inputs.h"
#include "model/recorded_link.h"
#include "model/values.h"
#include "store/schema.h"

namespace pqshake::store {
namespace {

std::string format_turns(const TurnCosts& turns) {
  return join_items(turns | std::views::transform([](TurnCost turn) { return to_text(turn); }), " ");
}

std::string make_cell_insert() {
  const std::vector<NamedField> fields = get_setting_fields(Cell{});
  std::vector<std::string_view> names{"cell",         "recheck_of_cell", "recheck_of_batch", "settings",
                                      "client_turns", "server_turns",    "loss_key",         "draw_indexing"};
  for (const NamedField& field : fields) names.emplace_back(field.name);
  return make_insert("cells", names);
}

}  // namespace

std::string make_insert(std::string_view table, std::span<const std::string_view> columns) {
  return std::format(R"(INSERT INTO {} ("{}") VALUES ({}))", table, join_items(columns, R"(", ")"),
                     join_items(std::views::repeat("?", columns.size()), ", "));
}

CellInserter::CellInserter(const Database& database, RunKind source)
    : database_{&database},
      insert_cell_{database, make_cell_insert()},
      insert_input_{database, "INSERT INTO inputs (cell, setting, path, sha256, description) VALUES (?, ?, ?, ?, ?)"},
      source_{source} {}

void CellInserter::insert_cell(std::size_t cell_index, const Cell& cell, std::optional<std::uint32_t> of_cell,
                               std::optional<std::uint32_t> of_batch) {
  insert_cell_.bind_all(cell_index, of_cell, of_batch, format_canonical_text(cell),
                        format_turns(cell.cpu[Side::client].turns), format_turns(cell.cpu[Side::server].turns),
                        get_stream_key(cell).get_bits(), cell.path.draw_indexing);
  for (const NamedField& field : get_cell_fields(cell, source_)) insert_cell_.bind_next(field.value);
  insert_cell_.step_row();
  insert_inputs(cell_index, cell);
  for (const RecordedLink& link : cell.path.recorded_link.values) insert_recorded_link(link);
}

void CellInserter::insert_recorded_link(const RecordedLink& link) {
  if (!link.delivery_times || !recorded_link_labels_.insert(link.label).second) return;
  database_->execute_sql(std::string{recorded_links_table});
  Statement{*database_, "INSERT OR IGNORE INTO recorded_links (label, delivery_times) VALUES (?, ?)"}
      .bind_all(link.label, format_delivery_times(*link.delivery_times))
      .step_row();
}

void CellInserter::insert_inputs(std::size_t cell_index, const Cell& cell) {
  for_each_input(cell, [&](const Setting& setting, const InputFile& input) {
    for (const std::string& path : input.paths)
      insert_input_.bind_all(cell_index, setting.key, path, input.sha256, input.description).step_row();
  });
}

void insert_session(const Database& database, std::int64_t session_index, const RunSession& session) {
  Statement{database,
            "INSERT INTO sessions (session, host, command, serial, started, wall_us, ended) "
            "VALUES (?, ?, ?, ?, coalesce(nullif(?, ''), strftime('%Y-%m-%dT%H:%M:%SZ', 'now')), ?, ?)"}
      .bind_all(session_index, session.host, remove_credentials(session.command_line), session.serial, session.started,
                session.wall, session.ended)
      .step_row();
  Statement insert{database, "INSERT INTO environment (session, key, value) VALUES (?, ?, ?)"};
  for (const auto& [key, value] : session.environment) insert.bind_all(session_index, key, value).step_row();
}

}  // namespace pqshake::store
