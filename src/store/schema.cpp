#include "store/schema.h"

#include <algorithm>
#include <cstring>
#include <format>
#include <fstream>

#include "base/text.h"
#include "model/sample_columns.h"
#include "store/journal.h"

namespace pqshake::store {
namespace {

// Traces have a table of their own so that a scan of the times does not read them.
constexpr std::string_view tables = R"(
PRAGMA application_id = {0};
PRAGMA user_version = {1};
CREATE TABLE plan (title TEXT, text TEXT, drawn_seed INTEGER, shard INTEGER, shards INTEGER, source TEXT, peer TEXT);
CREATE TABLE cells (
  cell INTEGER PRIMARY KEY, recheck_of_cell INTEGER REFERENCES cells, recheck_of_batch INTEGER,
  settings TEXT NOT NULL, client_turns TEXT, server_turns TEXT,
  {2}, loss_key INTEGER, draw_indexing INTEGER);
CREATE TABLE experiments (name TEXT NOT NULL, cell INTEGER NOT NULL REFERENCES cells);
CREATE TABLE sessions (
  session INTEGER PRIMARY KEY, host TEXT, command TEXT, serial INTEGER, started TEXT, wall_us INTEGER, ended INTEGER);
CREATE TABLE environment (session INTEGER NOT NULL REFERENCES sessions, key TEXT NOT NULL, value TEXT);
CREATE TABLE attempts (
  id INTEGER PRIMARY KEY, session INTEGER NOT NULL REFERENCES sessions,
  {3});
CREATE UNIQUE INDEX one_of_each_sample ON attempts (cell, sample) WHERE NOT superseded;
CREATE TABLE traces (id INTEGER PRIMARY KEY REFERENCES attempts, trace BLOB NOT NULL, version INTEGER NOT NULL);
CREATE TABLE documents (name TEXT PRIMARY KEY, json TEXT NOT NULL);
)";

constexpr std::string_view views = R"(
CREATE VIEW samples AS SELECT {0}
  FROM {1} WHERE NOT superseded AND recheck_of_cell IS NULL;
CREATE VIEW recheck_samples AS SELECT {0}, recheck_of_cell, recheck_of_batch
  FROM {1} WHERE NOT superseded AND recheck_of_cell IS NOT NULL;
)";

/// A declared type lets `WHERE mtu = '1500'` match, and tells R the type of a column of NULLs. A setting whose default
/// is NULL takes the type of its last example.
std::string format_column_definition(NamedField field) {
  const auto setting = std::ranges::find(get_all_settings(), field.name, &Setting::get_column);
  if (field.name.ends_with("_ms")) field.value = 0.0;
  if (field.value == Field{} && setting != get_all_settings().end()) {
    Cell cell;
    setting->parse(cell, split_text(setting->examples, ',').back());
    field.value = setting->field ? setting->field(cell) : Field{};
  }
  constexpr std::array types{"TEXT", "INTEGER", "REAL", "TEXT"};
  return std::format(R"("{}" {})", field.name, types.at(field.value.index()));
}

std::string format_setting_definitions() {
  return join_items(get_setting_fields(Cell{}) | std::views::transform(format_column_definition), ", ");
}

std::string format_attempt_definitions() {
  std::vector<std::string> columns;
  const StoredSample row;
  for_each_column(row.sample, row.facts, [&]<class T>(std::string_view name, const T& /*member*/) {
    columns.push_back(std::format("{} {}", name, std::same_as<T, std::string> ? "TEXT" : "INTEGER"));
  });
  return join_items(columns, ", ");
}

std::string format_view_columns() {
  std::vector<std::string> columns{"id"};
  for (const std::string_view name : leading_settings) columns.push_back(std::format(R"("{}")", name));
  for (const SampleColumn& column : get_sample_columns()) {
    columns.push_back(column.sql.empty() ? std::string{column.name} : std::format("{} AS {}", column.sql, column.name));
  }
  for (const NamedField& field : get_setting_fields(Cell{})) {
    if (std::ranges::count(leading_settings, field.name) == 0) columns.push_back(std::format(R"("{}")", field.name));
  }
  return std::format("{}, cell, host", join_items(columns, ", "));
}

bool has_column(const Database& database, std::string_view table, std::string_view column,
                std::string_view schema = "main") {
  Statement query{database, "SELECT count(*) FROM pragma_table_info(?, ?) WHERE name = ?"};
  return query.bind_all(table, schema, column).read_scalar<int>() > 0;
}

void create_views(const Database& database) {
  database.execute_sql(
      std::format(views, format_view_columns(), "attempts JOIN cells USING (cell) JOIN sessions USING (session)"));
}

/// Reads SQLite's header without SQLite, which may write to a database merely to open it.
/// Returns whether the file is in write-ahead mode.
bool check_header(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    throw InputError{std::format("cannot read {}: {}", name, error ? error.message() : "it is not a file")};
  }
  std::ifstream file{path, std::ios::binary};
  if (!file) throw InputError{std::format("cannot read {}: {}", name, std::strerror(errno))};
  std::array<std::uint8_t, 100> header{};
  file.read(reinterpret_cast<char*>(header.data()), header.size());
  const auto read_u32_at = [&](std::size_t offset) {
    return ByteReader{ByteView{header}.subspan(offset)}.read_u32("header").value();
  };
  constexpr std::string_view magic = "SQLite format 3";
  if (file.gcount() == 0) throw InputError{std::format("{} is empty, and so not a pqshake results file", name)};
  if (!std::equal(magic.begin(), magic.end(), header.begin()) || read_u32_at(68) != application_id) {
    throw InputError{std::format("{} is not a pqshake results file: 'pqshake run' writes one", name)};
  }
  if (std::cmp_greater(read_u32_at(60), format_version)) {
    throw InputError{std::format("{} has format {}, which is newer than this pqshake's {}: upgrade pqshake", name,
                                 read_u32_at(60), format_version)};
  }
  return header[18] == 2;
}

}  // namespace

std::vector<std::string_view> list_attempt_columns() {
  std::vector<std::string_view> names;
  const StoredSample row;
  for_each_column(row.sample, row.facts, [&](std::string_view name, const auto& /*member*/) { names.push_back(name); });
  return names;
}

int read_format_version(const Database& database) {
  return Statement{database, "PRAGMA user_version"}.read_scalar<int>();
}

std::string format_select_list(const Database& database, std::string_view table,
                               std::span<const std::string_view> columns, std::string_view schema) {
  const auto select = [&](std::string_view name) { return has_column(database, table, name, schema) ? name : "NULL"; };
  return join_items(columns | std::views::transform(select), ", ");
}

void create_schema(const Database& database) {
  database.execute_sql(
      std::format(tables, application_id, format_version, format_setting_definitions(), format_attempt_definitions()));
  create_views(database);
  database.execute_sql(std::string{inputs_table});
}

void add_missing_setting_columns(const Database& database) {
  const auto source_name = Statement{database, "SELECT source FROM plan"}.read_scalar<std::string>();
  const auto source = static_cast<RunKind>(std::ranges::find(source_names, source_name) - source_names.begin());
  std::vector<NamedField> missing = get_cell_fields(Cell{}, source);
  std::erase_if(missing, [&](const NamedField& field) { return has_column(database, "cells", field.name); });
  if (!has_column(database, "cells", "draw_indexing"))
    database.execute_sql("ALTER TABLE cells ADD COLUMN draw_indexing INTEGER");
  if (missing.empty()) return;
  database.execute_sql("BEGIN IMMEDIATE; DROP VIEW samples; DROP VIEW recheck_samples");
  for (const NamedField& field : missing) {
    database.execute_sql("ALTER TABLE cells ADD COLUMN " + format_column_definition(field));
    Statement{database, std::format(R"(UPDATE cells SET "{}" = ?)", field.name)}.bind_all(field.value).step_row();
  }
  create_views(database);
  database.execute_sql("COMMIT");
}

Database open_results(const std::filesystem::path& path) {
  const bool has_log = check_header(path);
  check_journal_names(path);
  Database database{path};
  if (has_log) {
    // If the run was killed, this makes its results one file again.
    try {
      if (!database.is_read_only()) leave_write_ahead_mode(database);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): on a full disk, the log can still be read.
    }
    return database;
  }
  const auto pages = Statement{database, "PRAGMA page_count"}.read_scalar<std::uintmax_t>();
  const auto page_size = Statement{database, "PRAGMA page_size"}.read_scalar<std::uintmax_t>();
  if (std::filesystem::file_size(path) < pages * page_size)
    throw database.make_damage_error("the last page is truncated");
  return database;
}

}  // namespace pqshake::store
