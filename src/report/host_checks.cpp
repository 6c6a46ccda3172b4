#include "report/host_checks.h"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.h"

namespace pqshake::report {
namespace {

// Indexed by `HostCheck::CheckStatus`.
constexpr std::array check_status_names{"ok", "warning", "failed"};
constexpr std::array check_status_tones{Tone::good, Tone::warning, Tone::bad};

}  // namespace

Document build_host_check_document(std::span<const HostCheck> checks) {
  Table table{{{}, {}, {}}};
  for (const auto& [name, status, detail] : checks) {
    const std::size_t index = std::to_underlying(status);
    const auto lines = split_text(detail, '\n');
    table.add_row({{check_status_names.at(index), check_status_tones.at(index)}, name, lines.front()});
    for (const std::string_view line : std::span{lines}.subspan(1)) table.add_row({"", "", line});
  }
  Document document;
  document.add_table(std::move(table));
  document.add_blank_line();
  document.add_line(has_failed_check(checks) ? "Fix the failed checks, and run 'pqshake doctor' again."
                                             : "This host can run pqshake.");
  return document;
}

Json build_host_check_json(std::span<const HostCheck> checks) {
  Json entries = Json::array();
  for (const auto& [name, status, detail] : checks) {
    entries.push_back(
        {{"name", name}, {"status", check_status_names.at(std::to_underlying(status))}, {"detail", detail}});
  }
  return {{"ok", !has_failed_check(checks)}, {"checks", std::move(entries)}};
}

}  // namespace pqshake::report
