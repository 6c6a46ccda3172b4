#include "report/drops.h"

#include <string>

#include "cli/command.h"
#include "plan/plan.h"
#include "workflow/drop_map.h"
#include "workflow/inputs.h"

namespace pqshake::cli {
namespace {

bool is_drops_setting(std::string_view key) { return key != "burst" && key != "batches"; }

Plan make_drops_plan(const Arguments& arguments) {
  plan::Request request{.flags = arguments.settings,
                        .defaults = {{"group", "X25519MLKEM768"},
                                     {"rtt", "50ms"},
                                     {"samples", std::to_string(workflow::default_drop_trial_count)}}};
  // `--loss-up` alone means no loss down.
  const auto first_loss = request.flags.lower_bound("loss");
  if (first_loss == request.flags.end() || !first_loss->first.starts_with("loss")) request.defaults["loss"] = "1%";
  return workflow::make_identified_plan(request);
}

ExitStatus run_drops(const Arguments& arguments) {
  report::print_drop_maps(workflow::measure_and_predict_drops(make_drops_plan(arguments).cells), arguments.json);
  return ExitStatus::done;
}

const CommandRegistration drops_command{{
    .name = "drops",
    .section = Command::Section::measure,
    .summary = "Lose each packet in turn, and predict what a small loss rate costs",
    .examples = "pqshake drops\n"
                "pqshake drops --group x25519,hqc3 --rtt 100ms --loss 0.5%,1%\n"
                "pqshake drops --cert mldsa65 --response 20KB --until last-byte",
    .takes_setting = is_drops_setting,
    .run = run_drops,
}};

}  // namespace
}  // namespace pqshake::cli
