#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "model/json.h"

namespace pqshake::analysis {

/// Writes one JSON value as a line of ASCII, without building a tree. It exists for `inspect --json`, which takes
/// two to three times as long with the library (bench/inspect/compare.py). All other JSON is written by the library.
class JsonStreamWriter {
 public:
  void begin_object() { text_.push_back('{'); }
  void end_object() { close_container('}'); }
  void begin_array() { text_.push_back('['); }
  void end_array() { close_container(']'); }

  /// `key` must need no escapes.
  void write_key(std::string_view key) { append_quoted(key, ':'); }

  void write_null() { append_value("null"); }
  void write_boolean(bool value) { append_value(value ? "true" : "false"); }
  void write_number(double value) { append_value(format_decimal(value)); }

  void write_integer(std::integral auto value) {
    std::array<char, 20> digits{};
    append_value({digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
  }

  void write_string(std::string_view value) {
    const auto needs_escape = [](unsigned char byte) {
      return byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
    };
    std::ranges::any_of(value, needs_escape) ? append_value(format_json_line(Json(value))) : append_quoted(value, ',');
  }

  [[nodiscard]] std::string release_text() && {
    text_.pop_back();
    return std::move(text_);
  }

 private:
  // Every value ends in a comma. `close_container` and `release_text` remove the last one.
  void append_value(std::string_view value) { text_.append(value).push_back(','); }

  void append_quoted(std::string_view value, char terminator) {
    text_.push_back('"');
    text_.append(value).push_back('"');
    text_.push_back(terminator);
  }

  void close_container(char bracket) {
    if (text_.back() == ',') text_.pop_back();
    text_.push_back(bracket);
    text_.push_back(',');
  }

  std::string text_;
};

}  // namespace pqshake::analysis
