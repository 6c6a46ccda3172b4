#include "store/writer.h"

#include <format>

#include "base/clock.h"
#include "base/text.h"
#include "store/format1.h"
#include "store/journal.h"
#include "store/rows.h"
#include "store/schema.h"

namespace pqshake::store {
namespace {

using namespace std::chrono_literals;

constexpr Duration save_interval = 500ms;

/// Built in memory and written at once, so that no kill leaves a file without its plan.
ByteBuffer serialize_empty_results(const RunHeader& header) {
  const auto& [plan, shard, source, peer] = header;
  const Database database = Database::create_in_memory();
  create_schema(database);
  database.execute_sql("BEGIN");
  Statement{database,
            "INSERT INTO plan (title, text, drawn_seed, shard, shards, source, peer) VALUES (?, ?, ?, ?, ?, ?, ?)"}
      .bind_all(plan.title, plan.text, plan.drawn_seed, shard.number, shard.count,
                source_names.at(static_cast<std::size_t>(source)), peer)
      .step_row();
  CellInserter cells{database, source};
  for (std::size_t cell_index = 0; cell_index < plan.cells.size(); ++cell_index)
    cells.insert_cell(cell_index, plan.cells[cell_index]);
  Statement member{database, "INSERT INTO experiments (name, cell) VALUES (?, ?)"};
  for (const Experiment& experiment : plan.experiments) {
    for (const std::uint32_t cell : experiment.cells) member.bind_all(experiment.name, cell).step_row();
  }
  database.execute_sql("COMMIT");
  return database.serialize_to_bytes();
}

FileLock create_results(const std::filesystem::path& path, IfExists if_exists, const RunHeader& header) {
  const OutputFile output{path, if_exists};
  check_journal_names(path);
  const FileLock replaced = output.would_replace_content() ? lock_file(path) : FileLock{};
  FileLock claim = lock_file(output.write_content(serialize_empty_results(header)));
  check_journal_names(claim.path);
  remove_journals(claim.path);
  return claim;
}

FileLock lock_results(const std::filesystem::path& path) {
  (void)open_results(path);  // Its errors say more than those of opening the file to write.
  return lock_file(path);
}

Database open_for_writing(const std::filesystem::path& path) {
  Database database = open_results(path);
  add_missing_setting_columns(database);
  if (read_format_version(database) == 1) migrate_format1(database, ResultsFile{path});
  // In rollback mode, spilling the cache would have to wait for readers.
  database.execute_sql("PRAGMA cache_spill = OFF; PRAGMA cache_size = -8000");
  return database;
}

std::string make_attempt_insert() {
  std::vector<std::string_view> columns{"session"};
  columns.append_range(list_attempt_columns());
  return make_insert("attempts", columns);
}

}  // namespace

/// Open only while there is something to add, because closing any other descriptor of the file, as a `ResultsFile` of
/// this process does, would drop SQLite's locks.
struct WriteConnection {
  explicit WriteConnection(const std::filesystem::path& path) : database{open_for_writing(path)} {}

  [[nodiscard]] std::int64_t query_integer(std::string_view query) const {
    return Statement{database, query}.read_scalar<std::int64_t>();
  }

  Database database;
  Statement insert_attempt{database, make_attempt_insert()};
  Statement insert_trace{database, "INSERT INTO traces (id, trace, version) VALUES (last_insert_rowid(), ?, ?)"};
  bool is_in_transaction = false;
};

namespace {

void copy_shard(const WriteConnection& connection, const Results& shard) {
  const Database& database = connection.database;
  Statement{database, "ATTACH ? AS shard"}.bind_all(std::filesystem::absolute(shard.get_path()).string()).step_row();
  database.execute_sql("BEGIN; CREATE TEMP TABLE limits (cell INTEGER PRIMARY KEY, sample_limit INTEGER)");
  for (const auto& [cell, limit] : shard.get_index_limits()) {
    Statement{database, "INSERT INTO limits (cell, sample_limit) VALUES (?, ?)"}.bind_all(cell, limit).step_row();
  }
  const std::int64_t first_session = connection.query_integer("SELECT count(*) FROM main.sessions");
  for (const auto& [index, stored] : shard.get_sessions() | std::views::enumerate) {
    RunSession session = stored;
    session.ended = true;  // What a kill would bias is left out.
    insert_session(database, first_session + index, session);
  }
  const bool has_versions = Statement{database, "PRAGMA shard.user_version"}.read_scalar<int>() > 1;
  database.execute_sql(std::format(
      R"(
      INSERT INTO main.attempts (id, session, {2}) SELECT id + {1}, session + {0}, {3}
        FROM shard.attempts LEFT JOIN limits USING (cell) WHERE sample_limit IS NULL OR sample < sample_limit;
      INSERT INTO main.traces (id, trace, version) SELECT id + {1}, trace, {4} FROM shard.traces AS old
        WHERE EXISTS (SELECT 1 FROM main.attempts WHERE id = old.id + {1});
      INSERT OR IGNORE INTO main.documents (name, json) SELECT name, json FROM shard.documents;
      DROP TABLE limits;
      COMMIT;
      DETACH shard;)",
      first_session, connection.query_integer("SELECT max(id) FROM main.attempts"),
      join_items(list_attempt_columns(), ", "),
      format_select_list(database, "attempts", list_attempt_columns(), "shard"), has_versions ? "version" : "1"));
}

}  // namespace

struct Writer::State {
  WriteConnection& get_connection() { return connection ? *connection : connection.emplace(claim.path); }

  WriteConnection& begin_transaction() {
    if (!std::exchange(get_connection().is_in_transaction, true)) connection->database.execute_sql("BEGIN IMMEDIATE");
    return *connection;
  }

  bool try_save(Duration timeout) {
    if (session) {
      Statement{begin_transaction().database, "UPDATE sessions SET wall_us = ? WHERE session = ?"}
          .bind_all(get_monotonic_time() - session_start, *session)
          .step_row();
    }
    if (connection && connection->is_in_transaction) {
      if (!connection->database.try_execute("COMMIT", timeout)) return false;
      connection->is_in_transaction = false;
    }
    last_save = get_monotonic_time();
    return true;
  }

  FileLock claim;  // Closed last: closing any descriptor of a file drops the locks that SQLite has on it.
  std::optional<WriteConnection> connection;
  std::optional<std::int64_t> session;
  Instant session_start;
  Instant last_save;
};

Writer::Writer(const std::filesystem::path& path, IfExists if_exists, const RunHeader& header)
    : state_{std::make_unique<State>(create_results(path, if_exists, header))} {}

Writer::Writer(const std::filesystem::path& path) : state_{std::make_unique<State>(lock_results(path))} {}

Writer::Writer(Writer&&) noexcept = default;
Writer& Writer::operator=(Writer&&) noexcept = default;
Writer::~Writer() = default;

const std::filesystem::path& Writer::get_path() const { return state_->claim.path; }

void Writer::begin_session(const RunSession& session) {
  commit_samples();
  enter_write_ahead_mode(state_->get_connection().database, get_path());
  const WriteConnection& connection = state_->begin_transaction();
  state_->session = connection.query_integer("SELECT count(*) FROM sessions");
  state_->session_start = get_monotonic_time();
  insert_session(connection.database, *state_->session, session);
  state_->try_save(20ms);
}

void Writer::add_sample(const Sample& sample, const SampleFacts& facts) {
  WriteConnection& connection = state_->begin_transaction();
  Statement& insert = connection.insert_attempt.bind_all(state_->session);
  for_each_column(sample, facts, [&](std::string_view /*name*/, const auto& member) { insert.bind_next(member); });
  insert.step_row();
  if (sample.trace != Trace{}) connection.insert_trace.bind_all(encode_trace(sample.trace), trace_version).step_row();
}

std::uint32_t Writer::add_recheck(const Recheck& recheck) {
  const WriteConnection& connection = state_->begin_transaction();
  const auto cell_index = static_cast<std::uint32_t>(connection.query_integer("SELECT count(*) FROM cells"));
  CellInserter{connection.database, RunKind::emulated}.insert_cell(cell_index, recheck.cell, recheck.of_cell,
                                                                   recheck.of_batch);
  return cell_index;
}

void Writer::put_document(std::string_view name, std::string_view json) {
  Statement{state_->begin_transaction().database, "INSERT OR REPLACE INTO documents (name, json) VALUES (?, ?)"}
      .bind_all(name, json)
      .step_row();
}

void Writer::update_inputs(std::span<const Cell> cells) {
  const Database& database = state_->begin_transaction().database;
  Statement{database, "DELETE FROM inputs WHERE cell < ?"}.bind_all(cells.size()).step_row();
  CellInserter inserter{database, RunKind::emulated};
  for (std::size_t cell_index = 0; cell_index < cells.size(); ++cell_index)
    inserter.insert_inputs(cell_index, cells[cell_index]);
}

void Writer::import_file(std::span<const std::filesystem::path> shards) {
  commit_samples();
  const WriteConnection& connection = state_->get_connection();
  connection.database.execute_sql("PRAGMA cache_spill = ON; PRAGMA application_id = 0");
  for (const std::filesystem::path& shard : shards) copy_shard(connection, ResultsFile{shard});
  connection.database.execute_sql(std::format("PRAGMA application_id = {}", application_id));
  commit_samples();
}

void Writer::save_if_due() {
  if (get_monotonic_time() - state_->last_save >= save_interval) state_->try_save(20ms);
}

void Writer::commit_samples() {
  if (!state_->try_save(10min))
    throw Error{std::format("cannot save to {}: another program keeps reading it", get_path().string())};
  if (state_->session || !state_->connection) return;
  leave_write_ahead_mode(state_->connection->database);
  state_->connection.reset();
}

void Writer::finish_session() {
  Statement{state_->begin_transaction().database, "UPDATE sessions SET ended = 1, wall_us = ? WHERE session = ?"}
      .bind_all(get_monotonic_time() - state_->session_start, state_->session)
      .step_row();
  state_->session.reset();
  commit_samples();
}

}  // namespace pqshake::store
