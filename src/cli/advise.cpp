#include "workflow/advise.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/terminal_progress.h"
#include "model/values.h"
#include "report/advice.h"
#include "report/render.h"

namespace pqshake::cli {
namespace {

bool is_advice_setting(std::string_view key) {
  constexpr auto keys =
      std::to_array<std::string_view>({"cert",         "rekey",      "chain",         "issuers",
                                       "cert_profile", "scts",       "ocsp_stapling", "cert_compression",
                                       "group",        "hello",      "transport",     "mtu",
                                       "ip",           "cc",         "initcwnd",      "nodelay",
                                       "initial_rtt",  "client_cpu", "server_cpu",    "crypto",
                                       "timeout",      "samples",    "seed",          "client_cert"});
  return std::ranges::contains(keys, key) || (find_setting(key)->area == Setting::Area::path && key != "middlebox");
}

/// The format that `--format` names, or else the one of the output file's extension.
const report::OutputFormat& select_advice_format(const Arguments& arguments) {
  if (const auto name = arguments.get_value("format")) return report::find_output_format(*name);
  const auto path = arguments.get_value("output");
  if (!path) return report::get_output_formats().front();
  const std::string extension = to_lower_case(std::filesystem::path{*path}.extension().string());
  if (extension == ".html" || extension == ".htm") return report::find_output_format("html");
  if (extension == ".md" || extension == ".markdown") return report::find_output_format("markdown");
  throw InputError{
      std::format("--output: {} does not end in .html or .md; rename it, or add --format", quote_text(*path))};
}

ExitStatus run_advise(const Arguments& arguments) {
  const report::OutputFormat& format = select_advice_format(arguments);
  const InputPaths inputs = workflow::check_advice_settings(arguments.settings);
  const std::optional<OutputFile> output = arguments.get_value("output").transform(
      [&](const std::string& path) { return open_output(arguments, path, get_force_policy(arguments), inputs); });

  TerminalProgress progress;
  const analysis::Advice advice = workflow::measure_advice(arguments.settings, {}, progress);
  const auto build_document = [&](const report::OutputFormat& target) {
    return report::build_advice_document(
        advice, target.name == "text" ? report::AdviceLayout::screen : report::AdviceLayout::page);
  };
  if (arguments.json) {
    report::print_json(report::build_advice_json(advice));
  } else {
    const report::OutputFormat& printed = output ? report::get_output_formats().front() : format;
    report::print_document(build_document(printed), printed);
  }
  if (output) {
    const std::string page = format.render(build_document(format), {});
    print_saved_message(output->write_content({reinterpret_cast<const std::uint8_t*>(page.data()), page.size()}));
  }
  return ExitStatus::done;
}

const CommandRegistration advise_command{{
    .name = "advise",
    .section = Command::Section::measure,
    .summary = "What post-quantum TLS will cost your users, and what to change",
    .examples = "pqshake advise\n"
                "pqshake advise --cert fullchain.pem --path lte:40%+wifi:55%+3g:5%\n"
                "pqshake advise --cert https://example.com --rekey mldsa65 -o advice.html",
    .options = {{"-o,--output", "FILE", "also save a page, as .html or .md"},
                {"--force", "", "replace that file if it exists"},
                {"--format", "NAME", "text, markdown or html"}},
    .takes_setting = is_advice_setting,
    .setting_defaults = {{"cert", "a typical web chain"},
                         {"rekey", "mldsa44"},
                         {"path", "lte:60%+wifi:30%+3g:10%"},
                         {"group", "X25519MLKEM768"},
                         {"hello", "browser"},
                         {"transport", "both"},
                         {"initial_rtt", "100ms"},
                         {"crypto", "replay"},
                         {"samples", "up to 200"},
                         {"seed", "1"}},
    .takes_lists = false,
    .run = run_advise,
}};

}  // namespace
}  // namespace pqshake::cli
