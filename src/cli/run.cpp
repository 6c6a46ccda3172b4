#include "workflow/run.h"

#include <algorithm>
#include <cstdio>
#include <format>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/remote.h"
#include "cli/results_options.h"
#include "cli/terminal_progress.h"
#include "model/values.h"
#include "plan/axes.h"
#include "report/dry_run.h"
#include "report/render.h"
#include "report/summary.h"
#include "workflow/target.h"

namespace pqshake::cli {
namespace {

/// 0 without `--jobs`.
unsigned parse_job_count(const Arguments& arguments) {
  constexpr std::int64_t max_job_count = 1024;
  const auto text = arguments.get_value("jobs");
  if (!text) return 0;
  const auto job_count =
      static_cast<unsigned>(plan::add_error_context("--jobs", [&] { return parse_integer(*text, 1, max_job_count); }));
  if (job_count > 1 && arguments.has_option("serial")) {
    throw InputError{"--serial makes one connection at a time: leave out --jobs"};
  }
  return job_count;
}

std::optional<remote::Target> parse_run_target(const Arguments& arguments, unsigned job_count) {
  constexpr unsigned max_connection_count = 256;
  if (!arguments.has_option("target")) {
    if (arguments.has_option("ca") || arguments.has_option("starttls"))
      throw InputError{"--ca and --starttls need --target"};
    return std::nullopt;
  }
  for (const char* flag : {"shard", "dry-run"}) {
    if (arguments.has_option(flag)) throw InputError{std::format("--{} does not apply with --target", flag)};
  }
  if (job_count > max_connection_count) {
    throw InputError{std::format("with --target, --jobs can be {} at most", max_connection_count)};
  }
  for (const auto& [key, text] : arguments.settings) workflow::check_target_setting(*find_setting(key));
  auto [host, starttls, ca_file] = parse_remote_options(arguments, "target");
  return remote::Target{std::move(host), starttls, std::move(ca_file), std::max(job_count, 1U)};
}

workflow::RunRequest parse_run_request(const Arguments& arguments) {
  const unsigned job_count = parse_job_count(arguments);
  workflow::RunRequest request{.plan_file = arguments.get_value("plan"),
                               .settings = arguments.settings,
                               .output = parse_output_request(arguments),
                               .source = {.engine = {.jobs = job_count, .serial = arguments.has_option("serial")},
                                          .target = parse_run_target(arguments, job_count)},
                               .command_line = arguments.command_line,
                               .baseline = parse_baseline(arguments)};
  if (const auto text = arguments.get_value("shard")) {
    request.shard = plan::add_error_context("--shard", [&] { return parse_shard(*text); });
  }
  if (request.output.is_continued && !request.output.path) {
    // In `run --continue RESULTS`, the positional argument is the results file.
    if (!request.plan_file) throw InputError{"--continue needs the results file: pqshake run --continue RESULTS"};
    request.output.path = std::exchange(request.plan_file, std::nullopt);
    request.requires_existing_results = true;
  }
  return request;
}

ExitStatus execute_run(const Arguments& arguments) {
  const workflow::RunRequest request = parse_run_request(arguments);
  TerminalProgress progress;
  if (arguments.has_option("dry-run")) {
    const workflow::RunEstimate estimate = workflow::estimate_run(request, progress);
    if (arguments.json) {
      report::print_json(report::build_dry_run_json(estimate.plan, estimate.blocks, estimate.duration));
    } else {
      report::print_document(report::build_dry_run_document(estimate.plan, estimate.blocks, estimate.duration));
    }
    return ExitStatus::done;
  }
  workflow::RunResult result = workflow::run_plan(request, progress);
  if (!arguments.json) std::fputs("\n", stderr);
  report::print_summary(result.output.open_results(), result.summary, arguments.json);
  deliver_results(result.output);
  return result.is_successful ? ExitStatus::done : ExitStatus::failed;
}

const CommandRegistration run_command{{
    .name = "run",
    .section = Command::Section::measure,
    .summary = "Measure how long handshakes take, and save every one",
    .examples = "pqshake run\n"
                "pqshake run --group x25519,X25519MLKEM768,hqc3 --rtt 50ms --loss 0%,1%,5% -n 3000\n"
                "pqshake run --cert ecdsa-p256,mldsa65 --path lte,geo-satellite\n"
                "pqshake run --target localhost:4433 --ca roots.pem --mode full,resume\n"
                "pqshake run plan.toml -o results.sqlite\n"
                "pqshake run study-a -o a.sqlite\n"
                "pqshake run --continue results.sqlite",
    .options = {{"plan", "FILE",
                 "a study's name, or a TOML plan whose keys are the settings below; a flag overrides it"},
                {"-o,--output", "FILE", "the results file (default: a new name in this directory)"},
                {"--force", "", "replace the results file if it exists"},
                {"--continue", "", "measure only what the results file still lacks"},
                baseline_option,
                {"--dry-run", "", "show the cells and a time estimate, and measure nothing"},
                {"-j,--jobs", "N", "worker threads (default: one for each core)"},
                {"--serial", "", "one connection at a time, on the wall clock: slow, and the reference"},
                {"--shard", "I/N", "measure part I of N, from 1; 'pqshake merge' joins the parts"},
                {"--target", "HOST[:PORT]",
                 "measure a real server, one connection at a time unless --jobs asks for more"},
                ca_option,
                starttls_option},
    .takes_setting = accepts_any_setting,
    .run = execute_run,
}};

}  // namespace
}  // namespace pqshake::cli
