#include <filesystem>
#include <format>
#include <nlohmann/json.hpp>
#include <print>
#include <system_error>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/results_options.h"
#include "report/html/report_document.h"
#include "report/html/view_files.h"
#include "report/json.h"
#include "report/numbers.h"
#include "report/render.h"
#include "workflow/inputs.h"
#include "workflow/results_analysis.h"

namespace pqshake::cli {
namespace {

std::filesystem::path write_report_file(const OutputFile& output, std::string_view text) {
  return output.write_content({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
}

/// Checks every file before it draws or writes any. Returns their paths.
std::vector<std::string> write_figure_files(const Arguments& arguments, const report::Document& document,
                                            const std::filesystem::path& directory, const InputPaths& inputs) {
  const auto views = report::select_figure_views(document, arguments.get_value("figure-view"));
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) {
    throw InputError{std::format("--figure-dir: cannot create the directory '{}': {}; specify another directory",
                                 directory.string(), error.message())};
  }
  std::vector<OutputFile> outputs;
  for (const report::FigureView& view : views) {
    for (const std::string_view extension : report::view_file_extensions) {
      outputs.push_back(open_output(arguments, directory / std::format("{}.{}", view.file_stem, extension),
                                    get_force_policy(arguments), inputs));
    }
  }
  std::vector<std::string> paths;
  for (const report::ViewFiles& files : report::render_view_files(document, views)) {
    for (const std::string& text : files) paths.push_back(write_report_file(outputs[paths.size()], text).string());
  }
  return paths;
}

ExitStatus run_report(const Arguments& arguments) {
  const auto directory = arguments.get_value("figure-dir");
  if (arguments.has_option("figure-view") && !directory) throw InputError{"--figure-view needs --figure-dir"};
  const workflow::SummaryRequest request = parse_summary_request(arguments);
  const auto results = workflow::open_results(parse_results_request(arguments, true));
  const auto name = arguments.get_value("output");
  const InputPaths inputs = workflow::list_input_paths(results->get_cells());
  const OutputFile output =
      open_output(arguments, name.value_or(results->get_path().filename().replace_extension(".html")),
                  name || arguments.has_option("force") ? get_force_policy(arguments) : IfExists::number, inputs);
  const auto [explanation, batches] = workflow::analyze_run(*results, request);
  const report::Document document = report::build_report_document(*results, explanation, batches);
  std::vector<std::string> figure_paths;
  if (directory) figure_paths = write_figure_files(arguments, document, *directory, inputs);
  const std::string html = report::find_output_format("html").render(document, {});
  const std::filesystem::path path = write_report_file(output, html);
  if (arguments.json) {
    report::print_json({{"report", path.string()}, {"bytes", html.size()}, {"figure_files", figure_paths}});
    return ExitStatus::done;
  }
  std::print("Wrote {}: open it in a browser.\n", escape_control_characters(path.string()));
  if (directory) {
    std::print("Wrote {} to {}, each as SVG, CSV and Vega-Lite.\n",
               report::format_count(std::ssize(figure_paths) / std::ssize(report::view_file_extensions), "figure"),
               escape_control_characters(*directory));
  }
  return ExitStatus::done;
}

const CommandRegistration report_command{{
    .name = "report",
    .section = Command::Section::read_results,
    .summary = "Write a run's findings and figures as one HTML file",
    .examples = "pqshake report results.sqlite -o report.html\n"
                "pqshake report results.sqlite --figure-dir figures --figure-view 'loss 5%'\n"
                "pqshake report results.sqlite --baseline loss --metric tls_ms",
    .options =
        {{"results", "FILE", "a results file", true},
         {"-o,--output", "FILE", "the page (default: a fresh name in this directory)"},
         {"--figure-dir", "DIR", "also write each figure there, as SVG with its CSV and Vega-Lite specification"},
         {"--figure-view", "TEXT",
          "write the choices of each figure's menu that contain TEXT (default: the one that the page shows first)"},
         {"--force", "", "replace those files if they exist"},
         baseline_option,
         metric_option,
         include_private_option},
    .run = run_report,
}};

}  // namespace
}  // namespace pqshake::cli
