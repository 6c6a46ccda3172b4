#include "workflow/thresholds.h"

#include <algorithm>
#include <print>

#include "cli/command.h"
#include "cli/unsent_root.h"
#include "model/values.h"
#include "model/wire_settings.h"
#include "plan/axes.h"
#include "plan/plan.h"
#include "report/thresholds.h"

namespace pqshake::cli {
namespace {

/// Returns the minimum and maximum of the values of `--mtu`.
analysis::MtuRange parse_mtu_range(const Arguments& arguments) {
  const auto text = arguments.settings.find("mtu");
  if (text == arguments.settings.end()) return {TcpSpec{}.mtu, TcpSpec{}.mtu};
  std::vector<int> mtus;
  for (const auto& [setting, values] : plan::parse_flag_axes({*text})) {
    for (const plan::Value& value : values) {
      Cell cell;
      plan::add_error_context(value.origin, [&] { setting->parse(cell, value.text); });
      mtus.push_back(cell.tcp.mtu);
    }
  }
  return {std::ranges::min(mtus), std::ranges::max(mtus)};
}

analysis::Requirements parse_threshold_requirements(const Arguments& arguments) {
  const auto parse_option = [&](const std::string& name, const auto& parse_text) {
    return arguments.get_value(name).transform([&](const std::string& text) {
      return plan::add_error_context("--" + name, [&] { return parse_text(text); });
    });
  };
  const auto parse_count = [](const std::string& text) { return static_cast<int>(parse_integer(text, 1, 1000)); };
  return {.max_hello_segments = parse_option("require-segments", parse_count),
          .max_round_trips = parse_option("require-round-trips", parse_count),
          .min_spare_bytes = parse_option("require-headroom", parse_size)};
}

ExitStatus run_thresholds(const Arguments& arguments) {
  const analysis::Requirements requirements = parse_threshold_requirements(arguments);
  const analysis::MtuRange mtus = parse_mtu_range(arguments);
  plan::SettingTexts flags = arguments.settings;
  flags["mtu"] = std::to_string(mtus.max);
  std::vector<Cell> cells = plan::make_plan({.flags = flags}).cells;
  for (Cell& cell : cells) cell.tcp.mtu = std::max(mtus.min, get_min_mtu(cell.tcp.ip));
  const bool checks_server_flight = requirements.max_round_trips || requirements.min_spare_bytes;
  resolve_unsent_roots(cells, checks_server_flight && !flags.contains("chain"));

  const bool is_single_mtu = mtus.min == mtus.max;
  const auto results = workflow::measure_thresholds(cells, is_single_mtu ? analysis::MtuRange{.max = mtus.max} : mtus);
  report::print_thresholds(results, arguments.json);
  const auto violations = analysis::find_requirement_violations(results, requirements);
  std::fflush(stdout);
  std::print(stderr, "{}", report::format_requirement_violations(results, violations, requirements));
  return violations.empty() || violations.front().is_warning ? ExitStatus::done : ExitStatus::failed;
}

const CommandRegistration thresholds_command{{
    .name = "thresholds",
    .section = Command::Section::bytes,
    .summary = "The MTUs at which a flight gains a segment or a round trip",
    .examples = "pqshake thresholds\n"
                "pqshake thresholds --group hqc3 --mtu 576..9216\n"
                "pqshake thresholds --group X25519MLKEM768 --mtu 1420 --require-segments 2\n"
                "pqshake thresholds --cert chain.pem --require-round-trips 2 --require-headroom 2KB",
    .options = {{"--require-segments", "N",
                 "exit 1 if, at the least --mtu (1500), a ClientHello needs more segments (or datagrams) or the "
                 "handshake fails"},
                {"--require-round-trips", "N",
                 "exit 1 if the handshake needs more round trips there, counting TCP's own"},
                {"--require-headroom", "SIZE",
                 "exit 1 if either side has fewer spare bytes there before another round trip"}},
    .takes_setting = is_wire_setting,
    .run = run_thresholds,
}};

}  // namespace
}  // namespace pqshake::cli
