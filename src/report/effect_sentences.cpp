#include "report/effect_sentences.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <format>
#include <functional>
#include <ranges>
#include <utility>
#include <vector>

#include "base/text.h"
#include "report/estimates.h"
#include "report/names.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

using analysis::Cause;
using analysis::Contrast;
using analysis::Statistic;

/// `a, b and c`
std::string join_with_and(std::span<const std::string> items) {
  if (items.size() < 2) return join_items(items, "");
  return std::format("{} and {}", join_items(items.first(items.size() - 1), ", "), items.back());
}

/// `opening` is in lower case, and may be empty. `statement` starts with a word that may be capitalized.
std::string make_sentence(std::string_view opening, std::string_view statement) {
  std::string sentence = opening.empty() ? std::format("{}.", statement) : std::format("{}, {}.", opening, statement);
  sentence.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(sentence.front())));
  return sentence;
}

/// Empty unless `ratio` is within 5% of a factor that has a verb.
std::string_view find_factor_verb(double ratio) {
  constexpr auto verbs =
      std::to_array<std::pair<double, std::string_view>>({{0.5, "halves"}, {2, "doubles"}, {3, "triples"}});
  const auto match =
      std::ranges::find_if(verbs, [&](const auto& verb) { return std::abs(ratio / verb.first - 1) <= 0.05; });
  return match == verbs.end() ? "" : match->second;
}

std::string format_size_ms(double ms) { return format_ms_delta(std::abs(ms)).erase(0, std::abs(ms) < 0.005 ? 0 : 1); }

std::int64_t sum_directions(const PerDirection<std::int64_t>& counts) {
  return counts[Direction::up] + counts[Direction::down];
}

}  // namespace

std::string EffectSentences::format_value(const Setting& setting, std::uint32_t cell) const {
  return format_proper_names(format_setting_value(setting, cells_[cell]));
}

std::string EffectSentences::format_statistic(Statistic statistic) const {
  const std::string name = std::array{"the median", "P95", "P99", "the mean"}.at(std::to_underlying(statistic));
  const std::string_view metric = explanation_.summary.metric;
  return metric == analysis::default_metric ? name : std::format("{} of {}", name, metric);
}

std::string EffectSentences::describe_change(const Contrast& contrast) const {
  const std::string statistic = format_statistic(contrast.statistic);
  const std::string_view verb = contrast.change_ms.value > 0 ? "raises" : "lowers";
  if (std::isinf(contrast.change_ms.value)) {
    const auto format_time = [&](std::uint32_t cell, double ms) -> std::string {
      if (std::isfinite(ms)) return format_ms(ms) + " ms";
      const analysis::CellSummary& summary = explanation_.summary.cells[cell];
      if (summary.failures > summary.timeouts) return "a failed handshake";
      return std::format("a timeout after {:g} s", to_seconds(cells_[cell].timeout));
    };
    return std::format("takes {} from {} to {}", statistic, format_time(contrast.baseline_cell, contrast.baseline_ms),
                       format_time(contrast.cell, contrast.value_ms));
  }
  std::string range = std::format("from {} to {} ms", format_ms(contrast.baseline_ms), format_ms(contrast.value_ms));
  constexpr double max_unstated_width_share = 0.2;
  const analysis::Estimate& change = contrast.change_ms;
  if (change.high - change.low > max_unstated_width_share * std::abs(change.value)) {
    range += std::format(" (95% interval of the change: {} to {})", format_ms_delta(change.low),
                         format_ms_delta(change.high));
  }
  const std::string_view factor_verb = find_factor_verb(contrast.value_ms / contrast.baseline_ms);
  if (!factor_verb.empty()) return std::format("{} {}, {}", factor_verb, statistic, range);
  return std::format("{} {} by {} ms, {}", verb, statistic, format_size_ms(contrast.change_ms.value), range);
}

std::string EffectSentences::describe_cause(Cause cause, std::uint32_t cell) const {
  switch (cause) {
    case Cause::queueing:
      return "packets queue behind cross traffic";
    case Cause::client_cpu:
    case Cause::server_cpu:
      return "TLS computes for longer";
    case Cause::window_stall: {
      const auto& data = explanation_.cells[cell].data;
      const bool is_server_flight = data && cells_[cell].transport == Transport::tcp &&
                                    data->packets[Direction::down] > cells_[cell].tcp.initcwnd;
      if (!is_server_flight) return "a flight exceeds the congestion window and waits for ACKs";
      return std::format("the server's {} bytes in {} segments exceed the initial window and wait for ACKs",
                         format_count(data->bytes[Direction::down]), data->packets[Direction::down]);
    }
    case Cause::amplification_limit:
      return "the server may send only three times the bytes that it has received until the client's address is "
             "validated";
    case Cause::hello_retry:
      return "the server asks for another key share";
    case Cause::quic_retry:
      return "the server validates the address with a Retry";
    case Cause::delayed_ack_or_nagle:
      return "a segment waits for a delayed ACK or for Nagle's algorithm";
    case Cause::pacing:
      return "the sender paces its packets";
    case Cause::refused_by_path:
      return "a hop refuses some of the packets";
    case Cause::syn_timer:
      return "a lost SYN or SYN-ACK waits for its timer";
    default:
      return std::format("{} \"{}\"", is_loss(cause) ? "lost packets wait for recovery, mostly as" : "time goes to",
                         get_title(cause));
  }
}

std::string EffectSentences::describe_reason(const analysis::finding::SettingEffect& effect) const {
  const std::uint32_t slower_index = effect.contrast.get_slower_cell();
  const std::uint32_t faster_index = effect.contrast.get_faster_cell();
  const analysis::ExplainedCell& slower = explanation_.cells[slower_index];
  const analysis::ExplainedCell& faster = explanation_.cells[faster_index];
  const auto sends_more = [&](PerDirection<std::int64_t> analysis::NeededData::* counts) {
    constexpr double min_factor = 1.05;
    return slower.data && faster.data &&
           static_cast<double>(sum_directions((*slower.data).*counts)) >
               min_factor * static_cast<double>(sum_directions((*faster.data).*counts));
  };
  if (effect.cause == Cause::propagation) {
    if (effect.setting->key == "jitter") return "jitter delays packets";
    return effect.setting->area == Setting::Area::path ? "each round trip takes longer"
                                                       : "the handshake needs more round trips";
  }
  if (effect.cause == Cause::serialization) {
    if (!sends_more(&analysis::NeededData::bytes)) return "the same data takes longer to cross the bottleneck";
    return std::format("{} bytes must cross the bottleneck instead of {}",
                       format_count(sum_directions(slower.data->bytes)),
                       format_count(sum_directions(faster.data->bytes)));
  }
  if (is_loss(*effect.cause) && sends_more(&analysis::NeededData::packets) &&
      slower.causes.delayed.value > faster.causes.delayed.value) {
    return std::format(
        "the handshake needs {} packets of data instead of {}, so losses delay {} of handshakes instead of {}",
        sum_directions(slower.data->packets), sum_directions(faster.data->packets),
        format_share(slower.causes.delayed.value), format_share(faster.causes.delayed.value));
  }
  return describe_cause(*effect.cause, slower_index);
}

std::string EffectSentences::describe_other_values(const analysis::finding::SettingEffect& effect) const {
  const Setting& setting = *effect.setting;
  if (effect.step) {
    return std::format(" Most of that change lies between {} and {}.", format_value(setting, effect.step->first),
                       format_value(setting, effect.step->second));
  }
  constexpr std::size_t max_value_count = 7;
  if (setting.area == Setting::Area::path || effect.other_values.size() > max_value_count) return "";
  std::vector<Contrast> contrasts = effect.other_values;
  std::ranges::stable_sort(contrasts, std::greater{}, &Contrast::get_size_ms);
  std::vector<std::string> changes;
  std::vector<std::string> negligible_values;
  for (const Contrast& contrast : contrasts) {
    const std::string value = format_value(setting, contrast.cell);
    if (contrast.verdict == Contrast::Verdict::negligible) negligible_values.push_back(value);
    if (contrast.verdict == Contrast::Verdict::effect && std::isfinite(contrast.change_ms.value))
      changes.push_back(std::format("{} ms for {}", format_ms_delta(contrast.change_ms.value), value));
  }
  if (changes.empty() && negligible_values.empty()) return "";
  std::string text = join_with_and(changes);
  if (!negligible_values.empty())
    text += std::format("{}negligible for {}", text.empty() ? "" : ", and ", join_with_and(negligible_values));
  return std::format(" The change is {}.", text);
}

std::string EffectSentences::describe_effect(const analysis::finding::SettingEffect& effect) const {
  const Contrast& contrast = effect.contrast;
  const Setting& setting = *effect.setting;
  const std::vector<std::string_view> keys{std::from_range,
                                           effect.changed_settings | std::views::transform(&Setting::key)};
  const std::string context = format_proper_names(labels_.format_context(contrast.cell, effect.changed_settings));
  std::string statement = std::format("changing {} from {} to {} {}", join_items(keys, " and "),
                                      format_value(setting, contrast.baseline_cell),
                                      format_value(setting, contrast.cell), describe_change(contrast));
  if (effect.cause && contrast.change_ms.value > 0) {
    statement += ", because " + describe_reason(effect);
  } else if (effect.cause) {
    statement += std::format(", because with {} {}",
                             format_proper_names(format_named_value(setting, cells_[contrast.baseline_cell])),
                             describe_reason(effect));
  }
  std::string text = make_sentence(context.empty() ? "" : "with " + context, statement);
  text += describe_other_values(effect);
  const Contrast& median = effect.median;
  if (contrast.statistic != Statistic::p50 && std::isfinite(median.change_ms.value)) {
    text += std::format(
        " The median goes from {} to {} ms{}.", format_ms(median.baseline_ms), format_ms(median.value_ms),
        median.verdict == Contrast::Verdict::uncertain && median.change_ms.contains_value(0) ? ", which is within noise"
                                                                                             : "");
  }
  return text;
}

std::string EffectSentences::describe_regimes(const analysis::finding::AbsentEffect& absent) const {
  using analysis::Regime;
  const auto has_regime = [&](Regime regime) { return std::ranges::contains(absent.regimes, regime); };
  if (absent.regimes.empty()) return source_ == RunKind::target ? "with this server" : "";
  std::vector<std::string> phrases;
  if (has_regime(Regime::clean) && absent.setting->area == Setting::Area::path) {
    phrases.emplace_back("with measured CPU time");
  } else if (has_regime(Regime::clean)) {
    phrases.emplace_back(has_regime(Regime::bottleneck) ? "without loss" : "without loss or a bottleneck");
  } else if (has_regime(Regime::bottleneck)) {
    phrases.emplace_back("at a bottleneck without loss");
  }
  if (has_regime(Regime::lossy)) phrases.emplace_back("under loss");
  if (has_regime(Regime::modelled_cpu)) phrases.emplace_back("with modelled CPU time");
  std::string text = join_items(phrases, ", and ");
  const bool excludes_modelled_cpu =
      !has_regime(Regime::modelled_cpu) && absent.setting->area != Setting::Area::cpu &&
      absent.setting->area != Setting::Area::path &&
      std::ranges::any_of(explanation_.selected_cells, [&](auto index) { return is_modelled(cells_[index]); });
  return excludes_modelled_cpu ? text + ", and with measured CPU time" : text;
}

std::string EffectSentences::describe_absent_effect(const analysis::finding::AbsentEffect& absent) const {
  const Contrast& largest = absent.largest;
  const Setting& setting = *absent.setting;
  const std::string median = format_statistic(Statistic::p50);
  const std::string values =
      std::format("from {} to {}", format_value(setting, largest.baseline_cell), format_value(setting, largest.cell));
  if (absent.is_negligible) {
    const std::string statement =
        std::format("the effect of {} on {} is negligible: the largest change, {}, is {} ms on {} ms", setting.key,
                    median, values, format_ms_delta(largest.change_ms.value), format_ms(largest.baseline_ms));
    return make_sentence(describe_regimes(absent), statement) +
           (absent.has_uncertain_tail ? " No effect on the tail is established." : "");
  }
  return make_sentence(
      describe_regimes(absent),
      std::format("no effect of {} is established: the largest change of {} is {} ms {}, {}, which is {}", setting.key,
                  median, format_ms_delta(largest.change_ms.value), format_delta_interval(largest.change_ms), values,
                  largest.change_ms.contains_value(0) ? "within noise" : "too small or uncertain to count"));
}

}  // namespace pqshake::report
