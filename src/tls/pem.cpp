#include "tls/pem.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace pqshake::tls {
namespace {

constexpr std::string_view dashes = "-----";

/// The label of a line such as `-----BEGIN CERTIFICATE-----`.
std::optional<std::string_view> read_boundary(std::string_view line, std::string_view keyword) {
  const std::string prefix = std::format("{}{} ", dashes, keyword);
  if (!line.starts_with(prefix) || !line.substr(prefix.size()).ends_with(dashes)) return std::nullopt;
  return line.substr(prefix.size(), line.size() - prefix.size() - dashes.size());
}

bool is_base64_line(std::string_view line) {
  constexpr std::size_t min_length = 60;
  const auto is_digit = [](unsigned char c) { return std::isalnum(c) || c == '+' || c == '/' || c == '='; };
  // A fingerprint in a comment is hexadecimal.
  return line.size() >= min_length && std::ranges::all_of(line, is_digit) &&
         !std::ranges::all_of(line, [](unsigned char c) { return std::isxdigit(c); });
}

bool is_broken_boundary(std::string_view line) {
  return !line.starts_with('#') && line.contains("--") && (line.contains("BEGIN ") || line.contains("END "));
}

/// Joining files that lack a final line break puts two boundaries on one line.
std::vector<std::string_view> split_boundaries(std::string_view line) {
  const std::size_t begin = line.find("-----BEGIN ", 1);
  if (!line.starts_with("-----END ") || begin == std::string_view::npos) return {line};
  return {line.substr(0, line.rfind(dashes, begin - dashes.size()) + dashes.size()), line.substr(begin)};
}

}  // namespace

std::vector<PemBlock> split_pem_blocks(std::string_view text) {
  std::vector<PemBlock> blocks;
  bool is_inside_block = false;
  const auto make_unclosed_error = [&] {
    return InputError{std::format("the {0} that begins on line {1} is damaged: it has no line -----END {0}-----",
                                  escape_control_characters(blocks.back().label), blocks.back().line_number)};
  };
  for (auto [index, whole_line] : split_text(text, '\n') | std::views::enumerate) {
    if (whole_line.starts_with("\xef\xbb\xbf")) whole_line = trim_whitespace(whole_line.substr(3));
    for (const std::string_view line : split_boundaries(whole_line)) {
      if (is_inside_block) {
        is_inside_block = read_boundary(line, "END") != blocks.back().label;
        if (is_inside_block && is_broken_boundary(line)) throw make_unclosed_error();
        // OpenSSL takes an empty line for the end of headers, which only encrypted keys have.
        if (!line.empty() || blocks.back().text.contains(':')) blocks.back().text.append(line).push_back('\n');
      } else if (const auto label = read_boundary(line, "BEGIN")) {
        blocks.push_back({std::string{*label}, static_cast<std::size_t>(index + 1), std::string{line} + '\n'});
        is_inside_block = true;
      } else if (is_broken_boundary(line) || is_base64_line(line)) {
        throw InputError{
            std::format("block {} is damaged at line {}: it must start with a line such as -----BEGIN CERTIFICATE-----",
                        blocks.size() + 1, index + 1)};
      }
    }
  }
  if (is_inside_block) throw make_unclosed_error();
  return blocks;
}

}  // namespace pqshake::tls
