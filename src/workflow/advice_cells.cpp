#include "workflow/advice_cells.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <ranges>

#include "base/command_line.h"
#include "model/applicability.h"
#include "model/handshake_values.h"
#include "model/settings.h"
#include "model/value_label.h"
#include "model/values.h"

namespace pqshake::workflow {
namespace {

using analysis::Change;
using plan::SettingTexts;

constexpr std::string_view classical_group = "x25519";
constexpr std::string_view smallest_standard_kind = "mldsa44";

/// The setting that gives a chain its algorithm: a user's chain is rekeyed, and a generated one is replaced.
std::string get_algorithm_key(std::string_view certificate) {
  return is_certificate_file(certificate) ? "rekey" : "cert";
}

/// The keys of `settings` that have an effect in `before` and none in `after`. A plan would refuse them.
std::vector<std::string> list_obsolete_keys(const SettingTexts& settings, const Cell& before, const Cell& after) {
  const auto is_obsolete = [&](const std::string& key) {
    return is_applicable(*find_setting(key), before) && !is_applicable(*find_setting(key), after);
  };
  return {std::from_range, settings | std::views::keys | std::views::filter(is_obsolete)};
}

/// The smallest multiple of 10 above the present window that holds the flight at the minimum MTU of IPv6.
int choose_initial_window(const analysis::ScenarioResult& scenario) {
  constexpr std::int64_t min_segment_bytes = 1208;
  constexpr std::int64_t max_window = 100;
  const std::int64_t window =
      std::max<std::int64_t>(scenario.flight_bytes / min_segment_bytes + 2, scenario.measurement.cell.tcp.initcwnd + 1);
  return static_cast<int>(std::min((window + 9) / 10 * 10, max_window));
}

}  // namespace

bool lacks_path(const SettingTexts& settings) {
  return std::ranges::none_of(settings | std::views::keys,
                              [](const std::string& key) { return key == "path" || key == "rtt"; });
}

SettingTexts complete_advice_settings(SettingTexts settings) {
  if (!settings.contains("cert"))
    settings.insert({{"cert", "rsa2048"}, {"chain", "2"}, {"cert_profile", "web"}, {"scts", "2"}});
  if (lacks_path(settings)) settings["path"] = "lte:60%+wifi:30%+3g:10%";
  settings.insert({{"rekey", std::string{smallest_standard_kind}},
                   {"group", "X25519MLKEM768"},
                   {"hello", "browser"},
                   {"seed", "1"}});
  // Browsers send both key shares to every server, so only the server's choice differs between the scenarios.
  std::string& group = settings["group"];
  if (!group.contains('+')) group += std::format("+{}", classical_group);
  return settings;
}

SettingTexts make_scenario_settings(SettingTexts completed, Transport transport, analysis::Scenario scenario,
                                    const ChainDescription& chain) {
  completed.erase("transport");
  const Cell other{.transport = transport == Transport::tcp ? Transport::quic : Transport::tcp};
  for (const std::string& key : list_obsolete_keys(completed, other, {.transport = transport})) completed.erase(key);
  if (chain.server && chain.server->has_ocsp_staple) completed.insert({"ocsp_stapling", "on"});
  // Chrome and Firefox assume this RTT.
  if (transport == Transport::quic) completed.insert({{"transport", "quic"}, {"initial_rtt", "100ms"}});
  // Most cells share the post-quantum chain's handshake, and so its recordings.
  if (transport == Transport::tcp) completed.insert({"crypto", "replay"});

  const std::string kind = completed.extract("rekey").mapped();
  if (scenario == analysis::Scenario::current && !analysis::is_hybrid_in_use(chain))
    completed["server_groups"] = classical_group;
  if (scenario == analysis::Scenario::pq_chain) {
    completed[get_algorithm_key(split_label(completed["cert"]).value)] = kind;
    completed.erase("issuers");
  }
  return completed;
}

std::vector<Change> list_changes(const analysis::ScenarioResult& pq_chain, const SettingTexts& settings,
                                 const ChainDescription& chain) {
  using enum Change::Kind;
  const Cell& cell = pq_chain.measurement.cell;
  const HandshakeSpec& handshake = cell.handshake;
  std::vector<Change> changes;
  if (cell.transport == Transport::tcp) {
    const int window = choose_initial_window(pq_chain);
    if (window > cell.tcp.initcwnd) changes.push_back({initial_window, "initcwnd", std::to_string(window)});
    changes.push_back({nodelay, "nodelay", "on"});
  } else if (cell.quic.address_validation == AddressValidation::none) {
    changes.push_back({address_token, "address_validation", "token"});
  }

  const std::string algorithm_key = get_algorithm_key(handshake.cert);
  const std::string& kind = algorithm_key == "rekey" ? handshake.rekey : handshake.cert;
  if (kind == smallest_standard_kind) {
    changes.push_back({modelled_signatures, algorithm_key, "fndsa512"});
  } else if (kind.starts_with("mldsa") || kind.starts_with("slh")) {
    changes.push_back({smaller_chain, algorithm_key, std::string{smallest_standard_kind}});
  }
  if (const std::size_t count = chain.certificates.size(); count > 1) {
    changes.push_back({chain.certificates.back().is_self_signed ? without_root : without_intermediate, "chain",
                       count == 2 ? "leaf" : std::to_string(count - 1)});
  }
  if (handshake.ocsp_stapling) changes.push_back({without_stapling, "ocsp_stapling", "off"});
  if (handshake.cert_compression == CertificateCompression::none)
    changes.push_back({compression, "cert_compression", "brotli"});
  changes.push_back({resumption, "mode", "resume"});
  changes.push_back({merkle_certificate, "merkle_cert", "landmark"});
  for (Change& change : changes) {
    Cell changed = cell;
    find_setting(change.key)->parse(changed, change.value);
    change.obsolete_keys = list_obsolete_keys(settings, cell, changed);
  }
  return changes;
}

SettingTexts apply_changes(SettingTexts settings, std::span<const Change> changes) {
  for (const Change& change : changes) {
    settings[change.key] = change.value;
    for (const std::string& key : change.obsolete_keys) settings.erase(key);
  }
  return settings;
}

SettingTexts add_busy_path(SettingTexts settings, const Cell& cell, std::int64_t queue_bytes) {
  const auto lacks_bottleneck = [](const PathSpec& path) { return !path.has_bottleneck(Direction::down); };
  if (has_matching_path(cell, lacks_bottleneck)) settings["rate_down"] = "20Mbit";
  if (!settings.contains("cross_traffic") && !settings.contains("trace_down"))
    settings.insert({"cross_traffic_down", "60%"});
  settings["queue"] = format_size(queue_bytes);
  return settings;
}

Duration compute_advice_timeout(const Cell& cell, std::int64_t flight_bytes) {
  using namespace std::chrono_literals;
  Duration timeout = cell.timeout;
  for_each_path(cell, [&](const PathSpec& path) {
    Duration lossless = 5 * path.rtt;
    if (const auto rate = path.rate[Direction::down]) lossless += Duration{8s} * flight_bytes / rate->bits_per_second;
    timeout = std::max<Duration>(timeout, std::chrono::ceil<std::chrono::seconds>(2 * lossless));
  });
  return std::min<Duration>(timeout, 120s);
}

std::string format_run_command(const SettingTexts& settings) {
  std::string command = "pqshake run";
  for (const Setting& setting : get_all_settings()) {
    const auto found = settings.find(std::string{setting.key});
    if (found != settings.end()) command += std::format(" {} {}", setting.get_flag(), quote_for_shell(found->second));
  }
  return command;
}

}  // namespace pqshake::workflow
