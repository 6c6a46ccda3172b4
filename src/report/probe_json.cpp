#include <nlohmann/json.hpp>

#include "report/probe.h"

namespace pqshake::report {
namespace {

using analysis::HostReport;
using analysis::ProbeFindings;
using analysis::TrialCounts;

template <class T>
Json convert_optional(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json convert_nonempty(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json build_trial_json(std::string_view name_key, std::string_view name, const TrialCounts& counts) {
  return {{name_key, name},
          {"bytes", counts.hello_bytes},
          {"completed", counts.completed},
          {"timeouts", counts.timeouts},
          {"refusals", counts.refusals},
          {"unconnected", counts.unconnected},
          {"reason", convert_nonempty(counts.reason)},
          {"groups", counts.groups},
          {"certificates", counts.certificates},
          {"alpn", convert_nonempty(counts.selected_alpn)}};
}

Json build_chain_json(const ServerDetails& server, bool is_verification_known = true) {
  return {{"certificates", server.certificates},
          {"bytes", server.chain_bytes},
          {"leaf", server.key},
          {"subject", server.subject},
          {"sha256", server.sha256},
          {"verified", is_verification_known ? Json(server.verification_error.empty()) : Json()},
          {"verify_error", is_verification_known ? convert_nonempty(server.verification_error) : Json()}};
}

/// The values are null if no handshake was counted.
Json build_flights_json(const QuicFlights& flights) {
  const auto if_counted = [&](Json value) { return flights.round_trip_count > 0 ? std::move(value) : Json(); };
  return {{"round_trips", if_counted(flights.round_trip_count)},
          {"amplification_limited", if_counted(flights.amplification_stall.has_value())}};
}

void add_quic_json(Json& json, const ProbeFindings& findings) {
  const analysis::Reachability& reachability = findings.reachability;
  json.update(build_flights_json(findings.find_slowest_flights()));
  json["retry"] = reachability.is_connected ? Json(reachability.quic_retry_count > 0) : Json();
  json["offered_versions"] = reachability.quic_versions.empty() ? Json() : Json(reachability.quic_versions);
  const auto& tcp = findings.tcp_comparison;
  json["tcp"] = tcp ? Json{{"works", tcp->is_working()},
                           {"groups", tcp->counts.groups},
                           {"reason", convert_nonempty(tcp->counts.reason)}}
                    : Json();
}

void add_trial_json(Json& json, const ProbeFindings& findings) {
  for (const char* key : {"trials", "clients", "certificates"}) json[key] = Json::array();
  if (!findings.shapes) return;
  for (const analysis::HelloShape shape : analysis::all_shapes) {
    json["trials"].push_back(
        build_trial_json("hello", get_shape_name(shape, findings.transport), (*findings.shapes)[shape]));
  }
  for (const analysis::DefaultClient client : analysis::all_default_clients) {
    json["clients"].push_back(build_trial_json("client", get_client_name(client), findings.clients[client]));
    if (findings.is_quic()) json["clients"].back().update(build_flights_json(findings.clients[client].flights));
  }
  for (const auto& [fingerprint, server] : findings.certificates) {
    json["certificates"].push_back(build_chain_json(server, findings.verified_fingerprints.contains(fingerprint)));
  }
}

}  // namespace

Json build_probe_json(const HostReport& host, OptionalRequirements requirements) {
  const ProbeFindings& findings = host.get_primary_findings();
  const analysis::Reachability& reachability = findings.reachability;
  Json groups = Json::array();
  for (const analysis::GroupSupport& group : findings.groups) {
    groups.push_back({{"group", group.name},
                      {"group_id", std::to_underlying(group.id)},
                      {"post_quantum", group.is_post_quantum},
                      {"accepted", convert_optional(group.is_accepted)}});
  }
  Json hellos = Json::array();
  for (const analysis::HelloSize& hello : findings.hello_sizes) {
    hellos.push_back({{"hello", hello.client},
                      {"bytes", hello.bytes},
                      {"segments", hello.count_segments(reachability.mss)},
                      {"headroom", hello.compute_headroom(reachability.mss)}});
  }
  Json addresses = Json::array();
  for (const analysis::AddressReport& address : host.addresses) {
    addresses.push_back({{"address", to_text(address.findings.address)},
                         {"connections", address.findings.connection_count},
                         {"diagnosis", address.diagnosis.get_name()},
                         {"evidence", address.diagnosis.evidence}});
  }
  Json json{{"target", to_text(host.host)},
            {"transport", host.transport == Transport::quic ? "quic" : "tcp"},
            {"address", host.addresses.empty() ? Json() : Json(to_text(findings.address))},
            {"addresses", addresses},
            {"connections", host.count_connections()},
            {"groups", groups},
            {"preferred_group", convert_optional(findings.preferred_group)},
            {"follows_client_order", convert_optional(findings.follows_client_order)},
            {"retries_for_post_quantum", convert_optional(findings.retries_for_post_quantum)},
            {"resumes", convert_optional(findings.resumes)},
            {"version", findings.server ? Json(findings.server->version) : Json()},
            {"chain", findings.server ? build_chain_json(*findings.server) : Json()},
            {"verified", host.is_verified()},
            {"alpn_offered", findings.alpn},
            {"client_certificate_requested", findings.is_certificate_requested},
            {"rtt_ms", reachability.rtt ? Json(to_ms(*reachability.rtt)) : Json()},
            {"mss", reachability.rtt && !findings.is_quic() ? Json(reachability.mss) : Json()},
            {"hybrid_hellos", hellos}};
  if (host.transport == Transport::quic) add_quic_json(json, findings);
  add_trial_json(json, findings);
  json["diagnosis"] = host.diagnosis.get_name();
  json["cause"] = convert_nonempty(host.diagnosis.cause);
  json["evidence"] = host.diagnosis.evidence;
  json["remedy"] = convert_nonempty(host.diagnosis.remedy);
  json["remarks"] = host.diagnosis.remarks;
  if (requirements) json["unmet_requirements"] = host.find_unmet_requirements(*requirements);
  return json;
}

Json build_fleet_json(std::span<const HostReport> hosts, OptionalRequirements requirements) {
  Json entries = Json::array();
  for (const HostReport& host : hosts) {
    Json entry{{"host", host.label}};
    entry.update(build_probe_json(host, requirements));
    entries.push_back(std::move(entry));
  }
  return {{"hosts", std::move(entries)}};
}

}  // namespace pqshake::report
