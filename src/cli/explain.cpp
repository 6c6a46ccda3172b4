#include "report/explain.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/command.h"
#include "cli/results_options.h"
#include "cli/warnings.h"
#include "plan/cell_selection.h"
#include "report/render.h"
#include "workflow/results_analysis.h"

namespace pqshake::cli {
namespace {

void print_sample_explanation(const Arguments& arguments, std::int64_t sample_id) {
  if (!arguments.settings.empty())
    throw InputError{"--sample names one handshake, and settings choose cells: give one"};
  const auto [results, explanation] = workflow::explain_file_sample(parse_results_request(arguments, false), sample_id);
  if (arguments.json) return report::print_json(report::build_sample_json(*results, explanation));
  report::print_document(
      report::build_sample_document(*results, explanation, {report::get_line_width(), arguments.has_option("all")}));
}

void print_cell_explanation(const Arguments& arguments) {
  if (arguments.has_option("all")) throw InputError{"--all is for the ladder of one handshake: add --sample ID"};
  const auto [results, explanation] =
      workflow::explain_file(parse_results_request(arguments, false), parse_summary_request(arguments));
  if (arguments.json) {
    report::print_json(report::build_explanation_json(*results, explanation));
  } else {
    report::print_document(report::build_explanation_document(*results, explanation));
  }
  print_warnings(*results, explanation.summary);
}

ExitStatus run_explain(const Arguments& arguments) {
  const auto sample_id = parse_sample_id(arguments);
  sample_id ? print_sample_explanation(arguments, *sample_id) : print_cell_explanation(arguments);
  return ExitStatus::done;
}

const CommandRegistration explain_command{{
    .name = "explain",
    .section = Command::Section::read_results,
    .summary = "Show where the time went, in each cell or in one handshake",
    .examples = "pqshake explain results.sqlite\n"
                "pqshake explain results.sqlite --group hqc3 --loss 5%\n"
                "pqshake explain results.sqlite --sample 1234",
    .options = {{"results", "FILE", "a results file; settings choose among its cells", true},
                baseline_option,
                metric_option,
                {"--sample", "ID", "draw this handshake's packets and divide its time"},
                {"--all", "", "draw every packet, however long the ladder"}},
    .takes_setting = plan::is_cell_selector,
    .run = run_explain,
}};

}  // namespace
}  // namespace pqshake::cli
