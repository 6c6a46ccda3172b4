#include "analysis/explanation.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "analysis/means.h"
#include "analysis/round_trip_budget.h"
#include "analysis/survey_json.h"
#include "analysis/traced.h"
#include "model/sample_draws.h"
#include "model/settings.h"

namespace pqshake::analysis {
namespace {

/// Finds cells that have samples, by their settings.
class CellIndex {
 public:
  CellIndex(std::span<const Cell> cells, std::span<const CellCauses> causes) {
    for (std::uint32_t index = 0; index < cells.size(); ++index) {
      if (causes[index].n > 0) indices_.try_emplace(compute_identity(cells[index], sampling_keys), index);
    }
  }

  [[nodiscard]] std::optional<std::uint32_t> find_lossless_cell(Cell cell) const {
    for_each_path(cell, [](PathSpec& path) { path.loss = {}; });
    const auto match = find_cell(cell);
    for_each_path(cell, [](PathSpec& path) {
      path.burst.reset();
      path.burst_duration.reset();
    });
    return match ? match : find_cell(cell);
  }

  [[nodiscard]] std::optional<std::uint32_t> find_unlimited_cell(Cell cell) const {
    for_each_path(cell, [](PathSpec& path) {
      path.rate = {};
      path.recorded_link = {};
      path.cross_traffic = {};
    });
    const auto match = find_cell(cell);
    for_each_path(cell, [](PathSpec& path) { path.queue_bytes.reset(); });
    return match ? match : find_cell(cell);
  }

 private:
  [[nodiscard]] std::optional<std::uint32_t> find_cell(const Cell& cell) const {
    const auto found = indices_.find(compute_identity(cell, sampling_keys));
    return found == indices_.end() ? std::nullopt : std::optional{found->second};
  }

  std::unordered_map<std::string, std::uint32_t> indices_;
};

AddedTime compute_added_time(const CellCauses& current, const CellCauses& base, std::uint32_t baseline) {
  AddedTime added{.baseline = baseline,
                  .total_ms = estimate_mean_difference(current.mean_ms, base.mean_ms),
                  .has_unfinished = current[Slice::all].unfinished + base[Slice::all].unfinished > 0};
  std::ranges::transform(current.family_means_ms, base.family_means_ms, added.families_ms.begin(),
                         estimate_mean_difference);
  return added;
}

std::optional<ByteCost> compute_byte_cost(std::span<const CellCauses> causes, std::uint32_t index,
                                          std::optional<std::uint32_t> from) {
  if (!from || from == index || causes[*from].loss_free_times.get_size() == 0) return std::nullopt;
  const CellCauses& current = causes[index];
  const CellCauses& other = causes[*from];
  return ByteCost{.estimated = {current.loss_free_bytes.payload_ms - other.loss_free_bytes.payload_ms,
                                current.loss_free_bytes.ip_ms - other.loss_free_bytes.ip_ms},
                  .measured_ms = estimate_percentile_difference(current.loss_free_times, other.loss_free_times, 0.5),
                  .from_cell = *from};
}

std::optional<Amplification> compute_amplification(std::span<const CellCauses> causes, std::uint32_t index,
                                                   std::optional<std::uint32_t> lossless) {
  const Distribution& base = lossless ? causes[*lossless].times : causes[index].loss_free_times;
  if (base.get_success_times().empty()) return std::nullopt;
  Amplification result{.lossless = lossless};
  std::ranges::transform(reported_percents, result.factors.begin(), [&](int percent) {
    return estimate_percentile_ratio(causes[index].times, base, percent / 100.0);
  });
  return result;
}

/// What paired intervals need of each sample of a cell.
struct FamilyTimes {
  std::vector<std::uint32_t> indices;
  std::vector<std::array<float, all_families.size()>> times_ms;

  void add_sample(std::uint32_t index, const Breakdown& causes) {
    indices.push_back(index);
    auto& row = times_ms.emplace_back();
    for (const Cause cause : all_causes)
      row.at(std::to_underlying(get_cause_family(cause))) += static_cast<float>(to_ms(causes[cause]));
  }
};

/// Replaces the intervals of `added` by paired ones. `other` and `base` have the same indices.
void pair_added_time(AddedTime& added, const FamilyTimes& other, const FamilyTimes& base, double recovery_ms) {
  const auto replace_interval = [](Estimate& estimate, std::span<const double> differences, double rare_wait) {
    const Estimate paired = estimate_paired_mean(differences, rare_wait);
    estimate.low = estimate.value + paired.low - paired.value;
    estimate.high = estimate.value + paired.high - paired.value;
  };
  std::vector<double> totals(other.indices.size());
  std::vector<double> differences(totals.size());
  for (const CauseFamily family : all_families) {
    const std::size_t column = std::to_underlying(family);
    for (std::size_t i = 0; i < totals.size(); ++i) {
      differences[i] = other.times_ms[i][column] - base.times_ms[i][column];
      totals[i] += differences[i];
    }
    replace_interval(added.families_ms.at(column), differences, is_loss(family) ? recovery_ms : 0);
  }
  replace_interval(added.total_ms, totals, recovery_ms);
}

NeededData count_needed_data(const Sample& sample, const Cell& cell) {
  const CriticalPath path = trace_critical_path(sample, cell);
  NeededData data;
  for (std::size_t i = 0; i < path.packets.size(); ++i) {
    const TracedPacket& packet = sample.trace.packets[i];
    if (!path.packets[i].needed || !carries_new_data(packet)) continue;
    data.bytes[packet.direction] += packet.payload_bytes;
    ++data.packets[packet.direction];
  }
  if (const auto budget = compute_round_trip_budget(sample, cell); budget && path.evidence == TraceCoverage::full)
    data.spare_server_bytes = budget->spare_bytes[Side::server];
  return data;
}

std::vector<RoundTripThreshold> read_round_trip_thresholds(const Results& results) {
  const auto [indices, scans] = decode_thresholds_survey(results.read_documents(), results.get_cells());
  std::vector<RoundTripThreshold> thresholds;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    for (const Threshold& threshold : scans[i].thresholds) {
      if (threshold.extra_round_trips_below > threshold.extra_round_trips)
        thresholds.push_back({indices[i], threshold.mtu});
    }
  }
  return thresholds;
}

}  // namespace

std::vector<ExplainedCell> explain_cells(std::span<const Cell> cells, std::vector<CellCauses> causes,
                                         std::vector<std::uint32_t> baselines) {
  const CellIndex cell_index{cells, causes};
  if (baselines.empty()) baselines = find_baseline_cells(cells);
  std::vector<ExplainedCell> explained(cells.size());
  for (std::uint32_t index = 0; index < cells.size(); ++index) {
    const Cell& cell = cells[index];
    const CellCauses& current = causes[index];
    const std::uint32_t base = baselines[index];
    if (current.n == 0) continue;
    if (base != index && causes[base].n > 0) explained[index].added = compute_added_time(current, causes[base], base);
    if (has_bottleneck(cell) && current.loss_free_times.get_size() > 0 && current.loss_free_bytes.ip_ms > 0) {
      explained[index].serialization = {
          .estimated = current.loss_free_bytes,
          .on_critical_path_ms = current.loss_free_serialization_ms,
          .over_unlimited = compute_byte_cost(causes, index, cell_index.find_unlimited_cell(cell)),
          .over_baseline = cells[base].path == cell.path ? compute_byte_cost(causes, index, base) : std::nullopt};
    }
    if (is_lossy(cell))
      explained[index].amplification = compute_amplification(causes, index, cell_index.find_lossless_cell(cell));
  }
  for (std::size_t index = 0; index < cells.size(); ++index) explained[index].causes = std::move(causes[index]);
  return explained;
}

Explanation explain_results(const Results& results, Summary summary) {
  const std::span<const Cell> cells = results.get_cells();
  std::vector<CellCauses> causes(cells.size());
  std::vector<FamilyTimes> family_times(cells.size());
  std::vector<std::optional<NeededData>> data(cells.size());
  std::vector<std::uint32_t> baselines(cells.size());
  for (std::uint32_t index = 0; index < cells.size(); ++index) {
    const Cell& cell = cells[index];
    std::vector<SampleCauses> samples;
    results.for_each_sample(index, Traces::load, [&](const StoredSample& row) {
      const SampleCauses& sample = samples.emplace_back(
          cell.path_mix.empty() ? compute_sample_causes(row.id, row.sample, cell)
                                : compute_sample_causes(row.id, row.sample, make_sample_cell(cell, row.sample.index)));
      family_times[index].add_sample(row.sample.index, sample.causes);
      if (!data[index] && sample.status == Status::ok && sample.evidence != TraceCoverage::none &&
          std::ranges::all_of(row.sample.trace.packets, is_delivered))
        data[index] = count_needed_data(row.sample, make_sample_cell(cell, row.sample.index));
    });
    causes[index] = compute_cell_causes(cell, std::move(samples));
    baselines[index] = summary.cells[index].baseline.value_or(index);
  }
  std::vector<ExplainedCell> explained = explain_cells(cells, std::move(causes), baselines);
  for (std::uint32_t index = 0; index < cells.size(); ++index) {
    const std::uint32_t base = baselines[index];
    explained[index].data = data[index];
    if (summary.metric != default_metric) explained[index].causes.times = summary.times[index].get_distribution();
    if (explained[index].added && summary.cells[index].is_paired &&
        family_times[index].indices == family_times[base].indices) {
      pair_added_time(*explained[index].added, family_times[index], family_times[base],
                      estimate_recovery_ms(cells[index], cells[base]));
    }
  }
  return {summary.selected_cells, std::move(explained), std::move(summary), read_round_trip_thresholds(results)};
}

SampleExplanation explain_sample(const Results& results, StoredSample row) {
  CriticalPath path =
      trace_critical_path(row.sample, make_sample_cell(results.get_cell(row.sample.cell), row.sample.index));
  std::vector<Arrow> arrows = make_ladder_arrows(row.sample.trace, path);
  return {std::move(row), std::move(path), std::move(arrows)};
}

}  // namespace pqshake::analysis
