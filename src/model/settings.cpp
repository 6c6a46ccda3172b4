#include "model/settings.h"

#include <algorithm>
#include <format>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "model/named_paths.h"
#include "model/synthetic_algorithms.h"
#include "model/values.h"

namespace pqshake {
namespace {

constexpr std::string_view path_name_key = "path_name";
constexpr std::string_view label_suffix = "_label";

Field make_text_field(std::string text) { return text.empty() ? Field{} : Field{std::move(text)}; }

/// Reads a line of the canonical text that names something and changes no measurement. False if `key` is another.
bool parse_name_line(Cell& cell, std::string_view key, std::string_view text) {
  if (key == path_name_key) {
    cell.path_name = get_named_path(text).name;
    return true;
  }
  if (!key.ends_with(label_suffix)) return false;
  cell.labels.insert_or_assign(std::string{key.substr(0, key.size() - label_suffix.size())}, std::string{text});
  return true;
}

}  // namespace

std::string Setting::get_flag() const {
  std::string name = std::format("--{}", key);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string Setting::get_default_text() const {
  if (key == "seed") return "fresh";
  if (key == "group") return "";
  if (!is_shorthand()) return print(Cell{});
  const Setting* upward = find_setting(std::format("{}_up", key));
  return upward ? upward->get_default_text() : "none";
}

const Setting* find_setting(std::string_view key) {
  static const auto by_name = [] {
    std::map<std::string, const Setting*> settings;
    for (const Setting& setting : get_all_settings()) settings[normalize_name(setting.key)] = &setting;
    return settings;
  }();
  const auto found = by_name.find(normalize_name(key));
  return found == by_name.end() ? nullptr : found->second;
}

std::vector<SettingText> get_setting_texts(const Cell& cell) {
  std::vector<SettingText> texts;
  texts.reserve(get_all_settings().size());
  for (const Setting& setting : get_all_settings()) {
    if (!setting.is_shorthand()) texts.push_back({&setting, setting.print(cell)});
  }
  return texts;
}

std::vector<SettingText> list_changed_settings(const Cell& cell) {
  static const auto defaults = get_setting_texts(Cell{});
  auto texts = get_setting_texts(cell);
  std::vector<SettingText> changed;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (texts[i] != defaults[i]) changed.push_back(std::move(texts[i]));
  }
  return changed;
}

std::string format_canonical_text(const Cell& cell) {
  std::string lines;
  for (const auto& [setting, text] : get_setting_texts(cell)) lines += std::format("{}={}\n", setting->key, text);
  if (!cell.path_name.empty()) lines += std::format("{}={}\n", path_name_key, cell.path_name);
  for (const auto& [key, label] : cell.labels) lines += std::format("{}{}={}\n", key, label_suffix, label);
  return lines;
}

std::string compute_identity(const Cell& cell, std::span<const std::string_view> ignored) {
  std::string lines;
  for (const auto& [setting, text] : list_changed_settings(cell)) {
    if (std::ranges::count(ignored, setting->key) == 0) lines += std::format("{}={}\n", setting->key, text);
  }
  return lines;
}

Cell parse_cell(std::string_view canonical) {
  Cell cell;
  for (const std::string_view line : split_text(canonical, '\n')) {
    if (line.empty()) continue;
    const auto equals = line.find('=');
    const std::string_view key = line.substr(0, equals);
    const std::string_view text = line.substr(equals + 1);
    const Setting* setting = find_setting(key);
    if (equals == std::string_view::npos || (!setting && !parse_name_line(cell, key, text))) {
      throw InputError{std::format("this version of pqshake does not know the setting {}", quote_text(line))};
    }
    if (!setting) continue;
    if (setting->is_shorthand() || text != setting->print(cell)) setting->parse(cell, text);
  }
  return cell;
}

std::vector<NamedField> get_setting_fields(const Cell& cell) {
  std::vector<NamedField> fields{{"experiment", cell.experiment}};
  for (const Setting& setting : get_all_settings()) {
    if (setting.is_shorthand()) continue;
    fields.push_back({setting.get_column(), setting.field ? setting.field(cell) : Field{setting.print(cell)}});
  }
  const std::optional<Duration> burst = cell.path.burst_duration;
  fields.push_back({"burst_ms", burst ? Field{to_ms(*burst)} : Field{}});
  fields.push_back({"path_mix", make_text_field(cell.path_mix.empty() ? "" : format_path_name(cell))});
  for (const Setting& setting : get_all_settings()) {
    if (!setting.takes_label) continue;
    const auto label = cell.labels.find(setting.key);
    fields.push_back({std::string{setting.key}.append(label_suffix),
                      make_text_field(label == cell.labels.end() ? "" : label->second)});
  }
  fields.push_back({"modelled_algorithm", std::int64_t{has_modelled_algorithm(cell.handshake)}});
  return fields;
}

}  // namespace pqshake
