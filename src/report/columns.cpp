#include "report/columns.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/text.h"
#include "model/directional_settings.h"
#include "model/values.h"

namespace pqshake::report {

void fill_empty_settings(std::vector<NamedField>& fields, const Cell& cell, RunKind source) {
  const auto fill_field = [&](std::string_view name, const Field& value) -> Field {
    const auto field = std::ranges::find(fields, name, &NamedField::name);
    if (field != fields.end() && (field->value == Field{} || field->value == Field{std::string{}}))
      field->value = value;
    return field == fields.end() ? value : field->value;
  };
  for (const Setting& setting : get_all_settings()) {
    if (setting.is_shorthand() || !applies_to(setting, source)) continue;
    const std::string text = setting.print(cell);
    const Field value =
        fill_field(setting.get_column(), text == "unlimited" ? Field{std::numeric_limits<double>::infinity()}
                                                             : Field{text.empty() ? "none" : text});
    if (setting.takes_label) fill_field(std::string{setting.key} + "_label", value);
    if (setting.key == "burst") fill_field("burst_ms", std::string{"none"});
    if (setting.key == "path") fill_field("path_mix", std::string{"none"});
  }
}

std::vector<std::size_t> select_columns(std::span<const NamedField> available, std::span<const std::string> requested) {
  if (requested.empty()) return {std::from_range, std::views::iota(0UZ, available.size())};
  std::vector<std::size_t> indices;
  const auto add_column = [&](std::string_view name) {
    const auto column = std::ranges::find(available, normalize_name(name),
                                          [](const NamedField& field) { return normalize_name(field.name); });
    if (column == available.end()) return false;
    const auto index = static_cast<std::size_t>(column - available.begin());
    if (!std::ranges::contains(indices, index)) indices.push_back(index);
    return true;
  };
  for (const std::string& name : requested) {
    if (add_column(name) || add_column(name + "_ms")) continue;
    const Setting* setting = find_setting(name);
    if (!setting) {
      const std::vector<std::string_view> names{std::from_range, available | std::views::transform(&NamedField::name)};
      throw InputError{std::string{"--columns: "} + make_unknown_name_error("column", name, names).what()};
    }
    for (const Setting* component : expand_shorthand(*setting)) add_column(component->get_column());
  }
  return indices;
}

}  // namespace pqshake::report
