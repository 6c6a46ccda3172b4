#include "model/applicability.h"

#include <algorithm>
#include <array>

#include "model/directional_settings.h"
#include "model/handshake_values.h"

namespace pqshake {
namespace {

bool has_user_chain(const Cell& cell) { return is_certificate_file(cell.handshake.cert); }
bool has_generated_chain(const Cell& cell) { return !has_user_chain(cell); }
bool has_x509_chain(const Cell& cell) { return cell.handshake.merkle_cert == MerkleCertificate::none; }
bool has_issuer_signature(const Cell& cell) { return cell.handshake.merkle_cert != MerkleCertificate::landmark; }

bool has_adjustable_chain_length(const Cell& cell) {
  const HandshakeSpec& spec = cell.handshake;
  if (!spec.client_cert.empty() && !is_certificate_file(spec.client_cert)) return true;
  const auto input = spec.files.find("cert");
  const bool has_key_file = input != spec.files.end() && input->second.paths.size() > 1;
  return has_x509_chain(cell) && (!has_key_file || spec.chain == 0);
}

template <Direction direction>
bool lacks_recorded_link(const Cell& cell) {
  return cell.path.recorded_link[direction].label.empty();
}

template <Direction direction>
bool has_constant_rate(const Cell& cell) {
  return lacks_recorded_link<direction>(cell) && cell.path.rate[direction];
}

constexpr SettingDependency require_tcp(std::string_view key, std::string_view requirement = "transport tcp") {
  return {key, [](const Cell& cell) { return cell.transport == Transport::tcp; }, requirement};
}

constexpr SettingDependency require_quic(std::string_view key) {
  return {key, [](const Cell& cell) { return cell.transport == Transport::quic; }, "transport quic"};
}

constexpr auto dependencies = std::to_array<SettingDependency>({
    {"rate_up", lacks_recorded_link<Direction::up>, "a direction that follows no trace"},
    {"rate_down", lacks_recorded_link<Direction::down>, "a direction that follows no trace"},
    {"cross_traffic_up", has_constant_rate<Direction::up>, "a rate in its direction"},
    {"cross_traffic_down", has_constant_rate<Direction::down>, "a rate in its direction"},
    {"burst", is_lossy, "some loss"},
    {"queue", has_bottleneck, "a rate"},
    {"path_mtu", [](const Cell& cell) { return cell.path.path_mtu < cell.tcp.mtu; }, "an mtu above it"},
    {"icmp", [](const Cell& cell) { return cell.path.path_mtu.has_value(); }, "a path_mtu"},
    {"rekey", has_user_chain, "your own chain as cert"},
    {"cert_profile", has_generated_chain, "a generated cert"},
    {"scts", has_x509_chain, "an X.509 chain: a Merkle Tree Certificate has no SCTs"},
    {"ocsp_stapling", has_x509_chain, "an X.509 chain: a Merkle Tree Certificate has no OCSP response"},
    {"issuers", has_issuer_signature, "an issuer's signature: a landmark certificate has none"},
    {"chain", has_adjustable_chain_length, "a generated certificate or a chain without its key"},
    require_tcp("mss_clamp"),
    require_tcp("middlebox"),
    require_tcp("initcwnd", "transport tcp: the initial window of QUIC is fixed"),
    require_tcp("nodelay"),
    require_tcp("timestamps"),
    require_tcp("syn_backoff"),
    require_tcp("rto_min"),
    require_tcp("crypto", "transport tcp: QUIC derives its packet keys from the live TLS handshake"),
    require_quic("address_validation"),
    require_quic("initial_rtt"),
    require_quic("datagram_size"),
});

}  // namespace

std::span<const SettingDependency> list_dependencies() { return dependencies; }

bool is_applicable(const Setting& setting, const Cell& cell) {
  return std::ranges::any_of(expand_shorthand(setting), [&](const Setting* component) {
    return std::ranges::all_of(dependencies, [&](const SettingDependency& dependency) {
      return dependency.key != component->key || dependency.is_satisfied(cell);
    });
  });
}

}  // namespace pqshake
