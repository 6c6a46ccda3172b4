#include "tls/environment.h"

#include <algorithm>
#include <array>
#include <format>
#include <set>

#include "model/settings.h"
#include "tls/library.h"

namespace pqshake::tls {
namespace {

void append_new_entries(Environment& environment, const Environment& entries, std::string_view qualifier = {}) {
  for (const auto& [name, value] : entries) {
    const std::string key = qualifier.empty() ? name : std::format("{} ({})", name, qualifier);
    if (!std::ranges::contains(environment, key, &Environment::value_type::first)) environment.emplace_back(key, value);
  }
}

std::string describe_chain_settings(const Cell& cell) {
  constexpr std::array<std::string_view, 5> optional_keys{"rekey", "issuers", "cert_profile", "scts", "merkle_cert"};
  const HandshakeSpec& spec = cell.handshake;
  std::string text = std::format("{}{}{}, chain {}, sni {}", spec.cert, spec.client_cert.empty() ? "" : " and ",
                                 spec.client_cert, spec.chain, spec.sni.empty() ? "none" : spec.sni);
  for (const auto& [setting, value] : list_changed_settings(cell)) {
    if (std::ranges::contains(optional_keys, setting->key)) text += std::format(", {} {}", setting->key, value);
  }
  return text;
}

}  // namespace

Environment describe_environment(std::span<const Cell> cells) {
  Environment environment;
  std::set<std::string> providers;
  std::set<std::string> certificates;
  for (const Cell& cell : cells) {
    const HandshakeSpec& spec = cell.handshake;
    if (providers.insert(spec.provider).second) {
      append_new_entries(environment, describe_library(spec.get_provider_module()),
                         providers.size() > 1 ? "provider " + spec.provider : "");
    }
    const std::string kind = describe_chain_settings(cell);
    if (certificates.insert(kind).second) append_new_entries(environment, describe_certificates(spec), kind);
  }
  return environment;
}

}  // namespace pqshake::tls
