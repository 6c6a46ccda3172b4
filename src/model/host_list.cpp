#include "model/host_list.h"

#include <format>

#include "base/error.h"
#include "base/text.h"

namespace pqshake {

HostEntry parse_host_entry(std::string_view text, std::uint16_t default_port) {
  return {.label = escape_control_characters(trim_whitespace(text)), .host = parse_host(text, default_port)};
}

std::vector<HostEntry> parse_host_list(std::string_view text, std::uint16_t default_port) {
  if (constexpr std::string_view utf8_bom = "\xef\xbb\xbf"; text.starts_with(utf8_bom)) {
    text.remove_prefix(utf8_bom.size());
  }
  if (text.contains('\0')) throw InputError{"it contains NUL bytes, as UTF-16 does; save it as UTF-8"};
  std::vector<HostEntry> entries;
  int line_number = 0;
  for (const std::string_view line : split_text(text, text.contains('\n') ? '\n' : '\r')) {
    ++line_number;
    const std::string_view content = trim_whitespace(line.substr(0, line.find('#')));
    if (content.empty()) continue;
    try {
      entries.push_back(parse_host_entry(content, default_port));
    } catch (const InputError& error) {
      throw InputError{std::format("line {}: {}", line_number, error.what())};
    }
  }
  return entries;
}

}  // namespace pqshake
