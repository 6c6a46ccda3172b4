#include "report/calibration.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "model/settings.h"
#include "report/labels.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

std::string format_entry_setting(const CpuProfile::Entry& entry, std::string_view key) {
  return find_setting(key)->print(Cell{.handshake = entry.handshake});
}

std::string format_total_time(const TurnCosts& turns) { return format_ms(to_ms(sum_costs(turns))); }

}  // namespace

Document build_calibration_document(const CpuProfile& profile) {
  std::vector<Cell> rows;
  std::map<Mode, std::map<std::size_t, const CpuProfile::Entry*>> columns;
  for (const CpuProfile::Entry& entry : profile.entries) {
    Cell row{.handshake = entry.handshake};
    row.handshake.mode = Mode::full;
    // Early data always has a response, which is no reason for a row of its own.
    const auto is_same_row = [&](const Cell& other) {
      HandshakeSpec handshake = row.handshake;
      if (entry.handshake.mode == Mode::early_data && other.handshake.response_bytes == 0) handshake.response_bytes = 0;
      return handshake == other.handshake && !columns[entry.handshake.mode].contains(&other - rows.data());
    };
    const auto index = static_cast<std::size_t>(std::ranges::find_if(rows, is_same_row) - rows.begin());
    if (index == rows.size()) rows.push_back(row);
    columns[entry.handshake.mode][index] = &entry;
  }

  std::vector<Table::Column> headings{{"ms, client / server"}};
  for (const auto& [mode, entries] : columns) {
    headings.push_back({format_entry_setting(*entries.begin()->second, "mode"), Table::Align::right});
  }
  Table table{headings};
  const CellLabels labels{rows, RunKind::emulated};
  for (std::uint32_t index = 0; index < rows.size(); ++index) {
    std::vector<TableCell> line{labels.get_handshake_label(index)};
    for (const auto& [mode, entries] : columns) {
      const auto found = entries.find(index);
      line.emplace_back(found == entries.end() ? ""
                                               : format_total_time(found->second->turns[Side::client]) + " / " +
                                                     format_total_time(found->second->turns[Side::server]));
    }
    table.add_row(std::move(line));
  }
  Document document;
  document.add_table(std::move(table));
  return document;
}

Json build_calibration_json(const CalibrationResult& result) {
  const auto& [path, profile, entry_flags] = result;
  Json json{{"file", path}, {"device", Json::object()}, {"entries", Json::array()}};
  for (const auto& [key, value] : profile.device) json["device"][key] = value;
  for (const auto& [entry, flags] : std::views::zip(profile.entries, entry_flags)) {
    Json row{{"settings", flags}};
    for (const char* key : {"group", "cert", "mode"}) row[key] = format_entry_setting(entry, key);
    for (const TurnCost turn : entry.turns[Side::client]) row["client_turns_ms"].push_back(to_ms(turn.get_total()));
    for (const TurnCost turn : entry.turns[Side::server]) row["server_turns_ms"].push_back(to_ms(turn.get_total()));
    json["entries"].push_back(std::move(row));
  }
  return json;
}

}  // namespace pqshake::report
