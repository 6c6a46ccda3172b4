#include "workflow/target.h"

#include <format>

#include "base/command_line.h"
#include "base/error.h"

namespace pqshake::workflow {

void check_target_setting(const Setting& setting) {
  if (applies_to(setting, RunKind::target)) return;
  const std::string_view reason =
      setting.key == "cert"          ? "the server chooses; ask 'pqshake serve' for a kind with --sni KIND.pqshake.test"
      : setting.key == "crypto"      ? "a real server needs fresh cryptography"
      : setting.key == "timer_start" ? "use 'pqshake summary --metric tls_ms' to leave the TCP connection out"
      : setting.area == Setting::Area::handshake ? "that is for the server to decide"
                                                 : "the network and the hosts are real there";
  throw InputError{std::format("the setting {} does not apply with --target: {}", setting.key, reason)};
}

plan::SettingTexts make_target_defaults(const remote::Target& target) {
  const std::string name = target.host.get_server_name();
  return {{"group", "x25519,X25519MLKEM768"}, {"samples", "100"}, {"sni", name.empty() ? "none" : name}};
}

void set_header_target(RunHeader& header, const remote::Target& target) {
  for (const Cell& cell : header.plan.cells) {
    for (const SettingText& changed : list_changed_settings(cell)) check_target_setting(*changed.setting);
    if (cell.until == Milestone::server_done) {
      throw InputError{"until = server does not apply with --target: a client cannot see that moment"};
    }
  }
  header.source = RunKind::target;
  header.peer = to_text(target.host);
}

void check_same_peer(const RunHeader& header, const std::optional<remote::Target>& target) {
  switch (header.source) {
    case RunKind::emulated:
      if (target) throw InputError{"that file was measured on the emulated link: leave out --target"};
      break;
    case RunKind::target:
      if (target && to_text(target->host) == header.peer) break;
      throw InputError{std::format("to continue that file, add --target {} and the same --ca", header.peer)};
    case RunKind::exec:
      throw InputError{"that file comes from 'pqshake exec': add --continue to that command"};
  }
}

std::string format_target_flags(const remote::Target& target) {
  return " --target " + to_text(target.host) +
         (target.ca_file.empty() ? "" : " --ca " + quote_for_shell(target.ca_file)) +
         (target.starttls ? std::format(" --starttls {}", target.starttls->name) : "");
}

}  // namespace pqshake::workflow
