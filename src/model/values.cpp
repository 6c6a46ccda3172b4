#include "model/values.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <optional>

#include "base/text.h"

namespace pqshake {
namespace {

struct Unit {
  std::string_view spellings;  // The first is the one printed.
  double size;
};

constexpr std::array time_units{
    Unit{"s,sec,secs,second,seconds", 1e9},  Unit{"ms,msec,millisecond,milliseconds", 1e6},
    Unit{"us,µs,μs,usec,microseconds", 1e3}, Unit{"ns", 1},
    Unit{"min,minute,minutes", 60e9},
};
constexpr std::array rate_units{
    Unit{"Gbit,Gbits,Gbit/s,Gbits/s,Gbps,Gb/s", 1e9},
    Unit{"Mbit,Mbits,Mbit/s,Mbits/s,Mbps,Mb/s", 1e6},
    Unit{"kbit,kbits,kbit/s,kbits/s,kbps,kb/s", 1e3},
    Unit{"bit,bits,bit/s,bits/s,bps,b/s", 1},
};
constexpr std::array size_units{
    Unit{"MB", 1e6}, Unit{"KB", 1e3}, Unit{"B,byte,bytes,", 1}, Unit{"KiB", 0x1p10}, Unit{"MiB", 0x1p20},
};
constexpr double billion = 1e9;  // Probabilities are kept to a part in this many.
constexpr std::array probability_units{Unit{"%,pct,percent", billion / 100}};

struct ParsedQuantity {
  double number;
  std::string_view unit;
};

/// Throws if `text` has the form `0%-4%`.
void reject_dashed_range(std::string_view text) {
  const std::size_t dash = text.find('-', 1);
  if (dash == std::string_view::npos) return;
  const std::string_view last = trim_whitespace(text.substr(dash + 1));
  if (last.empty() || last.front() < '0' || last.front() > '9') return;
  throw InputError{std::format("{} is not a value: write a range with '..', as in {}", quote_text(text),
                               quote_text(std::format("{}..{}", trim_whitespace(text.substr(0, dash)), last)))};
}

ParsedQuantity split_quantity(std::string_view text, std::string_view example) {
  text = trim_whitespace(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || !std::isfinite(number)) {
    throw InputError{std::format("{} is not a value such as {}", quote_text(text), example)};
  }
  if (number < 0) throw InputError{std::format("{} is negative", quote_text(text))};
  std::string_view unit{end, text.end()};
  if (unit.contains('-')) reject_dashed_range(text);
  for (const std::string_view no_break_space : {"\u00a0", "\u202f"}) {
    if (unit.starts_with(no_break_space)) unit.remove_prefix(no_break_space.size());
  }
  if (unit.starts_with(',')) {
    throw InputError{
        std::format("{} has a comma: write decimals with a point, and a list in [brackets]", quote_text(text))};
  }
  return {std::abs(number), trim_whitespace(unit)};
}

std::int64_t convert_to_base_units(const ParsedQuantity& quantity, std::span<const Unit> units) {
  if (quantity.number == 0 && quantity.unit.empty()) return 0;
  std::vector<std::string_view> known;
  for (const Unit& unit : units) {
    const auto spellings = split_text(unit.spellings, ',');
    known.push_back(spellings.front());
    if (std::ranges::find(spellings, normalize_name(quantity.unit), normalize_name) == spellings.end()) continue;
    constexpr double beyond_any_limit = 1e18;
    return std::llround(std::min(quantity.number * unit.size, beyond_any_limit));
  }
  throw make_unknown_name_error("unit", quantity.unit, known);
}

bool lacks_unit(const ParsedQuantity& quantity) { return quantity.unit.empty() && quantity.number != 0; }

/// In the largest unit that leaves a number of at least 1. `units` run downwards.
std::string format_in_largest_unit(std::int64_t count, std::span<const Unit> units) {
  const auto value = static_cast<double>(count);
  const auto unit = std::ranges::find_if(units, [&](const Unit& u) { return u.size <= value || u.size == 1; });
  return std::format("{}{}", format_decimal(value / unit->size), unit->spellings.substr(0, unit->spellings.find(',')));
}

}  // namespace

Duration parse_duration(std::string_view text) {
  const ParsedQuantity time = split_quantity(text, "50ms");
  if (lacks_unit(time)) throw InputError{std::format("{0} needs a unit: {0}ms or {0}s?", format_decimal(time.number))};
  return Duration{convert_to_base_units(time, time_units)};
}

Rate parse_rate(std::string_view text) {
  const ParsedQuantity rate = split_quantity(text, "10Mbit");
  if (lacks_unit(rate))
    throw InputError{std::format("{0} needs a unit: {0}bit, {0}kbit or {0}Mbit?", format_decimal(rate.number))};
  if (std::ranges::any_of(std::array{"B/s", "B/S", "Bps", "BPS"}, [&](auto end) { return rate.unit.ends_with(end); })) {
    throw InputError{std::format("{} may count bytes or bits: write a rate in kbit, Mbit or Gbit", quote_text(text))};
  }
  const Rate result{convert_to_base_units(rate, rate_units)};
  if (result.bits_per_second == 0) throw InputError{"a rate of 0 carries nothing: for no limit, write 'unlimited'"};
  return result;
}

Probability parse_probability(std::string_view text) {
  const ParsedQuantity share = split_quantity(text, "5%");
  if (lacks_unit(share)) {
    const std::string as_fraction = share.number <= 1 ? std::format("{:g}% or ", share.number * 100) : "";
    throw InputError{std::format("{0} needs a unit: {1}{0}%?", format_decimal(share.number), as_fraction)};
  }
  const Probability result = from_parts_per_billion(convert_to_base_units(share, probability_units));
  if (result.value > 1) throw InputError{std::format("{} is over 100%", quote_text(text))};
  return result;
}

std::int64_t parse_size(std::string_view text) {
  return convert_to_base_units(split_quantity(text, "50KB"), size_units);
}

std::int64_t parse_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  std::string digits{trim_whitespace(text)};
  std::erase(digits, '_');
  if (digits.ends_with(".0")) digits.resize(digits.size() - 2);
  if (digits.size() == 3 && digits.front() == '0') {
    throw InputError{
        std::format("{} looks like part of a longer number: commas separate a list's values", quote_text(text))};
  }
  std::int64_t value = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value);
  if (error != std::errc{} || end != last || value < least || value > most) {
    if (error == std::errc{} && end != last && *end == '-') reject_dashed_range(trim_whitespace(text));
    throw InputError{std::format("{} is not a whole number from {} to {}", quote_text(text), least, most)};
  }
  return value;
}

double parse_number(std::string_view text, std::string_view suffix) {
  const ParsedQuantity quantity = split_quantity(text, std::format("2.5{}", suffix));
  if (!quantity.unit.empty() && normalize_name(quantity.unit) != suffix) {
    throw InputError{std::format("{} is not a value such as 2.5{}", quote_text(text), suffix)};
  }
  return quantity.number;
}

bool parse_switch(std::string_view text) {
  constexpr std::array<std::string_view, 8> words{"off", "on", "false", "true", "no", "yes", "0", "1"};
  return parse_choice("value", text, words) % 2 == 1;
}

std::string to_text(Duration time) {
  return time == Duration{} ? "0ms" : format_in_largest_unit(time.count(), time_units);
}
std::string to_text(Rate rate) { return format_in_largest_unit(rate.bits_per_second, rate_units); }
std::string to_text(Probability probability) { return format_decimal(to_percent(probability)) + "%"; }
std::string format_size(std::int64_t bytes) { return format_in_largest_unit(bytes, size_units); }

double to_percent(Probability probability) { return std::round(probability.value * billion) / (billion / 100); }

std::int64_t to_parts_per_billion(Probability probability) { return std::llround(probability.value * billion); }
Probability from_parts_per_billion(std::int64_t parts) { return {static_cast<double>(parts) / billion}; }

std::string quote_text(std::string_view text) {
  constexpr std::size_t max_length = 200;
  return std::format("'{}{}'", escape_control_characters(text.substr(0, max_length)),
                     text.size() > max_length ? "..." : "");
}

InputError make_unknown_name_error(std::string_view kind, std::string_view name,
                                   std::span<const std::string_view> known) {
  constexpr std::size_t few = 10;
  std::string message =
      std::format("unknown {} {}: did you mean '{}'?", kind, quote_text(name), find_nearest_spelling(name, known));
  if (known.size() <= few) message += std::format(" The choices are {}.", join_items(known, ", "));
  return InputError{message};
}

std::size_t parse_choice(std::string_view kind, std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, normalize_name(text), normalize_name);
  if (found == names.end()) throw make_unknown_name_error(kind, text, names);
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace pqshake
