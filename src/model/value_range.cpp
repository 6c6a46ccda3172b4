#include "model/value_range.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <limits>

#include "base/text.h"
#include "model/values.h"

namespace pqshake {
namespace {

/// Converts between text and a whole number of base units, so that steps accumulate no rounding error.
struct RangeQuantity {
  std::int64_t (*parse_text)(std::string_view);
  std::string (*format_value)(std::int64_t);
};

constexpr RangeQuantity integer_quantity{
    [](std::string_view text) { return parse_integer(text, 0, std::numeric_limits<std::int64_t>::max() / 2); },
    [](std::int64_t value) { return std::to_string(value); }};

constexpr std::array unit_quantities{
    RangeQuantity{[](std::string_view text) -> std::int64_t { return parse_duration(text).count(); },
                  [](std::int64_t value) { return to_text(Duration{value}); }},
    RangeQuantity{[](std::string_view text) { return parse_rate(text).bits_per_second; },
                  [](std::int64_t value) { return to_text(Rate{value}); }},
    RangeQuantity{[](std::string_view text) { return to_parts_per_billion(parse_probability(text)); },
                  [](std::int64_t value) { return to_text(from_parts_per_billion(value)); }},
    RangeQuantity{parse_size, format_size},
};

std::string_view get_unit(std::string_view text) {
  return text.substr(std::min(text.size(), text.find_first_not_of("0123456789._- ")));
}

const RangeQuantity& find_quantity(std::string_view unit) {
  if (unit.empty()) return integer_quantity;
  for (const RangeQuantity& quantity : unit_quantities) {
    try {
      quantity.parse_text(std::format("1{}", unit));
      return quantity;
    } catch (const InputError&) {
      continue;  // The unit is not one of this quantity.
    }
  }
  throw InputError{std::format("unknown unit {} in a range: use one such as ms, Mbit, % or KB", quote_text(unit))};
}

/// Throws if one part of `range` has a unit and another, which is not 0, has none. `step` may be empty.
void check_range_units(std::string_view range, std::string_view first, std::string_view last, std::string_view step) {
  std::string_view unit;
  bool has_bare_number = false;
  for (const std::string_view part : {first, step, last}) {
    if (!get_unit(part).empty()) unit = get_unit(part);
    has_bare_number |= get_unit(part).empty() && part.find_first_not_of("0.") != std::string_view::npos;
  }
  if (unit.empty() || !has_bare_number) return;
  const auto add_unit = [&](std::string_view part) {
    return std::format("{}{}", part, get_unit(part).empty() ? unit : "");
  };
  throw InputError{std::format("each part of {} needs a unit: write {}..{}{}", quote_text(range), add_unit(first),
                               add_unit(last), step.empty() ? "" : ":" + add_unit(step))};
}

}  // namespace

std::vector<std::string> expand_range(std::string_view text, std::size_t max_count) {
  const std::size_t dots = text.find("..");
  const std::size_t colon = text.find(':', dots);
  const std::string_view first_text = trim_whitespace(text.substr(0, dots));
  const std::string_view last_text = trim_whitespace(text.substr(0, colon).substr(dots + 2));
  const std::string_view step_text = colon == std::string_view::npos ? "" : trim_whitespace(text.substr(colon + 1));
  check_range_units(text, first_text, last_text, step_text);
  const std::string_view last_unit = get_unit(last_text).empty() ? get_unit(first_text) : get_unit(last_text);
  const std::string_view first_unit = get_unit(first_text).empty() ? last_unit : get_unit(first_text);
  const RangeQuantity& quantity = find_quantity(last_unit);
  const auto get_unit_size = [&](std::string_view unit) { return quantity.parse_text(std::format("1{}", unit)); };

  const std::int64_t first = quantity.parse_text(first_text);
  const std::int64_t last = quantity.parse_text(last_text);
  const std::int64_t step = colon == std::string_view::npos
                                ? std::min(get_unit_size(first_unit), get_unit_size(last_unit))
                                : quantity.parse_text(step_text);
  if (step == 0) throw InputError{std::format("{} has a step of 0: specify a larger one", quote_text(text))};
  if (last < first)
    throw InputError{std::format("{} runs backwards: write {}..{}", quote_text(text), last_text, first_text)};
  const auto step_count = static_cast<std::size_t>((last - first) / step);
  if (step_count >= max_count)
    throw InputError{std::format("{} has more values than the limit of {} cells", quote_text(text), max_count)};
  if (step_count == 0 && last > first && colon == std::string_view::npos)
    throw InputError{std::format("{} needs a step: append a colon and the step's size", quote_text(text))};

  std::vector<std::string> values;
  values.reserve(step_count + 1);
  for (std::int64_t value = first; value <= last; value += step) values.push_back(quantity.format_value(value));
  return values;
}

}  // namespace pqshake
