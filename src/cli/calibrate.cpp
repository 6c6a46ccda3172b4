#include <format>
#include <nlohmann/json.hpp>
#include <print>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "model/settings.h"
#include "report/calibration.h"
#include "report/progress.h"
#include "report/render.h"
#include "workflow/calibration.h"

namespace pqshake::cli {
namespace {

bool is_calibration_setting(std::string_view key) {
  return find_setting(key)->area == Setting::Area::handshake && key != "hello" && key != "sni" && key != "alpn";
}

ExitStatus run_calibrate(const Arguments& arguments) {
  const std::string path = arguments.get_value("output").value_or("cpu-profile.toml");
  const bool is_adding = arguments.has_option("add");
  if (is_adding && arguments.has_option("force"))
    throw InputError{"--add keeps a profile and --force replaces it: choose one"};
  const auto open_profile = [&](std::vector<std::filesystem::path> inputs) {
    OutputFile output = open_output(arguments, path, IfExists::replace, std::move(inputs));
    if (!is_adding && !arguments.has_option("force") && !output.is_stream() && std::filesystem::exists(path)) {
      throw InputError{
          std::format("{} exists: extend it with --add, replace it with --force, or name another with -o", path)};
    }
    return output;
  };
  std::optional<report::ProgressBar> progress;
  const CalibrationResult result =
      workflow::calibrate_device({.settings = arguments.settings,
                                  .plan_file = arguments.get_value("plan"),
                                  .keeps_other_entries = is_adding,
                                  .open_output = open_profile},
                                 [&](std::int64_t completed_count, std::int64_t total_count) {
                                   (progress ? *progress : progress.emplace(total_count)).update_count(completed_count);
                                 });
  progress.reset();
  if (arguments.json) {
    report::print_json(report::build_calibration_json(result));
  } else {
    report::print_document(report::build_calibration_document(result.profile));
  }
  std::fflush(stdout);
  std::print(stderr, "Saved in {0}. To model this device: pqshake run --client-cpu {0}\n",
             escape_control_characters(path));
  return ExitStatus::done;
}

const CommandRegistration calibrate_command{{
    .name = "calibrate",
    .section = Command::Section::set_up,
    .summary = "Time this device's share of each handshake, for client_cpu and server_cpu",
    .examples = "pqshake calibrate -o pi4.toml\n"
                "pqshake calibrate -o pi4.toml --add --group hqc5 --cert slhdsa-sha2-128f --mode full\n"
                "pqshake calibrate plan.toml -o pi4.toml",
    .options = {{"plan", "FILE",
                 "time the handshakes of this plan (default: common groups, certificates and all modes)"},
                {"-o,--output", "FILE", "the profile (default: cpu-profile.toml)"},
                {"--add", "", "keep the profile's other entries"},
                {"--force", "", "replace the profile if it exists"}},
    .takes_setting = is_calibration_setting,
    .run = run_calibrate,
}};

}  // namespace
}  // namespace pqshake::cli
