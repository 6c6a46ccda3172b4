#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/bytes.h"
#include "base/error.h"
#include "base/units.h"
#include "model/settings.h"
#include "store/trace_codec.h"

struct sqlite3;
struct sqlite3_stmt;

namespace pqshake::store {

/// Owns one SQLite connection. Its errors name the file, the cause and the remedy.
class Database {
 public:
  /// Opens an existing file: for writing if that is allowed, so that SQLite can roll back an interrupted write.
  explicit Database(const std::filesystem::path& path);
  [[nodiscard]] static Database create_in_memory();

  void execute_sql(const std::string& sql) const;
  /// False if another connection held the file for longer than `timeout`. A transaction then stays open.
  [[nodiscard]] bool try_execute(const std::string& sql, Duration timeout) const;
  [[nodiscard]] bool is_read_only() const;
  /// The bytes of the file that would hold this database.
  [[nodiscard]] ByteBuffer serialize_to_bytes() const;

  [[nodiscard]] InputError make_damage_error(std::string_view detail) const;

 private:
  friend class Statement;
  Database(const std::string& location, std::string name);
  void check_result(int code) const;

  std::string name_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

/// A prepared statement. Its `Database` must not be moved. A `Duration` is stored as microseconds.
class Statement {
 public:
  Statement(const Database& database, std::string_view sql);

  /// Resets the statement and binds `values` to its first parameters.
  template <class... T>
  Statement& bind_all(const T&... values) {
    reset_statement();
    (bind_next(values), ...);
    return *this;
  }

  /// Ends a query before its last row, and so releases its lock on the file.
  void reset_statement();

  /// Binds the next parameter.
  template <class T>
  void bind_next(const T& value) {
    if constexpr (requires { value.has_value(); }) {
      value ? bind_next(*value) : bind_null();
    } else if constexpr (std::same_as<T, Duration>) {
      bind_integer(to_microseconds(value));
    } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
      bind_integer(static_cast<std::int64_t>(value));
    } else if constexpr (std::same_as<T, ByteBuffer>) {
      bind_blob(value);
    } else if constexpr (std::same_as<T, Field>) {
      bind_field(value);
    } else {
      bind_text(value);
    }
  }

  /// Moves to the next row. False if there is none.
  bool step_row();

  /// Reads the row's next columns. A view is valid until the next `step`.
  template <class... T>
  void read_columns(T&... values) {
    (read_column(values), ...);
  }

  /// Returns the first column of the first row, or `T{}` if there is no row.
  template <class T>
  [[nodiscard]] T read_scalar() {
    T value{};
    if (step_row()) read_columns(value);
    reset_statement();
    return value;
  }

 private:
  template <class T>
  void read_column(T& value) {
    if constexpr (requires { value.has_value(); }) {
      value.reset();
      if (!skip_null()) read_column(value.emplace());
    } else if constexpr (std::same_as<T, Duration>) {
      value = read_duration();
    } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
      value = static_cast<T>(read_integer());
    } else if constexpr (std::same_as<T, ByteView>) {
      value = read_blob();
    } else {
      value = read_text();
    }
  }

  void bind_null();
  void bind_integer(std::int64_t value);
  void bind_text(std::string_view text);
  void bind_blob(ByteView bytes);
  void bind_field(const Field& field);
  bool skip_null();
  std::int64_t read_integer();
  Duration read_duration();
  std::string_view read_text();
  ByteView read_blob();

  const Database* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int parameter_index_ = 0;
  int column_index_ = 0;
};

}  // namespace pqshake::store
