#include "plan/axes.h"

#include <format>
#include <ranges>

#include "base/text.h"
#include "model/directional_settings.h"
#include "model/handshake_values.h"
#include "model/inputs.h"
#include "model/value_label.h"
#include "model/value_range.h"
#include "model/values.h"
#include "plan/studies.h"

namespace pqshake::plan {
namespace {

namespace fs = std::filesystem;

std::vector<Value> expand_value(const Setting& setting, const Value& value, const fs::path& base_directory) {
  const std::string text{trim_whitespace(value.text)};
  if (setting.takes_range && text.contains("..")) {
    return expand_range(text, max_cell_count) |
           std::views::transform([&](const std::string& number) { return Value{number, value.origin}; }) |
           std::ranges::to<std::vector>();
  }
  if (!setting.names_file || is_none_text(text) || !setting.names_file(text)) return {{text, value.origin}};
  if (std::error_code ignored; !fs::is_regular_file(base_directory / text, ignored) && find_built_in_text(text))
    return {{text, value.origin}};
  try {
    std::vector<std::string> paths = resolve_input_paths(text, base_directory);
    return {{join_items(paths, "+"), value.origin, paths}};
  } catch (const InputError& error) {
    if (setting.key != "cert" || text.find_first_of("/+") != std::string::npos) throw;
    throw InputError{std::format("{}. For a server's chain, write https://HOST:PORT", error.what())};
  }
}

/// A label and its value must correspond one to one, because filters and tables use either.
void check_unique_label(const std::vector<Value>& axis, const Value& value) {
  for (const Value& other : axis) {
    if ((other.label == value.label) == (other.text == value.text) || other.label.empty()) continue;
    throw InputError{other.label == value.label
                         ? std::format("the label {} names two values: rename one", quote_text(value.label))
                         : std::format("the labels {} and {} name the same value: remove one", quote_text(other.label),
                                       quote_text(value.label))};
  }
}

/// An existing file whose name has `=` in it has no label.
LabelledValue find_label(const Setting& setting, std::string_view text, const fs::path& base_directory) {
  const LabelledValue parts = split_label(text);
  std::error_code ignored;
  if (!setting.takes_label || parts.label.empty() ||
      (setting.names_file && fs::is_regular_file(base_directory / text, ignored)))
    return {.value = text};
  check_label(parts.label);
  return parts;
}

}  // namespace

void add_value(Axes& axes, const Setting& setting, const Value& value, const fs::path& base_directory) {
  add_error_context(value.origin, [&] {
    std::vector<Value>& axis = axes[&setting];
    const auto [label, text] = find_label(setting, value.text, base_directory);
    for (Value& expanded : expand_value(setting, {std::string{text}, value.origin}, base_directory)) {
      expanded.label = label;
      if (!label.empty()) check_unique_label(axis, expanded);
      axis.push_back(std::move(expanded));
    }
    if (axis.size() > max_cell_count)
      throw InputError{std::format("more values than the limit of {} cells", max_cell_count)};
  });
}

Axes parse_flag_axes(const SettingTexts& flags) {
  Axes axes;
  for (const auto& [key, list] : flags) {
    const Setting* setting = find_setting(key);
    if (!setting) throw InputError{std::format("unknown setting {}", quote_text(key))};
    const auto texts = split_text(list, ',');
    for (const std::string_view text : texts) {
      if (text.empty() && texts.size() > 1) {
        throw InputError{std::format("{}: {} has an empty value: write a list with no spaces after its commas",
                                     setting->get_flag(), quote_text(list))};
      }
      add_value(axes, *setting, {std::string{text}, setting->get_flag()}, {});
    }
  }
  return axes;
}

Axes merge_axes(Axes base, const Axes& overrides) {
  for (const auto& [setting, values] : overrides) {
    for (const Setting* component : expand_shorthand(*setting)) base.erase(component);
  }
  for (const auto& [setting, values] : overrides) base[setting] = values;
  return base;
}

}  // namespace pqshake::plan
