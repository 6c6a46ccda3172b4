#include "analysis/latency_findings.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "analysis/means.h"
#include "model/settings.h"
#include "model/synthetic_algorithms.h"

namespace pqshake::analysis {
namespace {

/// Loss affects only the tail if the whole interval of the median's factor is below the first of these, and that of
/// P95 or P99 is above the second.
constexpr double max_median_amplification = 1.05;
constexpr double min_tail_amplification = 1.2;
/// Widens a 95% interval to about 99.9%, because the largest of many differences is selected.
constexpr double selection_interval_scale = 1.7;

using CellIndices = std::vector<std::uint32_t>;
using LatencyFindings = std::vector<LatencyFinding>;

/// The cells that findings may refer to.
struct FindingScope {
  std::span<const Cell> settings;
  const Explanation& explanation;
  CellIndices indices;
  std::span<const finding::SettingEffect> effects;

  /// Whether an effect that satisfies `predicate` is reported.
  [[nodiscard]] bool has_effect(const auto& predicate) const { return std::ranges::any_of(effects, predicate); }
  [[nodiscard]] bool has_effect_of(Cause cause) const {
    return std::ranges::contains(effects, cause, &finding::SettingEffect::cause);
  }

  [[nodiscard]] const ExplainedCell& operator[](std::uint32_t index) const { return explanation.cells[index]; }

  /// The first cell with samples that has the highest `score`, if that is positive.
  [[nodiscard]] std::optional<std::uint32_t> find_top_cell(const auto& score) const {
    std::optional<std::uint32_t> top_cell;
    double max_score = 0;
    for (const std::uint32_t index : indices) {
      const double cell_score = (*this)[index].causes.n == 0 ? 0 : score((*this)[index]);
      if (cell_score > max_score) std::tie(top_cell, max_score) = std::pair{index, cell_score};
    }
    return top_cell;
  }

  [[nodiscard]] std::int64_t count_cells(const auto& score) const {
    return std::ranges::count_if(indices, [&](std::uint32_t index) { return score((*this)[index]) > 0; });
  }

  [[nodiscard]] std::int64_t sum_counts(std::int64_t CellCauses::* count) const {
    std::int64_t total = 0;
    for (const std::uint32_t index : indices) total += (*this)[index].causes.*count;
    return total;
  }
};

Cause find_largest_cause(const Breakdown& causes) {
  return std::ranges::max(all_causes, {}, [&](Cause cause) { return causes[cause]; });
}

double compute_cause_share(const Breakdown& causes, Cause cause) {
  return causes.get_total() == Duration{} ? 0 : to_ms(causes[cause]) / to_ms(causes.get_total());
}

/// The time of `cause` in the typical handshake, or 0 if it is negligible.
auto make_typical_cost_score(Cause cause) {
  return [cause](const ExplainedCell& cell) {
    const Duration time = cell.causes[Slice::typical].mean[cause];
    return time > min_delay ? to_ms(time) : 0;
  };
}

void detect_extra_waits(const FindingScope& scope, LatencyFindings& findings) {
  for (const Cause cause : all_causes) {
    if (get_cause_family(cause) != CauseFamily::round_trips || cause == Cause::propagation) continue;
    const auto score = make_typical_cost_score(cause);
    const auto index = scope.find_top_cell(score);
    if (!index || scope.has_effect_of(cause)) continue;
    findings.emplace_back(finding::ExtraWait{cause, *index, scope.count_cells(score), score(scope[*index]),
                                             scope[*index].causes[Slice::typical].unfinished > 0});
  }
}

void detect_bottleneck_cost(const FindingScope& scope, LatencyFindings& findings) {
  const auto get_cost = [](const ExplainedCell& cell) -> std::optional<ByteCost> {
    if (!cell.serialization) return std::nullopt;
    return cell.serialization->over_baseline ? cell.serialization->over_baseline : cell.serialization->over_unlimited;
  };
  const auto index = scope.find_top_cell([&](const ExplainedCell& cell) {
    const auto cost = get_cost(cell);
    const bool is_due_to_bytes =
        cost && cost->measured_ms.low > 0 && 2 * cost->estimated.ip_ms > cost->measured_ms.value;
    return is_due_to_bytes ? cost->estimated.payload_ms : 0;
  });
  if (!index || scope.has_effect_of(Cause::serialization)) return;
  const ExplainedCell& cell = scope[*index];
  findings.emplace_back(
      finding::BottleneckCost{*index, *get_cost(cell), cell.serialization->over_baseline.has_value()});
}

void detect_tail_amplification(const FindingScope& scope, LatencyFindings& findings) {
  const auto score = [](const ExplainedCell& cell) {
    if (!cell.amplification) return 0.0;
    const auto& [p50, p95, p99] = cell.amplification->factors;
    const bool is_tail_only =
        p50.high < max_median_amplification && std::max(p95.low, p99.low) > min_tail_amplification;
    return is_tail_only && std::isfinite(p99.value) ? p95.value * p99.value : 0;
  };
  const auto index = scope.find_top_cell(score);
  if (!index || scope.has_effect([](const auto& effect) { return effect.setting->key.starts_with("loss"); })) return;
  findings.emplace_back(finding::TailAmplification{
      *index, scope.count_cells(score),
      scope.count_cells([](const ExplainedCell& cell) { return cell.amplification ? 1 : 0; }),
      scope[*index].amplification->factors});
}

void detect_dominant_recovery(const FindingScope& scope, LatencyFindings& findings) {
  Breakdown loss_times;
  for (const std::uint32_t index : scope.indices) {
    const SliceCauses& slowest = scope[index].causes[Slice::slowest_1];
    for (const Cause cause : all_causes) {
      if (is_loss(cause)) loss_times[cause] += slowest.mean[cause] * slowest.n;
    }
  }
  if (loss_times.get_total() <= min_delay) return;
  const Cause largest = find_largest_cause(loss_times);
  findings.emplace_back(finding::DominantRecovery{largest, compute_cause_share(loss_times, largest)});
}

void detect_loss_exposure(const FindingScope& scope, LatencyFindings& findings) {
  const auto index = scope.find_top_cell([&](const ExplainedCell& cell) {
    if (!cell.added || !cell.causes.has_traces()) return 0.0;
    const Estimate excess = estimate_mean_difference(cell.causes.delayed, scope[cell.added->baseline].causes.delayed);
    return excess.value - selection_interval_scale * (excess.value - excess.low);
  });
  if (!index) return;
  const Setting* setting = scope.explanation.summary.cells[*index].baseline_setting;
  const auto is_same_cause = [&](const finding::SettingEffect& effect) {
    return effect.setting == setting && effect.cause && is_loss(*effect.cause);
  };
  if (!setting || setting->area != Setting::Area::handshake || scope.has_effect(is_same_cause)) return;
  findings.emplace_back(finding::LossExposure{*index, scope[*index].causes.delayed.value,
                                              scope[scope[*index].added->baseline].causes.delayed.value});
}

void detect_timeouts(const FindingScope& scope, LatencyFindings& findings) {
  const auto index = scope.find_top_cell([](const auto& cell) { return static_cast<double>(cell.causes.timeouts); });
  if (!index) return;
  const CellCauses& cell = scope[*index].causes;
  findings.emplace_back(finding::Timeouts{
      *index, cell.timeouts, cell.n, scope.sum_counts(&CellCauses::timeouts), scope.sum_counts(&CellCauses::n),
      cell.has_traces() ? std::optional{find_largest_cause(cell[Slice::slowest_1].mean)} : std::nullopt});
}

void detect_typical_handshake(const FindingScope& scope, LatencyFindings& findings) {
  const auto index = scope.find_top_cell([](const ExplainedCell& cell) {
    return cell.causes.has_traces() ? to_ms(cell.causes[Slice::typical].mean.get_total()) : 0;
  });
  if (!index) return;
  const SliceCauses& typical = scope[*index].causes[Slice::typical];
  const Cause largest = find_largest_cause(typical.mean);
  findings.emplace_back(finding::TypicalHandshake{*index, to_ms(typical.mean.get_total()), typical.unfinished > 0,
                                                  largest, compute_cause_share(typical.mean, largest)});
}

void detect_missing_evidence(const FindingScope& scope, LatencyFindings& findings) {
  if (scope.sum_counts(&CellCauses::n) == 0) findings.emplace_back(finding::NoSamples{});
  if (const std::int64_t count = scope.sum_counts(&CellCauses::untraced_count); count > 0) {
    findings.emplace_back(finding::UntracedSamples{count});
  }
  if (const std::int64_t count = scope.sum_counts(&CellCauses::wire_only); count > 0) {
    findings.emplace_back(finding::WireOnlySamples{count});
  }
}

void detect_window_headroom(const FindingScope& scope, LatencyFindings& findings) {
  std::optional<finding::WindowHeadroom> fullest;
  for (const std::uint32_t index : scope.indices) {
    const Cell& cell = scope.settings[index];
    const auto& data = scope[index].data;
    const Breakdown& typical = scope[index].causes[Slice::typical].mean;
    if (!data || !data->spare_server_bytes || cell.until != Milestone::client_done ||
        cell.path.rtt < typical.sum_family(CauseFamily::cpu) ||
        typical[Cause::window_stall] + typical[Cause::amplification_limit] > min_delay)
      continue;
    const finding::WindowHeadroom headroom{index, data->bytes[Direction::down], *data->spare_server_bytes};
    const bool is_relevant = headroom.spare_bytes < headroom.flight_bytes || cell.handshake.files.contains("cert");
    if (is_relevant && (!fullest || headroom.spare_bytes < fullest->spare_bytes)) fullest = headroom;
  }
  if (fullest) findings.emplace_back(*fullest);
}

void detect_mtu_threshold(const FindingScope& scope, LatencyFindings& findings) {
  std::optional<RoundTripThreshold> highest;
  for (const RoundTripThreshold& threshold : scope.explanation.thresholds) {
    const bool is_selected = std::ranges::any_of(scope.indices, [&](std::uint32_t index) {
      return scope.settings[index].handshake == scope.settings[threshold.cell].handshake &&
             scope.settings[index].tcp == scope.settings[threshold.cell].tcp;
    });
    if (is_selected && (!highest || threshold.mtu > highest->mtu)) highest = threshold;
  }
  if (highest) findings.emplace_back(*highest);
}

void detect_simulated_crypto(const FindingScope& scope, LatencyFindings& findings) {
  finding::ModelledAlgorithms modelled;
  for (const std::uint32_t index : scope.indices)
    modelled.names.insert_range(list_modelled_algorithms(scope.settings[index].handshake));
  if (!modelled.names.empty()) findings.emplace_back(std::move(modelled));
  const auto is_replayed = [&](std::uint32_t index) { return scope.settings[index].crypto == CryptoMode::replay; };
  if (const std::int64_t count = std::ranges::count_if(scope.indices, is_replayed); count > 0)
    findings.emplace_back(finding::ReplayedCrypto{count});
}

}  // namespace

std::vector<LatencyFinding> select_findings(const RunHeader& header, const Explanation& explanation) {
  const auto [effects, absent_effects] = find_setting_effects(header, explanation);
  LatencyFindings findings{std::from_range, effects};
  findings.append_range(absent_effects);
  FindingScope scope{header.plan.cells, explanation, explanation.selected_cells, effects};
  const auto is_cpu_modelled = [&](std::uint32_t index) { return is_modelled(scope.settings[index]); };
  if (!std::ranges::all_of(scope.indices, is_cpu_modelled)) std::erase_if(scope.indices, is_cpu_modelled);
  if (findings.empty()) detect_typical_handshake(scope, findings);
  for (const auto detect : {detect_extra_waits, detect_bottleneck_cost, detect_tail_amplification, detect_loss_exposure,
                            detect_dominant_recovery, detect_window_headroom, detect_mtu_threshold}) {
    detect(scope, findings);
  }
  scope.indices = explanation.selected_cells;
  for (const auto detect : {detect_timeouts, detect_simulated_crypto, detect_missing_evidence}) detect(scope, findings);
  return findings;
}

std::vector<ExampleSample> select_example_samples(const Explanation& explanation) {
  using Reason = ExampleSample::Reason;
  const FindingScope scope{{}, explanation, explanation.selected_cells, {}};
  std::vector<ExampleSample> samples;
  // Without a slice, the cell's slowest sample.
  const auto add_sample = [&](std::optional<std::uint32_t> index, std::optional<Slice> slice, Reason reason) {
    if (!index || !scope[*index].causes.has_traces()) return;
    const CellCauses& cell = scope[*index].causes;
    const std::int64_t id = slice ? cell[*slice].example : cell.slowest;
    if (!std::ranges::contains(samples, id, &ExampleSample::id)) samples.push_back({id, *index, reason});
  };
  const auto find_top_cell_by_family = [&](Slice slice, CauseFamily family) {
    return scope.find_top_cell(
        [&](const ExplainedCell& cell) { return to_ms(cell.causes[slice].mean.sum_family(family) - min_delay); });
  };
  const auto max_tail_length = scope.find_top_cell(
      [](const ExplainedCell& cell) { return to_ms(cell.causes[Slice::slowest_1].mean.get_loss_time()); });
  add_sample(max_tail_length ? max_tail_length : scope.find_top_cell([](const auto&) { return 1.0; }), Slice::typical,
             Reason::typical);
  add_sample(scope.find_top_cell(make_typical_cost_score(Cause::window_stall)), Slice::typical, Reason::window_stall);
  add_sample(find_top_cell_by_family(Slice::typical, CauseFamily::bytes), Slice::typical, Reason::byte_time);
  add_sample(find_top_cell_by_family(Slice::slowest_5, CauseFamily::loss_exposure), Slice::slowest_5,
             Reason::slowest_5);
  add_sample(max_tail_length, Slice::slowest_1, Reason::slowest_1);
  add_sample(
      scope.find_top_cell([](const auto& cell) { return static_cast<double>(cell.causes[Slice::all].unfinished); }),
      std::nullopt, Reason::unfinished);
  return samples;
}

}  // namespace pqshake::analysis
