#include "report/summary.h"

#include <array>
#include <nlohmann/json.hpp>
#include <print>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/results_options.h"
#include "cli/warnings.h"
#include "model/values.h"
#include "plan/cell_selection.h"
#include "report/batches.h"
#include "report/render.h"
#include "workflow/results_analysis.h"

namespace pqshake::cli {
namespace {

void print_cell_summary(const Arguments& arguments, const workflow::ResultsRequest& request,
                        const report::OutputFormat& format) {
  const auto [results, summary] = workflow::summarize_file(request, parse_summary_request(arguments));
  const std::vector<std::string> column_names = parse_column_names(arguments);
  if (arguments.json) {
    Json json = report::build_summary_json(*results, summary);
    if (!column_names.empty()) json["cells"] = report::build_summary_columns_json(*results, summary, column_names);
    return report::print_json(json);
  }
  if (format.name == "csv") {
    std::print("{}", report::format_summary_csv(*results, summary, column_names));
    return print_warnings(*results, summary);
  }
  const report::Naming naming = format.name == "latex" ? report::Naming::proper : report::Naming::settings;
  report::print_document(report::build_summary_document(*results, summary, {naming, column_names}), format);
}

void print_batch_summary(const Arguments& arguments, const workflow::ResultsRequest& request,
                         const report::OutputFormat& format) {
  if (!arguments.settings.empty() || arguments.has_option("baseline") || arguments.has_option("metric") ||
      arguments.has_option("columns")) {
    throw InputError{
        "--by batch covers total_ms of every cell: leave out settings, --baseline, --metric and --columns"};
  }
  const auto [file, batches] = workflow::analyze_file_batches(request);
  if (arguments.json) return report::print_json(report::build_batch_summary_json(*file.results, file.summary, batches));
  report::print_document(report::build_batches_document(*file.results, batches), format);
  print_warnings(*file.results, file.summary);
}

ExitStatus run_summary(const Arguments& arguments) {
  const report::OutputFormat& format = report::find_output_format(arguments.get_value("format").value_or("text"));
  if (arguments.json && arguments.has_option("format"))
    throw InputError{"--json and --format each choose the output: give one"};
  constexpr std::array<std::string_view, 2> row_kinds{"cell", "batch"};
  const bool is_by_batch = parse_choice("--by", arguments.get_value("by").value_or("cell"), row_kinds) == 1;
  const workflow::ResultsRequest request = parse_results_request(arguments, format.name != "text");
  (is_by_batch ? print_batch_summary : print_cell_summary)(arguments, request, format);
  return ExitStatus::done;
}

const std::string format_option_help =
    "one of " + join_items(report::get_output_formats() | std::views::transform(&report::OutputFormat::name), ", ");

const CommandRegistration summary_command{{
    .name = "summary",
    .section = Command::Section::read_results,
    .summary = "Show a run's table again",
    .examples = "pqshake summary results.sqlite\n"
                "pqshake summary results.sqlite --group hqc3 --baseline loss --metric tls_ms\n"
                "pqshake summary results.sqlite --format csv --columns group,loss,p50,p95\n"
                "pqshake summary results.sqlite --by batch\n"
                "pqshake summary results.sqlite --format latex > table.tex",
    .options = {{"results", "FILE", "a results file; settings choose among its cells", true},
                baseline_option,
                metric_option,
                {"--columns", "NAMES", "only these columns of --format csv, in any format"},
                {"--by", "ROWS", "cell, or batch: flag the batches that do not fit their cell"},
                {"--format", "NAME", format_option_help},
                include_private_option},
    .takes_setting = plan::is_cell_selector,
    .run = run_summary,
}};

}  // namespace
}  // namespace pqshake::cli
