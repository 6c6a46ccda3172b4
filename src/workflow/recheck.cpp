#include "workflow/recheck.h"

#include <algorithm>
#include <format>
#include <map>
#include <random>
#include <ranges>
#include <set>

#include "analysis/batches.h"
#include "analysis/summary.h"
#include "base/error.h"
#include "model/blocks.h"
#include "plan/cell_selection.h"
#include "workflow/campaign.h"
#include "workflow/inputs.h"

namespace pqshake::workflow {
namespace {

std::uint64_t choose_unused_seed(const Results& results, std::optional<std::uint64_t> requested) {
  std::set<std::uint64_t> used;
  for (const Cell& cell : results.get_cells()) used.insert(cell.seed);
  for (const Recheck& recheck : results.get_rechecks()) used.insert(recheck.cell.seed);
  if (requested && used.contains(*requested)) {
    throw InputError{std::format("seed {} would repeat losses that this file already has: choose another", *requested)};
  }
  while (!requested || used.contains(*requested)) requested = std::random_device{}();
  return *requested;
}

/// For each cell that has any, the batch that fits least.
std::map<std::uint32_t, std::uint32_t> find_flagged_batches(const Results& results) {
  auto fits = analysis::fit_batches(results.get_cells(), results.read_outcomes());
  std::ranges::sort(fits, {},
                    [](const analysis::BatchFit& fit) { return std::pair{fit.corrected_p_value, fit.batch}; });
  std::map<std::uint32_t, std::uint32_t> worst;
  for (const analysis::BatchFit& fit : fits) {
    if (fit.flagged) worst.try_emplace(fit.cell, fit.batch);
  }
  return worst;
}

std::vector<Cell> list_recheck_cells(std::span<const Recheck> rechecks) {
  return rechecks | std::views::transform(&Recheck::cell) | std::ranges::to<std::vector>();
}

std::vector<Recheck> plan_requested_rechecks(const Results& results, const RecheckRequest& request) {
  std::vector<Cell> cells{std::from_range, results.get_cells()};
  const auto names_file = [](const auto& flag) {
    const Setting& setting = *find_setting(flag.first);
    return setting.names_file && setting.names_file(flag.second);
  };
  if (std::ranges::any_of(request.settings, names_file)) locate_inputs(cells, request.path, request.settings);
  RecheckSelection selection{
      .includes_flagged = request.settings.empty(), .sample_count = request.sample_count, .seed = request.seed};
  if (!selection.includes_flagged) selection.cells = plan::select_cells(cells, request.settings);

  std::vector<Recheck> rechecks = plan_rechecks(results, selection);
  cells = list_recheck_cells(rechecks);
  locate_inputs(cells, request.path, request.settings);
  for (auto&& [recheck, cell] : std::views::zip(rechecks, cells)) recheck.cell = cell;
  return rechecks;
}

bool measure_new_rechecks(std::span<const Recheck> rechecks, const RecheckRequest& request,
                          const SourceOptions& options, ProgressListener& listener) {
  // If the cells cannot be measured on this host, fail before the file is changed.
  std::ignore = make_sample_source(list_recheck_cells(rechecks), options);
  store::Writer writer{request.path};
  std::uint32_t first_cell = UINT32_MAX;
  for (const Recheck& recheck : rechecks) first_cell = std::min(first_cell, writer.add_recheck(recheck));
  writer.commit_samples();
  return measure_pending_rechecks(writer, first_cell, options, request.command_line, listener);
}

}  // namespace

std::vector<Recheck> plan_rechecks(const Results& results, const RecheckSelection& selection) {
  if (results.get_header().source != RunKind::emulated) {
    throw InputError{
        "only handshakes of 'pqshake run' on the emulated link can be rechecked. Measure these again, "
        "and use 'pqshake compare'"};
  }
  if (results.get_header().shard.count > 1) {
    throw InputError{"this is one shard of a run: join them with 'pqshake merge', and recheck that file"};
  }
  std::vector<Recheck> rechecks;
  const std::uint64_t seed = choose_unused_seed(results, selection.seed);
  const auto add_recheck = [&](std::uint32_t index, std::optional<std::uint32_t> batch) {
    Cell cell = results.get_cell(index);
    cell.seed = seed;
    cell.loss_key.reset();
    cell.samples = selection.sample_count.value_or(cell.samples);
    cell.batches = std::min(cell.batches, cell.samples);
    rechecks.push_back({std::move(cell), index, batch});
  };

  const auto baselines = analysis::find_baseline_cells(results.get_cells());
  std::set<std::uint32_t> whole_cells;
  for (const std::uint32_t index : selection.cells) whole_cells.insert({index, baselines.at(index)});
  for (const std::uint32_t index : whole_cells) add_recheck(index, std::nullopt);
  if (selection.includes_flagged) {
    for (const auto& [index, batch] : find_flagged_batches(results)) add_recheck(index, batch);
  }
  return rechecks;
}

PendingRechecks find_pending_rechecks(const Results& results, std::uint32_t first_cell) {
  const auto end = static_cast<std::uint32_t>(results.get_cells().size() + results.get_rechecks().size());
  first_cell = std::max<std::uint32_t>(first_cell, results.get_cells().size());
  if (first_cell >= end) return {};
  PendingRechecks pending;
  for (std::uint32_t index = first_cell; index < end; ++index) pending.cells.push_back(results.get_cell(index));
  pending.blocks = list_all_blocks(pending.cells);
  for (Block& block : pending.blocks) block.cell += first_cell;
  pending.blocks = find_missing_blocks(pending.blocks, results.read_outcomes(Selection::all));
  pending.cells.insert(pending.cells.begin(), first_cell, results.get_cell(first_cell));
  return pending;
}

bool measure_pending_rechecks(store::Writer& writer, std::uint32_t first_cell, const SourceOptions& options,
                              const std::string& command_line, ProgressListener& listener) {
  const auto [cells, blocks] = find_pending_rechecks(store::ResultsFile{writer.get_path()}, first_cell);
  const std::int64_t sample_count = count_samples(blocks);
  if (sample_count == 0) return true;
  const auto source = make_sample_source(cells, options);
  const CampaignProgress progress{listener, {.is_recheck = true, .sample_count = sample_count}};
  FileSink sink{writer, command_line};
  return run_campaign(*source, blocks, sink, progress.make_callback()) == sample_count;
}

RecheckResult run_recheck(const RecheckRequest& request, ProgressListener& listener) {
  std::vector<Recheck> rechecks;
  SourceOptions options;
  {
    const store::ResultsFile results{request.path};  // It must be closed before the file is written.
    rechecks = plan_requested_rechecks(results, request);
    options.engine.serial = !results.get_sessions().empty() && results.get_sessions().front().serial;
  }
  const bool is_complete = rechecks.empty() || measure_new_rechecks(rechecks, request, options, listener);
  RecheckResult result{.results = store::ResultsFile{request.path}, .is_complete = is_complete};
  const auto verdicts = analysis::evaluate_rechecks(result.results);
  result.verdicts.assign_range(std::span{verdicts}.last(rechecks.size()));
  return result;
}

}  // namespace pqshake::workflow
