#include <format>
#include <nlohmann/json.hpp>

#include "report/labels.h"
#include "report/render.h"
#include "report/summary.h"

// JSON has no infinity. The library writes null for it, which is the value of a percentile among the timeouts.

namespace pqshake::report {
namespace {

using analysis::reported_percents;

Json build_interval_json(const analysis::Estimate& estimate) { return Json::array({estimate.low, estimate.high}); }

Json build_added_ms_json(const analysis::Estimate& difference) {
  return {{"ms", difference.value},
          {"interval_ms", build_interval_json(difference)},
          {"within_noise", difference.contains_value(0)}};
}

Json build_cell_summary_json(const Results& results, std::uint32_t index, const analysis::CellSummary& summary) {
  const Cell& cell = results.get_cell(index);
  Json json = to_json(get_cell_fields(cell, results.get_header().source));
  json["cell"] = index;
  json["modelled"] = has_modelled_part(cell);
  json["n"] = summary.n;
  json["ok"] = summary.ok;
  json["timeouts"] = summary.timeouts;
  json["failures"] = summary.failures;
  json["disturbed"] = summary.disturbed;
  json["superseded"] = summary.superseded;
  json["failure_reasons"] = summary.failure_reasons;
  json["timeout_reasons"] = summary.timeout_reasons;
  json["rerun_reasons"] = summary.rerun_reasons;
  json["mean_ms"] = summary.mean_ms ? Json(*summary.mean_ms) : Json();
  json["deadline_mean_ms"] = summary.deadline_mean_ms;
  for (std::size_t i = 0; i < reported_percents.size(); ++i) {
    json[std::format("p{}_ms", reported_percents.at(i))] = summary.percentiles_ms.at(i).value;
    json[std::format("p{}_interval_ms", reported_percents.at(i))] =
        summary.has_interval.at(i) ? build_interval_json(summary.percentiles_ms.at(i)) : Json();
  }
  if (summary.baseline) {
    Json& added = json["difference"] = {
        {"from_cell", *summary.baseline}, {"setting", summary.baseline_setting->key}, {"paired", summary.is_paired}};
    for (std::size_t i = 0; i < reported_percents.size(); ++i)
      added[std::format("p{}", reported_percents.at(i))] = build_added_ms_json(summary.added_ms.at(i));
    added["mean"] = build_added_ms_json(summary.added_mean_ms);
  }
  if (summary.full_handshake) {
    json["speed_up"] = {{"over_cell", *summary.full_handshake},
                        {"factor", summary.speed_up.value},
                        {"interval", build_interval_json(summary.speed_up)}};
  }
  return json;
}

Json build_session_json(const RunSession& session) {
  Json environment = Json::object();
  for (const auto& [key, value] : session.environment) environment[key] = value;
  return {{"host", session.host},     {"started", session.started},         {"command", session.command_line},
          {"serial", session.serial}, {"wall_s", to_seconds(session.wall)}, {"environment", std::move(environment)}};
}

}  // namespace

Json build_summary_json(const Results& results, const analysis::Summary& summary) {
  Json cells = Json::array();
  for (const std::uint32_t index : summary.selected_cells)
    cells.push_back(build_cell_summary_json(results, index, summary.cells[index]));
  Json sessions = Json::array();
  for (const RunSession& session : results.get_sessions()) sessions.push_back(build_session_json(session));
  Json json{{"results", results.get_path().string()},
            {"title", results.get_header().plan.title},
            {"metric", summary.metric},
            {"n", summary.n},
            {"planned", summary.planned},
            {"partial", summary.is_partial()},
            {"wall_s", to_seconds(summary.wall)},
            {"sample_time_s", to_seconds(summary.sample_time)},
            {"rerun_share", summary.rerun_share},
            {"warnings", list_summary_warnings(results, summary)},
            {"sessions", std::move(sessions)}};
  json["cells"] = std::move(cells);
  return json;
}

void print_summary(const Results& results, const analysis::Summary& summary, bool json) {
  if (json) return print_json(build_summary_json(results, summary));
  print_document(build_summary_document(results, summary));
}

}  // namespace pqshake::report
