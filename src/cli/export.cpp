#include <print>

#include "base/text.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/results_options.h"
#include "plan/cell_selection.h"
#include "report/sample_rows.h"
#include "workflow/inputs.h"
#include "workflow/results_analysis.h"
#include "workflow/sample_export.h"

namespace pqshake::cli {
namespace {

ExitStatus run_export(const Arguments& arguments) {
  const auto results = workflow::open_results(parse_results_request(arguments, !arguments.json));
  const workflow::ExportRequest request{
      .sample_id = parse_sample_id(arguments),
      .selects_rechecks = arguments.has_option("rechecks"),
      .selectors = arguments.settings,
      .capture = open_capture_output(arguments, workflow::list_input_paths(results->get_cells()))};
  using Syntax = report::SampleRowWriter::Syntax;
  report::SampleRowWriter writer{*results, arguments.json ? Syntax::json : Syntax::csv, stdout,
                                 parse_column_names(arguments)};
  const std::string notice =
      workflow::export_samples(*results, request, [&](const StoredSample& row) { writer.write_row(row); });
  if (!notice.empty()) std::print(stderr, "{}\n", escape_control_characters(notice));
  writer.finish_output();
  return ExitStatus::done;
}

const CommandRegistration export_command{{
    .name = "export",
    .section = Command::Section::read_results,
    .summary = "Print one CSV row for each sample, or save one sample's packets",
    .examples = "pqshake export results.sqlite > samples.csv\n"
                "pqshake export results.sqlite --group hqc3 --columns loss,total_ms\n"
                "pqshake export results.sqlite --sample 1234 --json\n"
                "pqshake export results.sqlite --sample 1234 --pcap slow.pcapng",
    .options = {{"results", "FILE", "a results file; settings choose among its cells", true},
                {"--columns", "NAMES", "only these columns, separated by commas"},
                {"--sample", "ID", "only this sample"},
                {"--pcap", "FILE", "also save its packets as pcapng: headers for TCP, whole and with keys for QUIC"},
                {"--force", "", "replace that file if it exists"},
                {"--rechecks", "", "the samples of rechecks, in place of the formal ones"},
                include_private_option},
    .takes_setting = plan::is_cell_selector,
    .run = run_export,
}};

}  // namespace
}  // namespace pqshake::cli
