#include "analysis/setting_axes.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <unordered_map>

#include "model/applicability.h"
#include "model/named_paths.h"

namespace pqshake::analysis {
namespace {

std::size_t get_setting_index(const Setting& setting) { return &setting - get_all_settings().data(); }

/// Early data implies a response. Up to the end of the handshake, a response changes nothing.
bool is_unused_response(const Setting& setting, const Cell& cell) {
  return setting.key == "response" && cell.handshake.mode == Mode::early_data && cell.until <= Milestone::server_done;
}

}  // namespace

SettingAxis make_setting_axis(const Setting& setting) {
  constexpr auto companion_keys = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"group", "also_offer"}, {"group", "server_groups"}, {"client_cpu", "server_cpu"}, {"samples", "batches"}});
  SettingAxis axis{&setting, {}, {}};
  for (const Setting& other : get_all_settings()) {
    if (&other == &setting || get_bidirectional_setting(&other) == &setting) {
      if (!other.is_shorthand()) axis.members.push_back(&other);
    } else if (std::ranges::contains(companion_keys, std::pair{setting.key, other.key})) {
      axis.companions.push_back(&other);
    }
  }
  return axis;
}

const Setting* get_bidirectional_setting(const Setting* setting) {
  if (!setting->key.ends_with("_up") && !setting->key.ends_with("_down")) return setting;
  const Setting* both = find_setting(setting->key.substr(0, setting->key.rfind('_')));
  return both ? both : setting;
}

SettingMatrix::SettingMatrix(std::span<const Cell> cells, RunKind source) {
  rows_.reserve(cells.size());
  for (const Cell& cell : cells) {
    const std::string path_name = format_path_name(cell);
    const std::vector<SettingText> overrides = list_path_overrides(cell);
    std::vector<Value>& row = rows_.emplace_back();
    row.reserve(get_all_settings().size());
    for (const Setting& setting : get_all_settings()) {
      const bool is_path = setting.key == "path";
      row.push_back(
          {.text = is_path                  ? path_name
                   : setting.is_shorthand() ? ""
                                            : setting.print(cell),
           .applies = applies_to(setting, source) && is_applicable(setting, cell) && !is_unused_response(setting, cell),
           .is_from_path = setting.area == Setting::Area::path &&
                           (is_path || !std::ranges::contains(overrides, &setting, &SettingText::setting))});
    }
  }
}

bool SettingMatrix::has_equal_value(std::uint32_t first, std::uint32_t second, const Setting& setting,
                                    bool ignores_path) const {
  const Value& a = rows_[first][get_setting_index(setting)];
  const Value& b = rows_[second][get_setting_index(setting)];
  return !a.applies || !b.applies || a.text == b.text || (ignores_path && a.is_from_path && b.is_from_path);
}

std::vector<SettingAxis> SettingMatrix::list_varying_axes(std::span<const std::uint32_t> indices) const {
  std::vector<SettingAxis> axes;
  for (const Setting& setting : get_all_settings()) {
    const auto applies = [&](std::uint32_t index) { return rows_[index][get_setting_index(setting)].applies; };
    const auto first = std::ranges::find_if(indices, applies);
    const auto differs = [&](std::uint32_t index) { return !has_equal_value(*first, index, setting, false); };
    const Setting* axis_setting = get_bidirectional_setting(&setting);
    if (first == indices.end() || std::ranges::none_of(indices, differs) || setting.key == "batches" ||
        std::ranges::contains(axes, axis_setting, &SettingAxis::setting))
      continue;
    axes.push_back(make_setting_axis(*axis_setting));
  }
  std::ranges::stable_partition(axes, [](const SettingAxis& axis) { return axis.setting->key == "group"; });
  return axes;
}

std::vector<AxisLine> SettingMatrix::find_lines(const SettingAxis& axis, std::span<const std::uint32_t> indices) const {
  std::vector<AxisLine> lines = group_into_lines(axis, indices, {});
  if (axis.companions.empty()) return lines;
  const std::set<std::uint32_t> compared{std::from_range, lines | std::views::join};
  for (AxisLine& line : group_into_lines(axis, indices, axis.companions)) {
    const std::uint32_t first = line.front();
    std::erase_if(line, [&](std::uint32_t index) { return index != first && compared.contains(index); });
    if (line.size() > 1) lines.push_back(std::move(line));
  }
  return lines;
}

std::vector<AxisLine> SettingMatrix::group_into_lines(const SettingAxis& axis, std::span<const std::uint32_t> indices,
                                                      std::span<const Setting* const> ignored) const {
  const bool is_path = axis.setting->key == "path";
  // Equality is transitive in `exact_settings`, so a hash table can match those.
  std::vector<const Setting*> exact_settings;
  std::vector<const Setting*> loose_settings;
  for (const Setting& setting : get_all_settings()) {
    if (std::ranges::contains(axis.members, &setting) || std::ranges::contains(ignored, &setting)) continue;
    const bool is_exact =
        !(is_path && setting.area == Setting::Area::path) &&
        std::ranges::all_of(indices, [&](auto index) { return rows_[index][get_setting_index(setting)].applies; });
    (is_exact ? exact_settings : loose_settings).push_back(&setting);
  }
  std::vector<AxisLine> lines;
  std::unordered_map<std::string, std::vector<std::size_t>> line_indices;
  for (const std::uint32_t index : indices) {
    std::string key;
    for (const Setting* setting : exact_settings) key.append(rows_[index][get_setting_index(*setting)].text) += '\n';
    std::vector<std::size_t>& candidates = line_indices[key];
    const auto match = std::ranges::find_if(candidates, [&](std::size_t line_index) {
      const std::uint32_t first = lines[line_index].front();
      const auto is_equal = [&](const Setting* setting) { return has_equal_value(first, index, *setting, is_path); };
      return std::ranges::all_of(loose_settings, is_equal) && !list_differing_settings(axis, first, index).empty();
    });
    if (match != candidates.end()) {
      lines[*match].push_back(index);
    } else {
      candidates.push_back(lines.size());
      lines.push_back({index});
    }
  }
  std::erase_if(lines, [](const AxisLine& line) { return line.size() < 2; });
  return lines;
}

std::vector<const Setting*> SettingMatrix::list_differing_settings(const SettingAxis& axis, std::uint32_t first,
                                                                   std::uint32_t second) const {
  std::vector<const Setting*> settings = axis.members;
  std::erase_if(settings, [&](const Setting* setting) { return has_equal_value(first, second, *setting, false); });
  return settings;
}

}  // namespace pqshake::analysis
