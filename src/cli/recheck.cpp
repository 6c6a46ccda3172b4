#include "workflow/recheck.h"

#include <nlohmann/json.hpp>
#include <print>

#include "cli/command.h"
#include "cli/terminal_progress.h"
#include "cli/warnings.h"
#include "plan/axes.h"
#include "report/batches.h"
#include "report/render.h"
#include "workflow/extras.h"

namespace pqshake::cli {
namespace {

bool is_recheck_setting(std::string_view key) { return key != "batches"; }

workflow::RecheckRequest parse_recheck_request(const Arguments& arguments) {
  workflow::RecheckRequest request{
      .path = *arguments.get_value("results"), .settings = arguments.settings, .command_line = arguments.command_line};
  Cell sampling;
  const auto extract_setting = [&](const std::string& key) {
    const auto given = request.settings.extract(key);
    const Setting& setting = *find_setting(key);
    if (given) plan::add_error_context(setting.get_flag(), [&] { setting.parse(sampling, given.mapped()); });
    return !given.empty();
  };
  if (extract_setting("samples")) request.sample_count = sampling.samples;
  if (extract_setting("seed")) request.seed = sampling.seed;
  return request;
}

ExitStatus execute_recheck(const Arguments& arguments) {
  TerminalProgress progress;
  const auto [results, verdicts, is_complete] = workflow::run_recheck(parse_recheck_request(arguments), progress);
  if (arguments.json) {
    report::print_json({{"rechecks", report::build_rechecks_json(results, verdicts)}});
  } else if (verdicts.empty()) {
    std::print("No batch is flagged, so nothing was measured.\nTo recheck cells, name them: --group hqc3 --loss 5%\n");
  } else {
    report::print_document(report::build_rechecks_document(results, verdicts));
  }
  if (!verdicts.empty()) print_warnings(results, workflow::summarize_results(results));
  return is_complete ? ExitStatus::done : ExitStatus::failed;
}

const CommandRegistration recheck_command{{
    .name = "recheck",
    .section = Command::Section::measure,
    .summary = "Measure outlier batches or named cells again, with fresh seeds",
    .examples = "pqshake recheck results.sqlite\n"
                "pqshake recheck results.sqlite --group hqc3 --loss 5% -n 3200",
    .options = {{"results", "FILE", "a results file; settings choose its cells (default: those with a flagged batch)",
                 true}},
    .takes_setting = is_recheck_setting,
    .run = execute_recheck,
}};

}  // namespace
}  // namespace pqshake::cli
