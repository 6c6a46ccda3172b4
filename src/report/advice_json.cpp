#include <nlohmann/json.hpp>
#include <ranges>

#include "report/advice.h"
#include "report/advice_texts.h"
#include "report/estimates.h"

namespace pqshake::report {
namespace {

Json build_advice_row(std::string_view name, const analysis::AdviceMeasurement& measurement) {
  // The library writes a number that is not finite as null.
  return {{"name", name},
          {"p50_ms", measurement.estimate_percentile(0.5).value},
          {"p95_ms", measurement.estimate_percentile(0.95).value},
          {"server_bytes", measurement.server_bytes},
          {"server_cpu_ms", measurement.server_cpu_ms},
          {"command", measurement.command},
          {"n", measurement.times_ms.size()},
          {"timeouts", measurement.count_timeouts()},
          {"cpu_s_per_million", measurement.server_cpu_ms * 1e3},
          {"egress_gb_per_million", measurement.egress_bytes / 1e3}};
}

Json build_gain_json(const analysis::Gain& gain) {
  return {{"verdict", get_name(gain.verdict)},
          {"p50_ms", to_json(gain.p50_ms)},
          {"p95_ms", to_json(gain.p95_ms)},
          {"mean_ms", to_json(gain.mean_ms)}};
}

Json build_advice_budget_json(const std::optional<analysis::RoundTripBudget>& budget) {
  const bool has_spare_bytes = budget && budget->spare_bytes[Side::server];
  return {{"round_trips", budget ? Json(budget->round_trips) : Json{}},
          {"spare_bytes", has_spare_bytes ? Json(*budget->spare_bytes[Side::server]) : Json{}}};
}

Json build_transport_advice_json(const analysis::TransportAdvice& advice) {
  Json json{{"transport", advice.transport == Transport::tcp ? "tcp" : "quic"},
            {"scenarios", Json::array()},
            {"mitigations", Json::array()},
            {"not_measured", Json::array()},
            {"recommendation", nullptr},
            {"busy_path", Json::array()}};
  for (const auto [scenario, result] : std::views::zip(analysis::all_scenarios, advice.scenarios)) {
    Json& row = json["scenarios"].emplace_back(build_advice_row(get_name(scenario), result.measurement));
    row.update(build_advice_budget_json(result.budget));
    row["tunnels"] = Json::array();
    for (const analysis::LinkBudget& tunnel : result.tunnel_budgets) {
      row["tunnels"].push_back({{"name", tunnel.link_name}, {"mtu", tunnel.mtu}, {"mss", tunnel.mss}});
      row["tunnels"].back().update(build_advice_budget_json(tunnel.budget));
    }
  }
  for (const analysis::MitigationResult& mitigation : advice.mitigations) {
    const MitigationText text = describe_mitigation(mitigation);
    Json& row = json["mitigations"].emplace_back(build_advice_row(text.name, mitigation.measurement));
    row.update({{"title", text.title},
                {"gain", build_gain_json(mitigation.gain)},
                {"existing_gain", mitigation.existing_gain ? build_gain_json(*mitigation.existing_gain) : Json{}},
                {"deployable", mitigation.is_deployable()},
                {"drawback", text.drawback},
                {"configuration", text.configuration}});
    if (&mitigation == analysis::select_recommendation(advice.mitigations)) json["recommendation"] = text.name;
  }
  for (const auto& [change, reason] : advice.refused_changes)
    json["not_measured"].push_back({{"name", describe_mitigation({.changes = {change}}).name}, {"reason", reason}});
  for (const analysis::BusyPathTrial& trial : advice.busy_path_trials) {
    json["busy_path"].push_back({{"queue_bytes", trial.queue_bytes},
                                 {"without", build_advice_row("pq-chain", trial.base)},
                                 {"with", build_advice_row(json["recommendation"].get<std::string>(), trial.changed)},
                                 {"gain", build_gain_json(trial.gain)}});
  }
  return json;
}

}  // namespace

Json build_advice_json(const analysis::Advice& advice) {
  Json json{{"conclusions", list_advice_conclusions(advice)}, {"chain", describe_advice_chain(advice.chain)}};
  json.update(build_transport_advice_json(advice.transports.front()));
  if (advice.transports.size() > 1) json["quic"] = build_transport_advice_json(advice.transports.back());
  return json;
}

}  // namespace pqshake::report
