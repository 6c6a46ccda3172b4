#include <array>
#include <format>
#include <nlohmann/json.hpp>
#include <utility>

#include "report/estimates.h"
#include "report/explain.h"
#include "report/findings.h"
#include "report/labels.h"

namespace pqshake::report {
namespace {

using namespace analysis;

Json build_causes_json(const Breakdown& causes) {
  Json json = Json::object();
  for (const Cause cause : all_causes) json[get_key(cause)] = to_ms(causes[cause]);
  return json;
}

Json build_leg_json(const Leg& leg) {
  return {{"begin_ms", to_ms(leg.begin)},
          {"end_ms", to_ms(leg.end)},
          {"cause", get_key(leg.cause)},
          {"at", leg.at ? Json(get_name(*leg.at)) : Json()}};
}

Json build_arrow_json(const Arrow& arrow) {
  return {{"direction", get_key(arrow.direction)},
          {"index", arrow.from_hop ? Json() : Json(arrow.index)},
          {"sent_ms", to_ms(arrow.sent)},
          {"arrived_ms", arrow.arrived ? Json(to_ms(*arrow.arrived)) : Json()},
          {"fate", get_key(arrow.fate)},
          {"carries", arrow.carries},
          {"label", arrow.abbreviated},
          {"payload_bytes", arrow.payload_bytes},
          {"ip_bytes", arrow.ip_bytes},
          {"retransmission", arrow.retransmission},
          {"recovery", arrow.recovery ? Json(get_key(*arrow.recovery)) : Json()},
          {"critical", arrow.critical}};
}

Json build_slice_json(const SliceCauses& slice) {
  return {{"n", slice.n},
          {"unfinished", slice.unfinished},
          {"example", slice.example},
          {"total_ms", to_ms(slice.mean.get_total())},
          {"tcp_ms", to_ms(slice.connecting)},
          {"causes", build_causes_json(slice.mean)}};
}

Json build_added_time_json(const AddedTime& added) {
  Json json = {
      {"from_cell", added.baseline}, {"cut_short", added.has_unfinished}, {"total_ms", to_json(added.total_ms)}};
  for (const CauseFamily family : all_families) json[std::format("{}_ms", get_key(family))] = to_json(added[family]);
  return json;
}

Json build_byte_cost_json(const std::optional<ByteCost>& cost) {
  if (!cost) return {};
  return {{"from_cell", cost->from_cell},
          {"payload_estimate_ms", cost->estimated.payload_ms},
          {"ip_estimate_ms", cost->estimated.ip_ms},
          {"measured_ms", to_json(cost->measured_ms)}};
}

Json build_serialization_json(const Serialization& link) {
  return {{"payload_estimate_ms", link.estimated.payload_ms},
          {"ip_estimate_ms", link.estimated.ip_ms},
          {"critical_path_ms", link.on_critical_path_ms},
          {"over_unlimited", build_byte_cost_json(link.over_unlimited)},
          {"over_baseline", build_byte_cost_json(link.over_baseline)}};
}

Json build_amplification_json(const Amplification& amplification) {
  Json json = {{"over_cell", amplification.lossless ? Json(*amplification.lossless) : Json()}};
  for (std::size_t i = 0; i < reported_percents.size(); ++i) {
    json[std::format("p{}", reported_percents.at(i))] = to_json(amplification.factors.at(i));
  }
  return json;
}

Json build_needed_data_json(const NeededData& data) {
  return {{"bytes_up", data.bytes[Direction::up]},
          {"bytes_down", data.bytes[Direction::down]},
          {"packets_up", data.packets[Direction::up]},
          {"packets_down", data.packets[Direction::down]},
          {"spare_server_bytes", data.spare_server_bytes ? Json(*data.spare_server_bytes) : Json()}};
}

Json build_finding_json(const FindingText& finding) {
  Json json = {{"topic", finding.topic},
               {"text", finding.text},
               {"setting", finding.setting ? Json(finding.setting->key) : Json()},
               {"effect_ms", finding.contrast ? finding.contrast->get_size_ms() : 0.0}};
  if (const auto& contrast = finding.contrast) {
    json["statistic"] = std::array{"p50", "p95", "p99", "mean"}.at(std::to_underlying(contrast->statistic));
    json["from_cell"] = contrast->baseline_cell;
    json["cell"] = contrast->cell;
    json["change_ms"] = to_json(contrast->change_ms);
  }
  return json;
}

Json build_explained_cell_json(const Results& results, std::uint32_t index, const ExplainedCell& cell) {
  const CellCauses& causes = cell.causes;
  Json json = to_json(get_cell_fields(results.get_cell(index), results.get_header().source));
  json["cell"] = index;
  json["modelled"] = has_modelled_part(results.get_cell(index));
  json["n"] = causes.n;
  json["without_trace"] = causes.untraced_count;
  json["wire_only"] = causes.wire_only;
  if (causes.n == 0) return json;
  for (const Slice slice : all_slices) json[get_key(slice)] = build_slice_json(causes[slice]);
  json["mean_ms"] = to_json(causes.mean_ms);
  json["delayed_share"] = causes.has_traces() ? to_json(causes.delayed) : Json();
  json["delayed_over_1s_share"] = causes.has_traces() ? to_json(causes.delayed_over_a_second) : Json();
  json["data"] = cell.data ? build_needed_data_json(*cell.data) : Json();
  json["added"] = cell.added ? build_added_time_json(*cell.added) : Json();
  json["serialization"] = cell.serialization ? build_serialization_json(*cell.serialization) : Json();
  json["amplification"] = cell.amplification ? build_amplification_json(*cell.amplification) : Json();
  return json;
}

}  // namespace

Json build_sample_json(const Results& results, const SampleExplanation& explanation) {
  const auto& [row, path, arrows] = explanation;
  const Sample& sample = row.sample;
  const Cell& cell = results.get_cell(sample.cell);
  Json legs = Json::array();
  for (const Leg& leg : path.legs) legs.push_back(build_leg_json(leg));
  Json packets = Json::array();
  for (const Arrow& arrow : arrows) packets.push_back(build_arrow_json(arrow));
  return {{"id", row.id},
          {"cell", sample.cell},
          {"batch", sample.batch},
          {"status", get_status_name(sample.status)},
          {"reason", sample.reason},
          {"superseded", sample.superseded},
          {"evidence", get_key(path.evidence)},
          {"total_ms", to_ms(sample.total)},
          {"causes", build_causes_json(path.causes)},
          {"path", std::move(legs)},
          {"packets", std::move(packets)},
          {"settings", to_json(get_cell_fields(cell, results.get_header().source))}};
}

Json build_explanation_json(const Results& results, const Explanation& explanation) {
  Json json = {{"findings", Json::array()}, {"worth_a_look", Json::array()}, {"cells", Json::array()}};
  for (const FindingText& finding : describe_findings(results.get_header(), explanation))
    json["findings"].push_back(build_finding_json(finding));
  for (const auto& [id, cell, reason] : select_example_samples(explanation)) {
    json["worth_a_look"].push_back({{"id", id}, {"cell", cell}, {"why", describe_example_reason(reason)}});
  }
  for (const std::uint32_t index : explanation.selected_cells) {
    json["cells"].push_back(build_explained_cell_json(results, index, explanation.cells[index]));
  }
  return json;
}

}  // namespace pqshake::report
