#include "analysis/summary.h"

#include <algorithm>
#include <format>
#include <limits>
#include <ranges>
#include <unordered_map>

#include "analysis/setting_axes.h"
#include "base/error.h"
#include "base/text.h"
#include "model/sample_columns.h"
#include "model/settings.h"

namespace pqshake::analysis {
namespace {

constexpr Estimate unknown_percentile{std::numeric_limits<double>::quiet_NaN(), 0, unbounded};

double get_reported_fraction(std::size_t position) { return reported_percents.at(position) / 100.0; }

CellSummary summarize_cell(const CellOutcomes& outcomes, const IndexedTimes& indexed_times) {
  const Distribution& times = indexed_times.get_distribution();
  const auto count_status = [&](Status status) {
    return std::ranges::count(outcomes.samples, status, &SampleOutcome::status);
  };
  CellSummary cell{.n = std::ssize(outcomes.samples),
                   .ok = count_status(Status::ok),
                   .timeouts = count_status(Status::timeout),
                   .failures = count_status(Status::failed),
                   .disturbed = std::ranges::count(outcomes.samples, true, &SampleOutcome::disturbed),
                   .superseded = outcomes.superseded,
                   .failure_reasons = outcomes.failure_reasons,
                   .timeout_reasons = outcomes.timeout_reasons,
                   .rerun_reasons = outcomes.rerun_reasons,
                   .lacks_metric = indexed_times.get_times().empty() && !outcomes.samples.empty(),
                   .mean_ms = times.compute_success_mean(),
                   .deadline_mean_ms = indexed_times.estimate_deadline_mean().value};
  for (std::size_t i = 0; i < reported_percents.size(); ++i) {
    cell.percentiles_ms.at(i) =
        cell.lacks_metric ? unknown_percentile : times.estimate_percentile(get_reported_fraction(i));
    cell.has_interval.at(i) = times.has_percentile_interval(get_reported_fraction(i));
  }
  return cell;
}

std::vector<std::uint32_t> list_cell_indices(std::size_t count) {
  return {std::from_range, std::views::iota(0U, static_cast<std::uint32_t>(count))};
}

/// The baseline of each cell. Without `setting`, cells that the file's default axis leaves out use their experiment's.
void assign_baselines(Summary& summary, const RunHeader& header, const Setting* setting) {
  const SettingMatrix matrix{header.plan.cells, header.source};
  std::vector<bool> is_compared(summary.cells.size());
  const auto assign_axis = [&](const SettingAxis& axis, std::span<const std::uint32_t> indices) {
    const std::vector<AxisLine> lines = matrix.find_lines(axis, indices);
    for (const AxisLine& line : lines) {
      for (const std::uint32_t index : line | std::views::drop(1)) {
        if (is_compared[index]) continue;
        summary.cells[index].baseline = line.front();
        summary.cells[index].baseline_setting = axis.setting;
      }
    }
    for (const std::uint32_t index : lines | std::views::join) is_compared[index] = true;
    return !lines.empty();
  };
  const auto assign_default_axis = [&](std::span<const std::uint32_t> indices) {
    for (const SettingAxis& axis : matrix.list_varying_axes(indices)) {
      if (assign_axis(axis, indices)) return;
    }
  };
  const std::vector<std::uint32_t> all_indices = list_cell_indices(summary.cells.size());
  if (setting) {
    assign_axis(make_setting_axis(*setting), all_indices);
    return;
  }
  assign_default_axis(all_indices);
  for (const Experiment& experiment : header.plan.experiments) {
    if (!std::ranges::all_of(experiment.cells, [&](std::uint32_t index) -> bool { return is_compared[index]; }))
      assign_default_axis(experiment.cells);
  }
}

void add_comparisons(Summary& summary, std::span<const Cell> cells) {
  const auto full_indices = find_full_handshake_cells(cells);
  const auto has_times = [&](std::uint32_t index) { return summary.times[index].get_distribution().get_size() > 0; };
  for (const std::uint32_t index : summary.selected_cells) {
    CellSummary& cell = summary.cells[index];
    if (cell.baseline && (summary.times[index].get_times().empty() || !has_times(*cell.baseline)))
      cell.baseline.reset();
    if (cell.baseline) {
      const TimeDifferences differences = estimate_differences(summary.times[index], summary.times[*cell.baseline]);
      cell.added_ms = differences.percentiles_ms;
      cell.added_mean_ms = differences.mean_ms;
      cell.is_paired = differences.is_paired;
    }
    if (const auto full = full_indices[index]; full && has_times(index) && has_times(*full)) {
      cell.full_handshake = full;
      cell.speed_up = estimate_percentile_ratio(summary.times[*full].get_distribution(),
                                                summary.times[index].get_distribution(), 0.5);
    }
  }
}

/// A sample that never reached the metric's moment ranks with the timeouts. The result is empty if handshakes
/// succeeded and none stores the metric.
IndexedTimes read_metric_times(const Results& results, std::uint32_t cell, const SampleColumn& metric) {
  std::vector<IndexedTime> times;
  bool has_value = false;
  bool has_success = false;
  results.for_each_sample(cell, Traces::skip, [&](const StoredSample& row) {
    const Field value = metric.value(row);
    const double* ms = std::get_if<double>(&value);
    has_value |= ms != nullptr;
    has_success |= row.sample.status == Status::ok;
    times.push_back({row.sample.index, row.sample.is_time_unknown ? unknown_percentile.value : ms ? *ms : unbounded});
  });
  if (has_success && !has_value) times.clear();
  return {std::move(times), results.get_cell(cell)};
}

Summary summarize_times(const RunHeader& header, std::span<const RunSession> sessions,
                        std::span<const CellOutcomes> outcomes, std::vector<IndexedTimes> times,
                        const SummaryOptions& options) {
  const std::vector<Cell>& cells = header.plan.cells;
  Summary summary{
      .times = std::move(times),
      .metric = options.metric,
      .selected_cells = options.selected_cells.empty() ? list_cell_indices(cells.size()) : options.selected_cells};
  summary.cells.reserve(cells.size());
  for (std::size_t index = 0; index < cells.size(); ++index)
    summary.cells.push_back(summarize_cell(outcomes[index], summary.times[index]));
  for (const Block& block : list_shard_blocks(cells, header.shard)) summary.cells[block.cell].planned += block.count;
  std::int64_t superseded = 0;
  for (const std::uint32_t index : summary.selected_cells) {
    summary.n += summary.cells[index].n;
    summary.planned += summary.cells[index].planned;
    superseded += outcomes[index].superseded;
    for (const SampleOutcome& sample : outcomes[index].samples) summary.sample_time += sample.total;
  }
  for (const RunSession& session : sessions) summary.wall += session.wall;
  summary.rerun_share = summary.n == 0 ? 0 : static_cast<double>(superseded) / static_cast<double>(summary.n);
  assign_baselines(summary, header, options.baseline);
  add_comparisons(summary, cells);
  return summary;
}

std::vector<IndexedTimes> collect_total_times(std::span<const Cell> cells, std::span<const CellOutcomes> outcomes) {
  std::vector<IndexedTimes> times;
  times.reserve(cells.size());
  for (std::size_t index = 0; index < cells.size(); ++index) times.emplace_back(outcomes[index].samples, cells[index]);
  return times;
}

std::vector<IndexedTimes> read_all_metric_times(const Results& results, std::string_view metric) {
  const SampleColumn& column = *std::ranges::find(get_sample_columns(), metric, &SampleColumn::name);
  std::vector<IndexedTimes> times;
  times.reserve(results.get_cells().size());
  for (std::uint32_t index = 0; index < results.get_cells().size(); ++index)
    times.push_back(read_metric_times(results, index, column));
  return times;
}

}  // namespace

std::vector<std::uint32_t> find_baseline_cells(std::span<const Cell> cells) {
  constexpr std::array<std::string_view, 3> key_exchange{"group", "also_offer", "server_groups"};
  std::unordered_map<std::string, std::uint32_t> first_index_by_identity;
  std::vector<std::uint32_t> result;
  for (const Cell& cell : cells) {
    result.push_back(
        first_index_by_identity.try_emplace(compute_identity(cell, key_exchange), result.size()).first->second);
  }
  return result;
}

std::vector<std::optional<std::uint32_t>> find_full_handshake_cells(std::span<const Cell> cells) {
  const auto get_key = [](Cell cell) {
    // Early data implies a response. Up to the end of the handshake, a response changes nothing.
    if (cell.until <= Milestone::server_done) cell.handshake.response_bytes = 0;
    cell.handshake.mode = Mode::full;
    return compute_identity(cell);
  };
  std::unordered_map<std::string, std::uint32_t> full;
  for (std::uint32_t index = 0; index < cells.size(); ++index) {
    if (cells[index].handshake.mode == Mode::full) full.try_emplace(get_key(cells[index]), index);
  }
  std::vector<std::optional<std::uint32_t>> result;
  for (const Cell& cell : cells) {
    const auto found = cell.handshake.mode == Mode::full ? full.end() : full.find(get_key(cell));
    result.push_back(found == full.end() ? std::nullopt : std::optional{found->second});
  }
  return result;
}

std::vector<std::string_view> list_metrics() {
  std::vector<std::string_view> names{std::from_range,
                                      get_sample_columns() | std::views::transform(&SampleColumn::name)};
  std::erase_if(names, [](std::string_view name) { return !name.ends_with("_ms"); });
  return names;
}

Summary summarize_cells(const RunHeader& header, std::span<const RunSession> sessions,
                        std::span<const CellOutcomes> outcomes) {
  return summarize_times(header, sessions, outcomes, collect_total_times(header.plan.cells, outcomes), {});
}

Summary summarize_cells(const Results& results, const SummaryOptions& options) {
  if (options.baseline) check_baseline(results.get_cells(), results.get_header().source, *options.baseline);
  const std::vector<CellOutcomes> outcomes = results.read_outcomes();
  Summary summary =
      summarize_times(results.get_header(), results.get_sessions(), outcomes,
                      options.metric == default_metric ? collect_total_times(results.get_cells(), outcomes)
                                                       : read_all_metric_times(results, options.metric),
                      options);
  const auto has_metric = [&](std::uint32_t index) { return summary.cells[index].mean_ms.has_value(); };
  const auto lacks_metric = [&](std::uint32_t index) { return summary.cells[index].lacks_metric; };
  if (std::ranges::any_of(summary.selected_cells, lacks_metric) &&
      std::ranges::none_of(summary.selected_cells, has_metric)) {
    throw InputError{std::format("--metric: no selected sample stores {}; {}", options.metric,
                                 options.metric.contains("byte") ? "measure with --response, or specify another metric"
                                                                 : "specify another metric")};
  }
  return summary;
}

void check_baseline(std::span<const Cell> cells, RunKind source, const Setting& baseline) {
  const SettingMatrix matrix{cells, source};
  const std::vector<std::uint32_t> indices = list_cell_indices(cells.size());
  if (!matrix.find_lines(make_setting_axis(baseline), indices).empty()) return;
  std::vector<std::string_view> keys;
  for (const SettingAxis& axis : matrix.list_varying_axes(indices)) {
    if (!matrix.find_lines(axis, indices).empty()) keys.push_back(axis.setting->key);
  }
  throw InputError{std::format("--baseline: no two cells differ in {} alone; {}", baseline.key,
                               keys.empty() ? "leave out --baseline" : "specify one of: " + join_items(keys, ", "))};
}

}  // namespace pqshake::analysis
