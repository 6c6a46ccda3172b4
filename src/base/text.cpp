#include "base/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <cmath>
#include <format>
#include <numeric>
#include <utility>

namespace pqshake {
namespace {

std::size_t compute_edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

/// Length of the UTF-8 character that starts `text`, or 0 if it is a control character or malformed.
std::size_t get_printable_prefix_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return byte(0) >= 0x20 && byte(0) != 0x7f ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(byte(0)));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = byte(0) & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) return 0;
    code = code << 6U | (byte(i) & 0x3fU);
  }
  const char32_t smallest = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  const bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool is_character = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return code >= smallest && is_character && !reorders_text ? length : 0;
}

}  // namespace

std::string_view trim_whitespace(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::vector<std::string_view> split_text(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (;;) {
    const auto end = text.find(separator);
    pieces.push_back(trim_whitespace(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string format_decimal(double number) {
  const bool is_fixed = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
  std::array<char, 32> digits{};
  const auto notation = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  return {digits.begin(), std::to_chars(digits.begin(), digits.end(), number, notation).ptr};
}

std::string to_lower_case(std::string_view text) {
  std::string lower{text};
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return lower;
}

std::string normalize_name(std::string_view name) {
  std::string result;
  for (const unsigned char letter : name) {
    if (letter != '-' && letter != '_' && !std::isspace(letter)) result += static_cast<char>(std::tolower(letter));
  }
  return result;
}

std::string_view find_nearest_spelling(std::string_view name, std::span<const std::string_view> candidates) {
  if (candidates.empty()) return {};
  constexpr std::size_t max_compared_length = 64;
  const std::string expected = normalize_name(name.substr(0, max_compared_length));
  return std::ranges::min(candidates, {}, [&](std::string_view candidate) {
    return compute_edit_distance(expected, normalize_name(candidate));
  });
}

std::string escape_control_characters(std::string_view text) {
  std::string result;
  for (std::size_t end = 0; end < text.size();) {
    if (const std::size_t length = get_printable_prefix_length(text.substr(end)); length > 0) {
      end += length;
      continue;
    }
    result += std::format("{}\\x{:02x}", text.substr(0, end), static_cast<unsigned char>(text[end]));
    text.remove_prefix(std::exchange(end, 0) + 1);
  }
  result += text;
  return result;
}

}  // namespace pqshake
