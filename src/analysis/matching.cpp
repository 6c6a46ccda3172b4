// Pairs the cells of two files, and lists the other differences between the files.

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "analysis/comparison.h"
#include "analysis/setting_axes.h"
#include "base/text.h"
#include "model/applicability.h"
#include "model/inputs.h"
#include "model/settings.h"
#include "model/values.h"

namespace pqshake::analysis {
namespace {

using SettingRow = std::vector<SettingText>;

std::vector<SettingRow> make_setting_rows(std::span<const Cell> cells) {
  std::vector<SettingRow> rows;
  for (const Cell& cell : cells) {
    std::erase_if(rows.emplace_back(get_setting_texts(cell)),
                  [](const SettingText& text) { return std::ranges::contains(sampling_keys, text.setting->key); });
  }
  return rows;
}

/// In the order in which they first appear.
std::vector<std::string> list_distinct_values(std::span<const SettingRow> rows, std::size_t column) {
  std::vector<std::string> values;
  std::set<std::string_view> seen;
  for (const SettingRow& row : rows) {
    if (seen.insert(row[column].text).second) values.push_back(row[column].text);
  }
  return values;
}

/// If the setting in `column` is the variable under test, replaces its values in `after` by those in `before`.
void align_changed_setting(std::span<const SettingRow> before, std::span<SettingRow> after, std::size_t column,
                           std::vector<ValueChange>& changes) {
  const auto earlier = list_distinct_values(before, column);
  const auto later = list_distinct_values(after, column);
  if (earlier.size() != later.size()) return;
  std::map<std::string, std::string> value_map;
  for (std::size_t i = 0; i < later.size(); ++i) value_map[later[i]] = earlier[i];
  if (std::ranges::any_of(earlier, [&](const std::string& value) { return value_map.contains(value); })) return;
  for (SettingRow& row : after) row[column].text = value_map.at(row[column].text);
  changes.push_back(
      {std::string{before.front()[column].setting->key}, join_items(earlier, ", "), join_items(later, ", ")});
}

std::string make_match_key(const SettingRow& row) {
  std::string key;
  for (const SettingText& text : row) key.append(text.text).push_back('\n');
  return key;
}

/// Removes the changes of settings that apply to no cell of one file, and names the default length of a user's chain.
void remove_inapplicable_changes(std::span<const Cell> before, std::span<const Cell> after,
                                 std::vector<ValueChange>& changes) {
  std::erase_if(changes, [&](const ValueChange& change) {
    const auto applies = [&](const Cell& cell) { return is_applicable(*find_setting(change.name), cell); };
    return std::ranges::none_of(before, applies) || std::ranges::none_of(after, applies);
  });
  const auto chain = std::ranges::find(changes, std::string_view{"chain"}, &ValueChange::name);
  if (chain == changes.end()) return;
  if (std::ranges::all_of(before, sends_whole_chain)) chain->before = "whole";
  if (std::ranges::all_of(after, sends_whole_chain)) chain->after = "whole";
}

/// Gives each chain of `after` the label that the same content has in `before`.
std::vector<Cell> align_labels(std::span<const Cell> before, std::span<const Cell> after) {
  std::map<std::string, std::string> labels_by_digest;
  for (const Cell& cell : before) {
    for_each_input(cell, [&](const Setting& setting, const InputFile& input) {
      if (input.sha256.empty()) return;
      // Two copies of one chain are told apart by their labels alone.
      const auto [entry, is_new] = labels_by_digest.try_emplace(input.sha256, setting.print(cell));
      if (entry->second != setting.print(cell)) entry->second.clear();
    });
  }
  std::vector<Cell> aligned{after.begin(), after.end()};
  for (Cell& cell : aligned) {
    for_each_input(cell, [&](const Setting& setting, const InputFile& input) {
      const auto found = labels_by_digest.find(input.sha256);
      if (found != labels_by_digest.end() && !found->second.empty()) setting.parse(cell, found->second);
    });
  }
  return aligned;
}

std::string describe_content(const InputFile& input) {
  constexpr std::size_t shown_digit_count = 8;
  if (input.sha256.empty()) return input.description;
  return std::format("{}{}SHA-256 {}", input.description, input.description.empty() ? "" : ", ",
                     input.sha256.substr(0, shown_digit_count));
}

void add_content_changes(const Cell& before, const Cell& after, std::vector<ValueChange>& changes) {
  const auto add_change = [&](ValueChange change) {
    if (!std::ranges::contains(changes, change)) changes.push_back(std::move(change));
  };
  for_each_input(before, [&](const Setting& setting, const InputFile& input) {
    const InputFile* other = find_input(after, setting);
    if (other && !input.has_same_content(*other)) {
      add_change({std::format("{} {}", setting.key, setting.print(before)), describe_content(input),
                  describe_content(*other)});
    }
  });
  for (const Side side : {Side::client, Side::server}) {
    const CpuModel& earlier = before.cpu[side];
    const CpuModel& later = after.cpu[side];
    if (earlier.profile != later.profile || earlier.turns == later.turns) continue;
    add_change({std::format("{}_cpu {}, for {}", get_name(side), earlier.profile, find_setting("group")->print(before)),
                pqshake::to_text(sum_costs(earlier.turns)), pqshake::to_text(sum_costs(later.turns))});
  }
}

using EnvironmentValues = std::map<std::string, std::set<std::string>>;

EnvironmentValues collect_environment_values(std::span<const RunSession> sessions) {
  EnvironmentValues facts;
  for (const RunSession& session : sessions) {
    facts["host"].insert(session.host);
    facts["clock"].insert(session.serial ? "--serial" : "endpoint clocks");
    for (const auto& [name, value] : session.environment) facts[name].insert(value);
  }
  return facts;
}

}  // namespace

CellMatching match_cells(std::span<const Cell> before, std::span<const Cell> after) {
  const std::vector<SettingRow> earlier = make_setting_rows(before);
  std::vector<SettingRow> later = make_setting_rows(align_labels(before, after));
  CellMatching matching;
  for (std::size_t column = 0; !earlier.empty() && column < earlier.front().size(); ++column) {
    align_changed_setting(earlier, later, column, matching.settings);
  }
  remove_inapplicable_changes(before, after, matching.settings);
  std::multimap<std::string, std::uint32_t> unpaired;
  for (std::uint32_t index = 0; index < later.size(); ++index) unpaired.emplace(make_match_key(later[index]), index);
  for (std::uint32_t index = 0; index < earlier.size(); ++index) {
    const auto [first, last] = unpaired.equal_range(make_match_key(earlier[index]));
    if (first == last) {
      matching.only_before.push_back(index);
    } else {
      matching.pairs.push_back({index, unpaired.extract(first).mapped()});
    }
  }
  for (const CellPair pair : matching.pairs)
    add_content_changes(before[pair.before], after[pair.after], matching.settings);
  for (const auto& [key, index] : unpaired) matching.only_after.push_back(index);
  std::ranges::sort(matching.only_after);
  return matching;
}

std::vector<ValueChange> find_environment_changes(std::span<const RunSession> before,
                                                  std::span<const RunSession> after) {
  const EnvironmentValues later = collect_environment_values(after);
  std::vector<ValueChange> changes;
  for (const auto& [name, values] : collect_environment_values(before)) {
    const auto other = later.find(name);
    if (other == later.end() || other->second == values) continue;
    changes.push_back({name, join_items(values, " and "), join_items(other->second, " and ")});
  }
  return changes;
}

}  // namespace pqshake::analysis
