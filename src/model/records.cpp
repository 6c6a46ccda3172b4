#include "model/records.h"

#include <algorithm>
#include <array>
#include <format>

#include "base/command_line.h"

namespace pqshake {

std::string describe_programs(std::string_view client_command, std::string_view server_command) {
  return std::format("client `{}` and server `{}`", remove_credentials(client_command),
                     remove_credentials(server_command));
}

SampleFacts get_sample_facts(const Sample& sample) {
  SampleFacts facts{.cpu = {{sample.cpu[Side::client], sample.cpu[Side::server]}},
                    .lag = sample.lag,
                    .resumed = sample.resumed,
                    .hello_retry = sample.hello_retry};
  const PerDirection<Traffic> traffic = count_traffic(sample.trace);
  for (const Direction way : {Direction::up, Direction::down}) {
    facts.payload_bytes[way] = traffic[way].payload_bytes;
    facts.ip_bytes[way] = traffic[way].ip_bytes;
    facts.packets[way] = traffic[way].packets;
    facts.drops[way] = traffic[way].drops;
  }
  facts.retransmits = traffic[Direction::up].retransmits + traffic[Direction::down].retransmits;
  return facts;
}

bool applies_to(const Setting& setting, RunKind source) {
  using enum Setting::Area;
  if (source == RunKind::emulated) return true;
  if (setting.area == sampling) return setting.key != "crypto" && setting.key != "timer_start";
  if (source == RunKind::exec) return (setting.area == path || setting.area == tcp) && setting.key != "nodelay";
  constexpr auto server_keys =
      std::to_array<std::string_view>({"server_groups", "cert", "chain", "rekey", "issuers", "cert_profile", "scts",
                                       "ocsp_stapling", "merkle_cert", "cert_compression"});
  return setting.area == handshake && std::ranges::count(server_keys, setting.key) == 0;
}

std::vector<NamedField> get_cell_fields(const Cell& cell, RunKind source) {
  std::vector<NamedField> fields = get_setting_fields(cell);
  for (const Setting& setting : get_all_settings()) {
    if (applies_to(setting, source)) continue;
    const auto field = std::ranges::find(fields, setting.get_column(), &NamedField::name);
    if (field != fields.end()) field->value = {};
  }
  return fields;
}

}  // namespace pqshake
