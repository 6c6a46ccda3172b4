#include "report/survey_layout.h"

#include <algorithm>
#include <format>
#include <set>

#include "base/text.h"
#include "model/settings.h"
#include "model/synthetic_algorithms.h"
#include "model/wire_settings.h"

namespace pqshake::report {
namespace {

std::string format_label_or_value(const Setting& setting, const Cell& cell) {
  const auto label = cell.labels.find(setting.key);
  return escape_control_characters(label == cell.labels.end() ? setting.print(cell) : label->second);
}

}  // namespace

SurveyLayout make_wire_layout(std::span<const Cell> cells, std::string_view omitted_key) {
  SurveyLayout layout;
  std::vector<std::string> shared;
  for (const Cell& cell : cells) layout.labels.push_back({.name = format_label_or_value(*find_setting("group"), cell)});
  for (const Setting& setting : get_all_settings()) {
    if (setting.is_shorthand() || setting.key == "group" || setting.key == omitted_key || !is_wire_setting(setting.key))
      continue;
    const auto format_setting = [&](const Cell& cell) {
      return std::format("{}={}", setting.key, format_label_or_value(setting, cell));
    };
    const std::string first = format_setting(cells.front());
    if (std::ranges::any_of(cells, [&](const Cell& cell) { return format_setting(cell) != first; })) {
      for (std::size_t i = 0; i < cells.size(); ++i) layout.labels[i].name += ' ' + format_setting(cells[i]);
    } else if (first != format_setting(Cell{})) {
      shared.push_back(first);
    }
  }
  layout.shared_settings = join_items(shared, " ");
  return layout;
}

std::string_view get_other_hello_label(const Cell& cell) {
  return cell.handshake.hello.offer == HelloStyle::Offer::browser ? "from a browser" : "from stock OpenSSL";
}

void add_other_hellos_note(Document& document) {
  document.add_line({"A browser's hello has about 750 bytes besides its key shares and ticket.", Tone::dim});
  document.add_line({"To see your own client's, use `pqshake inspect`.", Tone::dim});
}

void add_modelled_algorithms_note(Document& document, std::span<const Cell> cells) {
  std::set<std::string> names;
  for (const Cell& cell : cells) names.insert_range(list_modelled_algorithms(cell.handshake));
  if (names.empty()) return;
  document.add_paragraph(
      std::format("These are modelled, with exact sizes and no real cryptography: {}.", join_items(names, ", ")));
}

const char* get_direction_title(Direction direction) {
  return direction == Direction::up ? "Client to server" : "Server to client";
}

}  // namespace pqshake::report
