#include "model/named_paths.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "base/text.h"
#include "model/values.h"

namespace pqshake {
namespace {

using namespace std::chrono_literals;

PathSpec make_path(Duration rtt, Duration jitter, std::int64_t up_kbit, std::int64_t down_kbit, double loss) {
  return {.rtt = rtt,
          .jitter = jitter,
          .rate = {{Rate{up_kbit * 1000}, Rate{down_kbit * 1000}}},
          .loss = {{Probability{loss}, Probability{loss}}}};
}

const std::array paths{
    NamedPath{"datacenter", "two hosts in one region", make_path(1ms, 0ms, 10'000'000, 10'000'000, 0)},
    NamedPath{"fiber", "fibre to a nearby server", make_path(10ms, 0ms, 100'000, 300'000, 0)},
    NamedPath{"wifi", "busy Wi-Fi behind broadband", make_path(25ms, 4ms, 20'000, 50'000, 0.005)},
    NamedPath{"dsl", "ADSL", make_path(40ms, 0ms, 1'000, 12'000, 0)},
    NamedPath{"5g", "5G with good signal", make_path(25ms, 3ms, 30'000, 150'000, 0.001)},
    NamedPath{"lte", "4G with fair signal", make_path(60ms, 8ms, 5'000, 20'000, 0.005)},
    NamedPath{"3g", "3G", make_path(200ms, 20ms, 750, 1'600, 0.01)},
    NamedPath{"intercontinental", "well-connected hosts on two continents",
              make_path(180ms, 0ms, 100'000, 100'000, 0.001)},
    NamedPath{"leo-satellite", "low-orbit satellite", make_path(45ms, 8ms, 10'000, 100'000, 0.01)},
    NamedPath{"geo-satellite", "geostationary satellite, with no proxy", make_path(600ms, 10ms, 2'000, 20'000, 0.005)},
    NamedPath{"lte-m", "LTE-M", make_path(200ms, 30ms, 300, 300, 0.01)},
    NamedPath{"nb-iot", "NB-IoT with good coverage", make_path(800ms, 100ms, 20, 25, 0.01)},
};

/// Leaves out members with a weight of 0%.
std::vector<WeightedPath> parse_path_mix(std::string_view text) {
  std::vector<WeightedPath> mix;
  std::int64_t total_parts = 0;
  for (const std::string_view item : split_text(text, '+')) {
    const std::vector<std::string_view> parts = split_text(item, ':');
    if (parts.size() != 2)
      throw InputError{
          std::format("{} is not a path with a weight: write a mix as lte:40%+wifi:60%", quote_text(item))};
    const NamedPath& named = get_named_path(parts[0]);
    if (std::ranges::contains(mix, named.name, &WeightedPath::name))
      throw InputError{std::format("the mix has {} twice: add up its weights", named.name)};
    const Probability weight = parse_probability(parts[1]);
    total_parts += to_parts_per_billion(weight);
    if (weight.value > 0) mix.push_back({std::string{named.name}, weight, named.path});
  }
  if (const Probability total = from_parts_per_billion(total_parts); total.value != 1)
    throw InputError{std::format("the weights of {} add up to {}, not 100%", quote_text(text), to_text(total))};
  return mix;
}

}  // namespace

std::span<const NamedPath> get_all_named_paths() { return paths; }

const NamedPath& get_named_path(std::string_view name) {
  std::vector<std::string_view> names(paths.size());
  std::ranges::transform(paths, names.begin(), &NamedPath::name);
  return paths.at(parse_choice("path", name, names));
}

std::string_view get_path_name(const PathSpec& path) {
  PathSpec settings = path;
  settings.draw_indexing = PathSpec{}.draw_indexing;
  const auto* found = std::ranges::find(paths, settings, &NamedPath::path);
  return found == paths.end() ? std::string_view{} : found->name;
}

void assign_path(Cell& cell, std::string_view text) {
  const bool has_weights = text.contains(':') || text.contains('+');
  std::vector<WeightedPath> mix = parse_path_mix(has_weights ? std::string{text} : std::format("{}:100%", text));
  for (WeightedPath& member : mix) member.path.draw_indexing = cell.path.draw_indexing;
  cell.path = std::ranges::max_element(mix, {}, &WeightedPath::weight)->path;
  cell.path_name = mix.size() == 1 ? mix.front().name : "";
  if (mix.size() == 1) mix.clear();
  cell.path_mix = std::move(mix);
}

std::string format_path_name(const Cell& cell) {
  if (cell.path_mix.empty()) return cell.path_name.empty() ? std::string{get_path_name(cell.path)} : cell.path_name;
  const auto format_member = [](const WeightedPath& member) { return member.name + ":" + to_text(member.weight); };
  return join_items(cell.path_mix | std::views::transform(format_member), "+");
}

std::vector<SettingText> list_path_overrides(const Cell& cell) {
  Cell named;
  if (const std::string name = format_path_name(cell); !name.empty()) assign_path(named, name);
  std::vector<SettingText> overrides;
  for (const Setting& setting : get_all_settings()) {
    if (setting.area != Setting::Area::path || setting.is_shorthand()) continue;
    if (std::string text = setting.print(cell); text != setting.print(named))
      overrides.push_back({&setting, std::move(text)});
  }
  return overrides;
}

}  // namespace pqshake
