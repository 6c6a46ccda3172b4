#pragma once

#include <format>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pqshake {

[[nodiscard]] std::string_view trim_whitespace(std::string_view text);

/// The trimmed pieces between separators, empty ones included.
[[nodiscard]] std::vector<std::string_view> split_text(std::string_view text, char separator);

/// The items, each as `std::format` prints it, with `separator` between them.
[[nodiscard]] std::string join_items(std::ranges::input_range auto&& items, std::string_view separator) {
  std::string text;
  for (bool is_first = true; const auto& item : items) {
    if (!std::exchange(is_first, false)) text += separator;
    if constexpr (requires { text += std::string_view{item}; }) {
      text += std::string_view{item};
    } else {
      text += std::format("{}", item);
    }
  }
  return text;
}

/// The shortest decimal that reads back as `number`. Unlike `std::format`, which prints 100000 as `1e+05`, it has an
/// exponent only below 1e-4 and from 1e16 on.
[[nodiscard]] std::string format_decimal(double number);

[[nodiscard]] std::string to_lower_case(std::string_view text);

/// The form in which names are compared: lower case, without spaces, `-` and `_`.
[[nodiscard]] std::string normalize_name(std::string_view name);

/// The candidate that takes the fewest edits to reach from `name`.
[[nodiscard]] std::string_view find_nearest_spelling(std::string_view name,
                                                     std::span<const std::string_view> candidates);

/// `text` with control characters written as `\xNN`, so that it cannot drive a terminal.
[[nodiscard]] std::string escape_control_characters(std::string_view text);

}  // namespace pqshake
