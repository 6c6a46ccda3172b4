#include "plan/cell_selection.h"

#include <algorithm>
#include <filesystem>
#include <format>
#include <numeric>
#include <set>

#include "base/text.h"
#include "model/directional_settings.h"
#include "model/inputs.h"
#include "model/named_paths.h"
#include "model/settings.h"
#include "model/value_label.h"
#include "model/value_range.h"
#include "model/values.h"
#include "plan/axes.h"

namespace pqshake::plan {
namespace {

/// `stored` is an absolute path that may no longer exist, so `argument` is compared with its suffix.
bool matches_path_suffix(std::string_view stored, std::string_view argument) {
  std::string tail = std::filesystem::path{argument}.lexically_normal();
  while (tail.starts_with("../") || tail.starts_with("~/")) tail.erase(0, tail.find('/') + 1);
  return stored == tail || stored.ends_with('/' + tail);
}

/// Matches the input's label, or the suffixes of its paths, which may contain plus signs.
bool matches_input(const Cell& cell, const Setting& setting, std::string_view argument) {
  const InputFile* input = find_input(cell, setting);
  if (!input) return false;
  const std::vector<std::string>& paths = input->paths;
  if (setting.print(cell) == argument || matches_path_suffix(paths.front(), argument)) return true;
  for (std::size_t plus = argument.find('+'); plus != std::string_view::npos; plus = argument.find('+', plus + 1)) {
    if (matches_path_suffix(paths.front(), trim_whitespace(argument.substr(0, plus))) &&
        matches_path_suffix(paths.back(), trim_whitespace(argument.substr(plus + 1))))
      return true;
  }
  return false;
}

bool has_label(const Cell& cell, const Setting& setting, std::string_view label) {
  const auto found = cell.labels.find(setting.key);
  return found != cell.labels.end() && found->second == label;
}

/// If `cells` have labels for `setting` and `text` is no valid value, throws an error that also considers the labels.
void check_unlabelled_value(const Setting& setting, std::string_view text, std::span<const Cell> cells) {
  const auto is_labelled = [&](const Cell& cell) { return cell.labels.contains(setting.key); };
  const auto labelled = std::ranges::find_if(cells, is_labelled);
  if (labelled == cells.end() || text.find_first_of(":+") != std::string_view::npos) return;
  try {
    Cell changed = *labelled;
    setting.parse(changed, text);
  } catch (const InputError&) {
    std::set<std::string> names;
    for (const Cell& cell : cells) {
      if (is_labelled(cell)) names.insert(cell.labels.find(setting.key)->second);
      names.insert(setting.key == "path" ? format_path_name(cell) : setting.print(cell));
    }
    names.erase("");
    throw make_unknown_name_error(setting.key, text, std::vector<std::string_view>{names.begin(), names.end()});
  }
}

/// The values that the user listed for one setting.
class SettingFilter {
 public:
  SettingFilter(const Setting& setting, std::string_view list, std::span<const Cell> cells)
      : setting_{&setting}, components_{expand_shorthand(setting)} {
    for (const std::string_view text : split_text(list, ',')) {
      const LabelledValue parts = split_label(text);
      const std::string_view label = parts.label.empty() ? text : parts.label;
      if (std::ranges::any_of(cells, [&](const Cell& cell) { return has_label(cell, setting, label); })) {
        labels_.push_back(label);
      } else if (setting.takes_range && text.contains("..")) {
        add_error_context(setting.get_flag(), [&] { add_range(text); });
      } else {
        add_error_context(setting.get_flag(), [&] { check_unlabelled_value(setting, text, cells); });
        texts_.push_back(text);
      }
    }
  }

  /// `overrides` are met by the cell. If it has no stored path name, they take precedence over a named path as they
  /// do in a run.
  [[nodiscard]] bool matches_cell(const Cell& cell, std::span<const SettingFilter> overrides) const {
    if (std::ranges::any_of(labels_, [&](std::string_view label) { return has_label(cell, *setting_, label); }))
      return true;
    return matches_range(cell) || std::ranges::any_of(texts_, [&](std::string_view text) {
             if (matches_input(cell, *setting_, text)) return true;
             // As `export` shows it, which for format 1's browser hello is not what the parser takes.
             if (setting_->field && setting_->field(cell) == Field{std::string{text}}) return true;
             Cell changed = apply_value(cell, text);
             if (setting_->key == "path" && (!cell.path_name.empty() || !cell.path_mix.empty()))
               return format_path_name(changed) == format_path_name(cell);
             for (const SettingFilter& other : overrides) other.restore_value(changed, cell);
             changed.path_name = cell.path_name;
             return changed == cell;
           });
  }

 private:
  /// A range may reach beyond the setting's limits, but one of its values must be valid.
  void add_range(std::string_view range) {
    const std::vector<std::string> texts = expand_range(range, max_cell_count);
    std::size_t invalid_count = 0;
    Cell cell;
    for (const std::string& text : texts) {
      try {
        setting_->parse(cell, text);
        range_values_.insert(components_.front()->print(cell));
      } catch (const InputError&) {
        if (++invalid_count == texts.size()) throw;
      }
    }
  }

  [[nodiscard]] bool matches_range(const Cell& cell) const {
    if (range_values_.empty()) return false;
    const std::string text = components_.front()->print(cell);
    return range_values_.contains(text) && components_.back()->print(cell) == text;
  }

  /// Uses the setting's parser, so that every spelling and shorthand is accepted.
  [[nodiscard]] Cell apply_value(const Cell& cell, std::string_view text) const {
    Cell changed = cell;
    add_error_context(setting_->get_flag(), [&] { setting_->parse(changed, text); });
    // The text names a profile; its turns were looked up later.
    for (const Side side : {Side::client, Side::server}) changed.cpu[side].turns = cell.cpu[side].turns;
    return changed;
  }

  void restore_value(Cell& changed, const Cell& cell) const {
    for (const Setting* component : components_) component->parse(changed, component->print(cell));
  }

  const Setting* setting_;
  std::vector<const Setting*> components_;
  std::vector<std::string_view> labels_;
  std::vector<std::string_view> texts_;
  std::set<std::string> range_values_;  // As the setting prints them.
};

}  // namespace

std::vector<std::uint32_t> select_cells(std::span<const Cell> cells, const SettingTexts& selectors) {
  std::vector<SettingFilter> path_filters;
  for (const auto& [key, text] : selectors) {
    const Setting& setting = *find_setting(key);
    if (setting.area == Setting::Area::path && setting.key != "path") path_filters.emplace_back(setting, text, cells);
  }

  std::vector<std::uint32_t> selected(cells.size());
  std::iota(selected.begin(), selected.end(), 0);
  for (const auto& [key, text] : selectors) {
    const Setting& setting = *find_setting(key);
    const SettingFilter filter{setting, text, cells};
    const auto overrides = std::span{path_filters}.first(setting.key == "path" ? path_filters.size() : 0);
    const bool is_narrowed = selected.size() < cells.size();
    std::erase_if(selected, [&](std::uint32_t index) { return !filter.matches_cell(cells[index], overrides); });
    if (!selected.empty()) continue;
    throw InputError{std::format("no cell of this file has {} {}{}. 'pqshake summary' lists its cells",
                                 setting.get_flag(), quote_text(text),
                                 is_narrowed ? " along with the other settings" : "")};
  }
  return selected;
}

}  // namespace pqshake::plan
