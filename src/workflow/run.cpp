#include "workflow/run.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "model/inputs.h"
#include "workflow/extras.h"
#include "workflow/inputs.h"
#include "workflow/plan_difference.h"
#include "workflow/target.h"

namespace pqshake::workflow {
namespace {

/// What remains to be measured.
struct PendingRun {
  RunHeader header;
  std::vector<Block> blocks;
  SourceOptions source;
};

plan::Request make_plan_request(const RunRequest& run) {
  plan::Request request{.flags = run.settings, .file = run.plan_file};
  // With nothing that says what to measure, make a useful comparison in about 20 s.
  const bool has_no_settings =
      !run.plan_file && std::ranges::all_of(run.settings, [](const auto& flag) { return flag.first == "seed"; });
  if (has_no_settings) request.defaults = {{"rtt", "50ms"}, {"loss", "0%,3%"}, {"samples", "4000"}};
  if (run.source.target) request.defaults = make_target_defaults(*run.source.target);
  return request;
}

// With a plan and no file yet, `--continue` starts one, so that the same command line serves every start of a job.
bool continues_results(const RunRequest& request) {
  const bool has_plan = request.plan_file || !request.settings.empty();
  return request.output.is_continued &&
         (request.requires_existing_results || !has_plan || request.output.has_existing_results());
}

PendingRun prepare_new_run(const RunRequest& request) {
  RunHeader header{make_identified_plan(make_plan_request(request)), request.shard.value_or(Shard{})};
  if (request.source.target) set_header_target(header, *request.source.target);
  if (header.shard.count > 1 && header.plan.drawn_seed) {
    throw InputError{"shards must share a seed: give each the same --seed, or put one in the plan"};
  }
  std::vector<Block> blocks = list_shard_blocks(header.plan.cells, header.shard);
  return {std::move(header), std::move(blocks), request.source};
}

OutputFile open_run_output(const RunRequest& request, const RunHeader& header) {
  const Shard shard = header.shard;
  return open_results_output(request.output, list_input_paths(header.plan.cells),
                             request.plan_file ? request.plan_file->stem().string() : "pqshake",
                             shard.count > 1 ? std::format("-shard{}of{}", shard.number, shard.count) : "");
}

/// Throws `InputError` if the request gives a plan that differs from `stored`. Returns where the input files are now.
plan::SettingTexts check_given_plan(const RunRequest& request, const Plan& stored) {
  const auto names_input = [&](const auto& flag) {
    return find_input(stored.cells.back(), *find_setting(flag.first)) != nullptr;
  };
  if (!request.plan_file && std::ranges::all_of(request.settings, names_input)) return request.settings;

  plan::Request plan_request = make_plan_request(request);
  plan_request.unseeded = stored.drawn_seed.value_or(stored.cells.front().seed);
  const Plan given = make_identified_plan(plan_request);
  if (const auto difference = find_plan_difference(stored, given)) {
    throw InputError{std::format(
        "{0} comes from a different plan. It differs in {1}.\nTo complete it as it is: pqshake run --continue {0}",
        request.output.path->string(), *difference)};
  }
  return make_location_hints(given.cells);
}

void notify_of_replacement(const std::filesystem::path& path, ProgressListener& listener) {
  const std::string replacement = path.string() + std::string{replacement_suffix};
  if (!std::filesystem::exists(replacement)) return;
  listener.show_notice(
      std::format("An interrupted run with --force left {0}. To go on with that one: pqshake run --continue {0}",
                  escape_control_characters(replacement)));
}

/// `writer`, unless it is null, records the new paths of input files that have moved.
PendingRun prepare_continued_run(const RunRequest& request, store::Writer* writer) {
  const std::filesystem::path& path = *request.output.path;
  const store::ResultsFile results{path};
  PendingRun run{.header = results.get_header(), .source = request.source};
  const Shard shard = run.header.shard;
  check_same_peer(run.header, request.source.target);
  if (request.shard.value_or(shard) != shard) {
    throw InputError{std::format("{} holds shard {}/{}", path.string(), shard.number, shard.count)};
  }
  const plan::SettingTexts hints = check_given_plan(request, run.header.plan);
  run.blocks =
      find_missing_blocks(list_shard_blocks(results.get_cells(), shard), results.read_outcomes(Selection::all));
  if (!run.blocks.empty() || !find_missing_extras(results).empty()) {
    std::vector<Cell>& cells = run.header.plan.cells;
    if (writer != nullptr) {
      cells.assign_range(relocate_inputs(*writer, hints) | std::views::take(cells.size()));
    } else {
      locate_inputs(cells, path, hints);
    }
  }
  run.source.engine.serial |= !results.get_sessions().empty() && results.get_sessions().front().serial;
  return run;
}

void check_run_baseline(const RunRequest& request, const RunHeader& header) {
  if (request.baseline) analysis::check_baseline(header.plan.cells, header.source, *request.baseline);
}

RunResult complete_run(const PendingRun& run, ResultsOutput output, const RunRequest& request,
                       ProgressListener& listener) {
  const std::string& command_line = request.command_line;
  if (!run.blocks.empty() || !output.is_continued()) {
    const auto source = make_sample_source(run.header.plan.cells, run.source);
    const std::string target_flags = run.source.target.transform(format_target_flags).value_or("");
    output.record_campaign(*source, run.header, run.blocks, command_line,
                           std::format("pqshake run{} --continue", target_flags), listener);
  }
  output.close_writer();
  const bool has_all_extras = collect_extras(output.get_path(), run.source, command_line, listener);
  analysis::Summary summary = summarize_results(output.open_results(), {.baseline = request.baseline});
  const bool is_complete = !summary.is_partial();
  output.commit_file(is_complete);
  return {std::move(output), std::move(summary), is_complete && has_all_extras};
}

}  // namespace

RunResult run_plan(const RunRequest& request, ProgressListener& listener) {
  if (!continues_results(request)) {
    const PendingRun run = prepare_new_run(request);
    check_run_baseline(request, run.header);
    return complete_run(run, ResultsOutput{open_run_output(request, run.header)}, request, listener);
  }
  notify_of_replacement(*request.output.path, listener);
  ResultsOutput output{*request.output.path};
  const PendingRun run = prepare_continued_run(request, &output.get_writer());
  check_run_baseline(request, run.header);
  return complete_run(run, std::move(output), request, listener);
}

RunEstimate estimate_run(const RunRequest& request, ProgressListener& listener) {
  const bool is_continued = continues_results(request);
  if (is_continued) notify_of_replacement(*request.output.path, listener);
  PendingRun run = is_continued ? prepare_continued_run(request, nullptr) : prepare_new_run(request);
  check_run_baseline(request, run.header);
  const Duration duration = estimate_duration(run.header.plan.cells, run.blocks, run.source.engine);
  return {std::move(run.header.plan), std::move(run.blocks), duration};
}

}  // namespace pqshake::workflow
