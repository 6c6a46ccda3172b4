#include "store/database.h"

#include <sqlite3.h>

#include <cstring>
#include <format>

namespace pqshake::store {
namespace {

constexpr int default_timeout_ms = 30'000;

}  // namespace

// An absolute path cannot be taken for a URI or for ":memory:".
Database::Database(const std::filesystem::path& path) : Database{std::filesystem::absolute(path), path} {}

Database Database::create_in_memory() { return {":memory:", "the new results file"}; }

Database::Database(const std::string& location, std::string name)
    : name_{std::move(name)}, handle_{nullptr, sqlite3_close_v2} {
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(location.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check_result(code);
  sqlite3_busy_timeout(handle, default_timeout_ms);
  execute_sql("PRAGMA trusted_schema = OFF");
}

void Database::execute_sql(const std::string& sql) const {
  check_result(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

bool Database::try_execute(const std::string& sql, Duration timeout) const {
  sqlite3_busy_timeout(handle_.get(), static_cast<int>(to_ms(timeout)));
  const int code = sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr);
  if (code != SQLITE_BUSY) check_result(code);
  sqlite3_busy_timeout(handle_.get(), default_timeout_ms);
  return code == SQLITE_OK;
}

bool Database::is_read_only() const { return sqlite3_db_readonly(handle_.get(), "main") == 1; }

ByteBuffer Database::serialize_to_bytes() const {
  sqlite3_int64 size = 0;
  const std::unique_ptr<std::uint8_t, void (*)(void*)> bytes{sqlite3_serialize(handle_.get(), "main", &size, 0),
                                                             sqlite3_free};
  if (!bytes) throw std::bad_alloc{};
  return {bytes.get(), bytes.get() + size};
}

InputError Database::make_damage_error(std::string_view detail) const {
  return InputError{std::format("{} is cut off or damaged ({}): copy it again, or repeat the run", name_, detail)};
}

void Database::check_result(int code) const {
  if (code == SQLITE_OK) return;
  const int system_error = code == SQLITE_IOERR ? errno : 0;
  const std::string_view detail = sqlite3_errmsg(handle_.get());
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) throw make_damage_error(detail);
  if (code == SQLITE_FULL) throw Error{std::format("cannot write {}: the disk is full", name_)};
  if (code == SQLITE_BUSY) throw Error{std::format("another program keeps {} locked: close it there", name_)};
  const int extended_code = sqlite3_extended_errcode(handle_.get());
  if (extended_code == SQLITE_READONLY_ROLLBACK || extended_code == SQLITE_READONLY_DIRECTORY ||
      extended_code == SQLITE_READONLY_RECOVERY) {
    throw Error{std::format(
        "SQLite must write beside {0}: copy it, with any {0}-wal or {0}-journal, to a writable directory", name_)};
  }
  throw Error{std::format("cannot use {}: {}", name_, system_error != 0 ? std::strerror(system_error) : detail)};
}

Statement::Statement(const Database& database, std::string_view sql)
    : database_{&database}, handle_{nullptr, sqlite3_finalize} {
  sqlite3_stmt* handle = nullptr;
  database.check_result(
      sqlite3_prepare_v2(database.handle_.get(), sql.data(), static_cast<int>(sql.size()), &handle, nullptr));
  handle_.reset(handle);
}

bool Statement::step_row() {
  column_index_ = 0;
  const int code = sqlite3_step(handle_.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE) database_->check_result(code);
  return code == SQLITE_ROW;
}

void Statement::reset_statement() {
  sqlite3_reset(handle_.get());
  parameter_index_ = 0;
}

void Statement::bind_null() { database_->check_result(sqlite3_bind_null(handle_.get(), ++parameter_index_)); }

void Statement::bind_integer(std::int64_t value) {
  database_->check_result(sqlite3_bind_int64(handle_.get(), ++parameter_index_, value));
}

void Statement::bind_text(std::string_view text) {
  // A null pointer would bind NULL.
  database_->check_result(sqlite3_bind_text64(handle_.get(), ++parameter_index_, text.empty() ? "" : text.data(),
                                              text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind_blob(ByteView bytes) {
  database_->check_result(
      sqlite3_bind_blob64(handle_.get(), ++parameter_index_, bytes.data(), bytes.size(), SQLITE_TRANSIENT));
}

void Statement::bind_field(const Field& field) {
  if (const auto* integer = std::get_if<std::int64_t>(&field)) return bind_integer(*integer);
  if (const auto* text = std::get_if<std::string>(&field)) return bind_text(*text);
  const auto* number = std::get_if<double>(&field);
  if (!number) return bind_null();
  database_->check_result(sqlite3_bind_double(handle_.get(), ++parameter_index_, *number));
}

bool Statement::skip_null() {
  if (sqlite3_column_type(handle_.get(), column_index_) != SQLITE_NULL) return false;
  ++column_index_;
  return true;
}

std::int64_t Statement::read_integer() { return sqlite3_column_int64(handle_.get(), column_index_++); }

Duration Statement::read_duration() {
  const std::chrono::microseconds time{read_integer()};
  constexpr std::chrono::years max_duration{100};
  if (time > max_duration || time < -max_duration) {
    throw database_->make_damage_error(std::format("time out of range: {} us", time.count()));
  }
  return time;
}

std::string_view Statement::read_text() {
  const ByteView bytes = read_blob();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

ByteView Statement::read_blob() {
  const auto* bytes = static_cast<const std::uint8_t*>(sqlite3_column_blob(handle_.get(), column_index_));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column_index_++))};
}

}  // namespace pqshake::store
