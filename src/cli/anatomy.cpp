#include "workflow/anatomy.h"

#include <format>
#include <print>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/unsent_root.h"
#include "model/wire_settings.h"
#include "plan/plan.h"
#include "report/anatomy.h"
#include "workflow/inputs.h"

namespace pqshake::cli {
namespace {

constexpr std::size_t max_anatomy_cell_count = 10'000;

ExitStatus run_anatomy(const Arguments& arguments) {
  Plan plan = plan::make_plan({.flags = arguments.settings, .defaults = {{"samples", "1"}}});
  if (plan.cells.size() > max_anatomy_cell_count) {
    throw InputError{std::format("{} handshakes are too many to show, {} at most: try `pqshake thresholds`",
                                 plan.cells.size(), max_anatomy_cell_count)};
  }
  const auto pcap = open_capture_output(arguments, workflow::list_input_paths(plan.cells));
  resolve_unsent_roots(plan.cells, false);
  const auto anatomies = workflow::measure_anatomy(plan.cells, pcap);
  if (pcap)
    std::print(stderr, "Saved {}: Wireshark opens it decrypted.\n",
               escape_control_characters(pcap->get_path().string()));
  report::print_anatomies(anatomies, arguments.json);
  return ExitStatus::done;
}

const CommandRegistration anatomy_command{{
    .name = "anatomy",
    .section = Command::Section::bytes,
    .summary = "Where each byte of a handshake goes, and how much room is left",
    .examples = "pqshake anatomy\n"
                "pqshake anatomy --group X25519MLKEM768,hqc3 --mtu 1280 --ip 6\n"
                "pqshake anatomy --group MLKEM768 --cert mldsa65 --chain 2 --pcap pq.pcapng",
    .options = {{"--pcap", "FILE", "also save the packets as pcapng, with the secrets that decrypt them"},
                {"--force", "", "replace that file if it exists"}},
    .takes_setting = is_wire_setting,
    .run = run_anatomy,
}};

}  // namespace
}  // namespace pqshake::cli
