#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace pqshake::report {

using EscapeRule = std::pair<std::string_view, std::string_view>;

/// Replaces each occurrence of a rule's first string by its second, in one pass.
[[nodiscard]] inline std::string apply_escape_rules(std::string_view text, std::span<const EscapeRule> rules) {
  std::string result;
  while (!text.empty()) {
    const auto rule =
        std::ranges::find_if(rules, [&](const EscapeRule& entry) { return text.starts_with(entry.first); });
    const bool is_match = rule != rules.end();
    result += is_match ? rule->second : text.substr(0, 1);
    text.remove_prefix(is_match ? rule->first.size() : 1);
  }
  return result;
}

}  // namespace pqshake::report
