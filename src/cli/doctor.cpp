#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "report/host_checks.h"
#include "report/render.h"
#include "workflow/host_checks.h"

namespace pqshake::cli {
namespace {

ExitStatus run_doctor(const Arguments& arguments) {
  const std::vector<HostCheck> checks = workflow::check_host();
  if (arguments.json) {
    report::print_json(report::build_host_check_json(checks));
  } else {
    report::print_document(report::build_host_check_document(checks));
  }
  return has_failed_check(checks) ? ExitStatus::failed : ExitStatus::done;
}

const CommandRegistration doctor_command{{
    .name = "doctor",
    .section = Command::Section::set_up,
    .summary = "Check whether this host can run it, with a short real run",
    .run = run_doctor,
}};

}  // namespace
}  // namespace pqshake::cli
