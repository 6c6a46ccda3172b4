#include "workflow/merge.h"

#include <print>

#include "base/text.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "report/summary.h"

namespace pqshake::cli {
namespace {

ExitStatus execute_merge(const Arguments& arguments) {
  const std::vector<std::string>& names = arguments.options.at("shards");
  workflow::MergeResult result = workflow::merge_shards({.shards = {names.begin(), names.end()},
                                                         .output = parse_output_request(arguments),
                                                         .allows_gaps = arguments.has_option("partial")});
  report::print_summary(result.output.open_results(), result.summary, arguments.json);
  std::fflush(stdout);
  for (const std::string& gap : result.gaps) std::print(stderr, "{}\n", escape_control_characters(gap));
  deliver_results(result.output);
  return ExitStatus::done;
}

const CommandRegistration merge_command{{
    .name = "merge",
    .section = Command::Section::read_results,
    .summary = "Join the shards of one run into one results file",
    .examples = "pqshake merge shard-*.sqlite -o results.sqlite",
    .options = {{"shards", "FILE", "results files from 'run --shard'", true, true},
                {"-o,--output", "FILE", "the merged file", true},
                {"--force", "", "replace the merged file if it exists"},
                {"--partial", "", "merge although shards are missing or unfinished"}},
    .run = execute_merge,
}};

}  // namespace
}  // namespace pqshake::cli
