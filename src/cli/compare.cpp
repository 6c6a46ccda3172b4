#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/warnings.h"
#include "model/values.h"
#include "plan/axes.h"
#include "report/comparison.h"
#include "report/render.h"
#include "workflow/results_analysis.h"

namespace pqshake::cli {
namespace {

workflow::SmallestEffect parse_effect_option(const Arguments& arguments) {
  const auto text = arguments.get_value("effect");
  if (!text) return {};
  return plan::add_error_context("--effect", [&]() -> workflow::SmallestEffect {
    if (text->contains('%')) return {parse_probability(*text)};
    return {parse_duration(*text)};
  });
}

ExitStatus run_compare(const Arguments& arguments) {
  const auto [before, after, comparison] =
      workflow::compare_files({*arguments.get_value("a")}, {*arguments.get_value("b")}, parse_effect_option(arguments));
  if (arguments.json) {
    report::print_json(report::build_comparison_json(*before.results, comparison));
  } else {
    report::print_document(report::build_comparison_document(*before.results, *after.results, comparison));
  }
  print_warnings(*before.results, before.summary, "A: ");
  print_warnings(*after.results, after.summary, "B: ");
  return comparison.is_passing() ? ExitStatus::done : ExitStatus::failed;
}

const CommandRegistration compare_command{{
    .name = "compare",
    .section = Command::Section::read_results,
    .summary = "Say whether B is slower than A, and exit 1 if it is, or if a file is partial or a cell unmatched",
    .examples = "pqshake compare before.sqlite after.sqlite\n"
                "pqshake compare before.sqlite after.sqlite --effect 5%",
    .options = {{"a", "FILE", "the earlier results", true},
                {"b", "FILE", "the later results", true},
                {"--effect", "SIZE", "the smallest difference that matters: 2ms or 5% (default: about 1ms)"}},
    .run = run_compare,
}};

}  // namespace
}  // namespace pqshake::cli
