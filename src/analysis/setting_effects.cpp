#include "analysis/setting_effects.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>
#include <utility>

#include "analysis/setting_axes.h"

namespace pqshake::analysis {
namespace {

using Verdict = Contrast::Verdict;

constexpr std::array all_statistics{Statistic::p50, Statistic::p95, Statistic::p99, Statistic::mean};
/// The probability of a false effect among all comparisons. Bonferroni's correction divides it among them.
constexpr double family_error_rate = 0.04;
constexpr double min_effect_ms = 1;
/// A host's scheduling moves tails by more than medians.
constexpr double min_tail_effect_ms = 5;
constexpr double min_tail_effect_share = 0.05;

template <class T>
using PerStatistic = std::array<T, all_statistics.size()>;

/// The contrasts of one cell with the first of its line.
struct LineComparison {
  const AxisLine* line;
  PerStatistic<Contrast> contrasts;

  [[nodiscard]] const Contrast& operator[](Statistic statistic) const {
    return contrasts.at(std::to_underlying(statistic));
  }
};

/// The distance from 0 to the interval.
double get_inner_limit(const Estimate& change) { return std::max({0.0, change.low, -change.high}); }

/// The size, discounted if the interval is wide, since the largest of many noisy estimates overstates its effect.
double compute_effect_score(const Contrast& contrast) {
  return contrast.verdict == Verdict::effect ? std::min(contrast.get_size_ms(), 2 * get_inner_limit(contrast.change_ms))
                                             : 0;
}

const Estimate& get_change(const TimeDifferences& differences, Statistic statistic) {
  return statistic == Statistic::mean ? differences.mean_ms
                                      : differences.percentiles_ms.at(std::to_underlying(statistic));
}

double get_statistic_ms(const CellSummary& cell, Statistic statistic) {
  return statistic == Statistic::mean ? cell.deadline_mean_ms
                                      : cell.percentiles_ms.at(std::to_underlying(statistic)).value;
}

/// The cause of an effect, where all kinds of loss recovery count as one, and so do the two sides' CPUs.
std::optional<Cause> generalize_cause(std::optional<Cause> cause) {
  if (cause && is_loss(*cause)) return Cause::rto;
  return cause == Cause::server_cpu ? Cause::client_cpu : cause;
}

class EffectFinder {
 public:
  EffectFinder(const RunHeader& header, const Explanation& explanation)
      : cells_{header.plan.cells}, explanation_{explanation}, matrix_{cells_, header.source} {
    std::vector<std::uint32_t> indices = explanation.selected_cells;
    std::erase_if(indices, [&](auto index) { return get_times(index).get_distribution().get_size() == 0; });
    std::size_t comparison_count = 0;
    for (SettingAxis& axis : matrix_.list_varying_axes(indices)) {
      if (std::ranges::contains(sampling_keys, axis.setting->key)) continue;
      std::vector<AxisLine> lines = matrix_.find_lines(axis, indices);
      for (const AxisLine& line : lines) comparison_count += line.size() - 1;
      if (!lines.empty()) axes_.emplace_back(std::move(axis), std::move(lines));
    }
    confidence_ =
        1 - family_error_rate / static_cast<double>(std::max<std::size_t>(comparison_count, 1)) / all_statistics.size();
  }

  [[nodiscard]] SettingEffects find_effects() const {
    SettingEffects result;
    for (const auto& [axis, lines] : axes_) {
      std::map<Regime, std::vector<LineComparison>> by_regime;
      for (const AxisLine& line : lines) {
        for (const std::uint32_t index : line | std::views::drop(1))
          by_regime[classify_regime(axis, line.front(), index)].push_back(compare_cells(line, index));
      }
      add_axis_findings(result, axis, by_regime);
    }
    std::ranges::stable_sort(result.effects, std::greater{},
                             [](const finding::SettingEffect& effect) { return effect.contrast.get_size_ms(); });
    return result;
  }

 private:
  [[nodiscard]] const IndexedTimes& get_times(std::uint32_t index) const { return explanation_.summary.times[index]; }

  [[nodiscard]] Regime classify_regime(const SettingAxis& axis, std::uint32_t first, std::uint32_t second) const {
    const auto has_either = [&](bool (*predicate)(const Cell&)) {
      return predicate(cells_[first]) || predicate(cells_[second]);
    };
    if (axis.setting->area != Setting::Area::cpu && has_either(is_modelled)) return Regime::modelled_cpu;
    if (axis.setting->area == Setting::Area::path) return Regime::clean;
    return has_either(is_lossy) ? Regime::lossy : has_either(has_bottleneck) ? Regime::bottleneck : Regime::clean;
  }

  /// A host's speed drifts by up to a quarter, and with it the CPU time.
  [[nodiscard]] double compute_margin_ms(const Contrast& contrast) const {
    const auto get_cpu_ms = [&](std::uint32_t index) {
      return to_ms(explanation_.cells[index].causes[Slice::typical].mean.sum_family(CauseFamily::cpu));
    };
    const double margin_ms =
        std::max(min_effect_ms, std::min(get_cpu_ms(contrast.baseline_cell), get_cpu_ms(contrast.cell)) / 4);
    if (contrast.statistic == Statistic::p50 || contrast.statistic == Statistic::mean) return margin_ms;
    return std::max(
        {margin_ms, min_tail_effect_ms, min_tail_effect_share * std::min(contrast.baseline_ms, contrast.value_ms)});
  }

  [[nodiscard]] LineComparison compare_cells(const AxisLine& line, std::uint32_t index) const {
    const TimeDifferences single = estimate_differences(get_times(index), get_times(line.front()));
    std::optional<TimeDifferences> corrected;  // Its intervals are wider, so it matters only if `single` has an effect.
    LineComparison comparison{&line, {}};
    for (const Statistic statistic : all_statistics) {
      Contrast& contrast = comparison.contrasts.at(std::to_underlying(statistic));
      contrast = {line.front(),
                  index,
                  statistic,
                  get_statistic_ms(explanation_.summary.cells[line.front()], statistic),
                  get_statistic_ms(explanation_.summary.cells[index], statistic),
                  get_change(single, statistic)};
      const Estimate& change = contrast.change_ms;
      if (std::isnan(change.value)) continue;
      const double margin_ms = compute_margin_ms(contrast);
      if (std::max(-change.low, change.high) <= 2 * margin_ms) contrast.verdict = Verdict::negligible;
      if (get_inner_limit(change) <= margin_ms) continue;
      if (!corrected) corrected = estimate_differences(get_times(index), get_times(line.front()), confidence_);
      if (get_inner_limit(get_change(*corrected, statistic)) > margin_ms) contrast.verdict = Verdict::effect;
    }
    return comparison;
  }

  /// Null if none has an effect. Of nearly equal effects, the first.
  [[nodiscard]] static const LineComparison* find_largest_effect(std::span<const LineComparison> comparisons,
                                                                 Statistic statistic) {
    const LineComparison* largest = nullptr;
    double min_score = 0;
    for (const LineComparison& comparison : comparisons) {
      const double score = compute_effect_score(comparison[statistic]);
      if (score <= min_score) continue;
      largest = &comparison;
      min_score = score + std::min(2 * min_effect_ms, score / 50);
    }
    return largest;
  }

  /// The median leads if it changes. A tail takes its place if that change is minor, or if the setting is the loss.
  [[nodiscard]] static std::pair<const LineComparison*, Statistic> select_lead(
      const SettingAxis& axis, std::span<const LineComparison> comparisons) {
    constexpr double max_minor_share = 0.1;
    constexpr double min_tail_factor = 4;
    std::pair<const LineComparison*, Statistic> lead{nullptr, Statistic::p50};
    for (const Statistic statistic : all_statistics) {
      const LineComparison* candidate = find_largest_effect(comparisons, statistic);
      if (!candidate) continue;
      if (lead.first) {
        const Contrast& current = (*lead.first)[lead.second];
        const double factor = compute_effect_score((*candidate)[statistic]) / compute_effect_score(current);
        const bool is_minor = current.get_size_ms() < max_minor_share * current.baseline_ms && factor > min_tail_factor;
        const bool is_loss_tail = axis.setting->key == "loss" && lead.second == Statistic::p50 && factor > 1;
        if (!is_minor && !is_loss_tail) continue;
      }
      lead = {candidate, statistic};
    }
    return lead;
  }

  [[nodiscard]] std::optional<Cause> find_cause(const SettingAxis& axis, const Contrast& contrast) const {
    const CellCauses& slower = explanation_.cells[contrast.get_slower_cell()].causes;
    const CellCauses& faster = explanation_.cells[contrast.get_faster_cell()].causes;
    if (explanation_.summary.metric != default_metric || !slower.has_traces() || !faster.has_traces())
      return std::nullopt;
    const Slice slice = std::array{Slice::typical, Slice::slowest_5, Slice::slowest_1, Slice::all}.at(
        std::to_underlying(contrast.statistic));
    // What TLS sends cannot change the fate of a SYN.
    const bool keeps_syns = axis.setting->area == Setting::Area::handshake && axis.setting->key != "transport";
    Breakdown added;
    Duration positive_sum{};
    for (const Cause cause : all_causes) {
      if (keeps_syns && get_cause_family(cause) == CauseFamily::lost_syns) continue;
      added[cause] = std::max(Duration{}, slower[slice].mean[cause] - faster[slice].mean[cause]);
      positive_sum += added[cause];
    }
    const auto sum_similar_causes = [&](Cause cause) {
      Duration sum{};
      for (const Cause other : all_causes) {
        if (generalize_cause(other) == generalize_cause(cause)) sum += added[other];
      }
      return sum;
    };
    const Cause largest = std::ranges::max(
        all_causes, {}, [&](Cause cause) { return std::pair{sum_similar_causes(cause), added[cause]}; });
    const bool is_dominant = 2 * sum_similar_causes(largest) > positive_sum && largest != Cause::unattributed;
    return is_dominant ? std::optional{largest} : std::nullopt;
  }

  [[nodiscard]] std::optional<std::pair<std::uint32_t, std::uint32_t>> find_step(const AxisLine& line,
                                                                                 const Contrast& contrast) const {
    constexpr std::size_t min_sweep_length = 5;
    constexpr double min_step_share = 0.8;
    if (line.size() < min_sweep_length || contrast.statistic != Statistic::p50) return std::nullopt;
    for (std::size_t i = 1; line[i - 1] != contrast.cell; ++i) {
      const double step_ms = get_statistic_ms(explanation_.summary.cells[line[i]], Statistic::p50) -
                             get_statistic_ms(explanation_.summary.cells[line[i - 1]], Statistic::p50);
      const bool is_whole_change = i == 1 && line[i] == contrast.cell;
      if (!is_whole_change && step_ms / contrast.change_ms.value >= min_step_share)
        return std::pair{line[i - 1], line[i]};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<finding::SettingEffect> find_effect(const SettingAxis& axis,
                                                                  std::span<const LineComparison> comparisons) const {
    const auto [lead, statistic] = select_lead(axis, comparisons);
    if (!lead) return std::nullopt;
    const Contrast& contrast = (*lead)[statistic];
    const auto settings = matrix_.list_differing_settings(axis, contrast.baseline_cell, contrast.cell);
    finding::SettingEffect effect{.setting = settings.size() == 1 ? settings.front() : axis.setting,
                                  .contrast = contrast,
                                  .median = (*lead)[Statistic::p50],
                                  .step = axis.setting->takes_range ? find_step(*lead->line, contrast) : std::nullopt,
                                  .cause = find_cause(axis, contrast)};
    effect.changed_settings = {effect.setting};
    effect.changed_settings.append_range(
        matrix_.list_differing_settings({.members = axis.companions}, contrast.baseline_cell, contrast.cell));
    for (const LineComparison& comparison : comparisons) {
      if (comparison.line == lead->line && &comparison != lead) effect.other_values.push_back(comparison[statistic]);
    }
    return effect;
  }

  /// Of two effects with one cause it keeps that of the simpler regime, unless the other is clearly larger.
  static void merge_effect(std::vector<finding::SettingEffect>& effects, finding::SettingEffect effect) {
    constexpr double min_replacement_factor = 1.1;
    const auto similar = std::ranges::find_if(effects, [&](const finding::SettingEffect& other) {
      return !effect.cause || !other.cause || generalize_cause(other.cause) == generalize_cause(effect.cause);
    });
    if (similar == effects.end()) {
      effects.push_back(std::move(effect));
    } else if (compute_effect_score(effect.contrast) >
                   min_replacement_factor * compute_effect_score(similar->contrast) &&
               (effect.contrast.statistic == Statistic::p50 || similar->contrast.statistic != Statistic::p50)) {
      *similar = std::move(effect);
    }
  }

  /// Merges `comparisons` into the entry of `absent_effects` that has the same verdict.
  static void add_absent_effect(std::vector<finding::AbsentEffect>& absent_effects, const SettingAxis& axis,
                                Regime regime, std::span<const LineComparison> comparisons) {
    finding::AbsentEffect absent{.setting = axis.setting, .regimes = {regime}, .is_negligible = true};
    bool has_median = false;
    for (const LineComparison& comparison : comparisons) {
      const Contrast& median = comparison[Statistic::p50];
      if (std::isnan(median.change_ms.value)) continue;
      absent.is_negligible &= median.verdict == Verdict::negligible;
      absent.has_uncertain_tail |= regime == Regime::lossy && comparison[Statistic::p95].verdict == Verdict::uncertain;
      if (!std::exchange(has_median, true) || median.get_size_ms() > absent.largest.get_size_ms())
        absent.largest = median;
    }
    if (!has_median) return;
    const auto same = std::ranges::find(absent_effects, absent.is_negligible, &finding::AbsentEffect::is_negligible);
    if (same == absent_effects.end()) return absent_effects.push_back(std::move(absent));
    same->regimes.push_back(regime);
    same->has_uncertain_tail |= absent.has_uncertain_tail;
    if (absent.largest.get_size_ms() > same->largest.get_size_ms()) same->largest = absent.largest;
  }

  void add_axis_findings(SettingEffects& result, const SettingAxis& axis,
                         const std::map<Regime, std::vector<LineComparison>>& by_regime) const {
    std::vector<finding::SettingEffect> effects;
    std::vector<finding::AbsentEffect> absent_effects;
    for (const auto& [regime, comparisons] : by_regime) {
      if (regime == Regime::modelled_cpu && !effects.empty()) continue;  // Measured effects come before modelled ones.
      if (auto effect = find_effect(axis, comparisons)) {
        merge_effect(effects, std::move(*effect));
      } else {
        add_absent_effect(absent_effects, axis, regime, comparisons);
      }
    }
    for (finding::AbsentEffect& absent : absent_effects) {
      if (absent.regimes.size() == by_regime.size()) absent.regimes.clear();
    }
    result.effects.append_range(effects);
    result.absent_effects.append_range(absent_effects);
  }

  std::span<const Cell> cells_;
  const Explanation& explanation_;
  SettingMatrix matrix_;
  std::vector<std::pair<SettingAxis, std::vector<AxisLine>>> axes_;
  double confidence_ = default_confidence;  // For each statistic of each comparison.
};

}  // namespace

double Contrast::get_size_ms() const {
  return std::isfinite(change_ms.value) ? std::abs(change_ms.value) : get_inner_limit(change_ms);
}

SettingEffects find_setting_effects(const RunHeader& header, const Explanation& explanation) {
  return EffectFinder{header, explanation}.find_effects();
}

}  // namespace pqshake::analysis
