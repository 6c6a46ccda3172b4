#include "analysis/survey_json.h"

#include <algorithm>
#include <format>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>
#include <type_traits>

#include "analysis/connection_json.h"
#include "analysis/ladder.h"
#include "base/error.h"
#include "base/text.h"
#include "capture/names.h"
#include "model/handshake_values.h"
#include "model/outcome.h"
#include "model/survey.h"
#include "model/synthetic_algorithms.h"
#include "model/values.h"
#include "model/wire_settings.h"

namespace pqshake::analysis {
namespace {

Json encode_list(const auto& items, const auto& encode_item) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(encode_item(item));
  return list;
}

template <class Decode>
auto decode_list(const Json& list, const Decode& decode_item) {
  std::vector<std::invoke_result_t<const Decode&, const Json&>> items;
  items.reserve(list.size());
  for (const Json& item : list) items.push_back(decode_item(item));
  return items;
}

template <class T>
Json encode_optional(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T>
std::optional<T> decode_optional(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional{value.get<T>()};
}

/// Returns the one of `values` that `get_name` maps to `name`.
auto decode_enum(const Json& name, const auto& values, const auto& get_name) {
  const auto text = name.get<std::string>();
  const auto found = std::ranges::find(values, std::string_view{text}, get_name);
  if (found == values.end()) throw InputError{std::format("unknown name {}", quote_text(text))};
  return *found;
}

capture::FlightKind decode_flight_kind(const Json& name) {
  return decode_enum(name, capture::all_flight_kinds, [](capture::FlightKind kind) { return get_name(kind); });
}

std::string format_group_setting(const Cell& cell) { return find_setting("group")->print(cell); }

Json encode_wire_settings(const Cell& cell) {
  Json object = Json::object();
  for (const Setting& setting : get_all_settings()) {
    if (setting.is_shorthand() || !is_wire_setting(setting.key)) continue;
    object[std::string{setting.key}] = to_json(setting.field ? setting.field(cell) : setting.print(cell));
    if (const auto label = cell.labels.find(setting.key); label != cell.labels.end())
      object[label->first + "_label"] = label->second;
  }
  return object;
}

Json encode_round_trips(const std::optional<RoundTripBudget>& budget) {
  return budget ? Json(budget->round_trips) : Json();
}

Json encode_spare_bytes(const std::optional<RoundTripBudget>& budget) {
  const auto spare_bytes = budget.value_or(RoundTripBudget{}).spare_bytes;
  return {{"client", encode_optional(spare_bytes[Side::client])},
          {"server", encode_optional(spare_bytes[Side::server])}};
}

// Anatomy.

Json encode_anatomy(const HandshakeAnatomy& anatomy) {
  Json object{{"settings", encode_wire_settings(anatomy.cell)},
              {"failure", anatomy.status == Status::ok ? Json() : Json(anatomy.reason)},
              {"modelled", has_modelled_algorithm(anatomy.cell.handshake)},
              {"round_trips", encode_round_trips(anatomy.budget)},
              {"spare_bytes", encode_spare_bytes(anatomy.budget)}};
  object.update(encode_connection(anatomy.connection));
  object.erase("start_ms");
  object["other_hellos"] = encode_list(anatomy.other_hellos, encode_anatomy);
  return object;
}

MessageBytes decode_message_bytes(const Json& object) {
  MessageBytes message{.name = object.at("name").get<std::string>(), .bytes = object.at("bytes").get<int>()};
  for (const Json& material : object.at("material")) {
    if (material.at("kind") == "key_share") message.key_share_bytes += material.at("bytes").get<int>();
  }
  return message;
}

FlightBytes decode_flight_bytes(const Json& object) {
  const Json& ledger = object.at("ledger");
  const bool is_quic = ledger.contains("udp_headers");
  return {.kind = decode_flight_kind(object.at("name")),
          .from = decode_enum(object.at("from"), std::array{Side::client, Side::server},
                              [](Side side) { return get_name(side); }),
          .segment_count = object.at("segments").get<int>(),
          .payload_bytes = object.at("payload_bytes").get<int>(),
          .header_bytes = std::int64_t{ledger.at(is_quic ? "udp_headers" : "tcp_headers").get<int>()} +
                          ledger.at("ip_headers").get<int>(),
          .messages = decode_list(object.at("messages"), decode_message_bytes),
          .transport = is_quic ? Transport::quic : Transport::tcp};
}

std::vector<FlightBytes> decode_anatomy(const Json& survey, std::size_t index, const Cell& /*cell*/) {
  return decode_list(survey.at("connections").at(index).at("flights"), decode_flight_bytes);
}

// Thresholds.

Json encode_flight_fit(const FlightFit& fit) {
  return {{"flight", get_name(fit.flight)}, {"bytes", fit.bytes},       {"least_bytes", fit.min_bytes},
          {"segments", fit.segments},       {"headroom", fit.headroom}, {"extra_round_trips", fit.extra_round_trips}};
}

FlightFit decode_flight_fit(const Json& object) {
  return {.flight = decode_flight_kind(object.at("flight")),
          .bytes = object.at("bytes").get<int>(),
          .min_bytes = object.at("least_bytes").get<int>(),
          .segments = object.at("segments").get<int>(),
          .extra_round_trips = object.at("extra_round_trips").get<int>(),
          .headroom = object.at("headroom").get<int>()};
}

/// Results of format 1 have no budget.
std::optional<RoundTripBudget> decode_budget(const Json& object) {
  if (!object.contains("round_trips") || object.at("round_trips").is_null()) return std::nullopt;
  const Json& spare_bytes = object.at("spare_bytes");
  return RoundTripBudget{
      object.at("round_trips").get<int>(),
      {{decode_optional<int>(spare_bytes.at("client")), decode_optional<int>(spare_bytes.at("server"))}}};
}

Json encode_path_fit(const PathFit& path) {
  return {{"name", path.name},
          {"mtu", path.mtu},
          {"ip", static_cast<int>(path.ip)},
          {"completes", path.completes},
          {"round_trips", encode_round_trips(path.budget)},
          {"spare_bytes", encode_spare_bytes(path.budget)},
          {"flights", encode_list(path.flights, encode_flight_fit)}};
}

PathFit decode_path_fit(const Json& object) {
  return {.name = object.at("name").get<std::string>(),
          .mtu = object.at("mtu").get<int>(),
          .ip = object.at("ip") == 6 ? IpVersion::v6 : IpVersion::v4,
          .completes = object.at("completes").get<bool>(),
          .flights = decode_list(object.at("flights"), decode_flight_fit),
          .budget = decode_budget(object)};
}

Json encode_mtu_range(MtuRange range) { return {{"from", range.min}, {"to", range.max}}; }

MtuRange decode_mtu_range(const Json& object) { return {object.at("from").get<int>(), object.at("to").get<int>()}; }

Json encode_threshold_list(const CellThresholds& result) {
  return encode_list(result.thresholds, [&](const Threshold& threshold) -> Json {
    return {{"group", format_group_setting(result.cell)},
            {"flight", get_name(threshold.flight)},
            {"mtu", threshold.mtu},
            {"datagram_bytes", result.cell.transport == Transport::quic
                                   ? Json(compute_datagram_bytes(threshold.mtu, result.cell.tcp.ip))
                                   : Json()},
            {"mtu_sometimes", encode_optional(threshold.shortest_signature_mtu)},
            {"segments", threshold.segments},
            {"segments_below", threshold.segments_below},
            {"extra_round_trips", threshold.extra_round_trips},
            {"extra_round_trips_below", threshold.extra_round_trips_below}};
  });
}

Threshold decode_threshold(const Json& object) {
  return {.flight = decode_flight_kind(object.at("flight")),
          .mtu = object.at("mtu").get<int>(),
          .shortest_signature_mtu = decode_optional<int>(object.at("mtu_sometimes")),
          .segments = object.at("segments").get<int>(),
          .segments_below = object.at("segments_below").get<int>(),
          .extra_round_trips = object.at("extra_round_trips").get<int>(),
          .extra_round_trips_below = object.at("extra_round_trips_below").get<int>()};
}

Json encode_scanned_cell(const CellThresholds& result) {
  return {{"settings", encode_wire_settings(result.cell)},
          {"modelled", has_modelled_algorithm(result.cell.handshake)},
          {"range", encode_mtu_range(result.range)},
          {"handshakes", result.handshake_count},
          {"client_hello_segments", get_max_hello_segments(result.own_path)},
          {"round_trips", encode_round_trips(result.own_path.budget)},
          {"spare_bytes", encode_spare_bytes(result.own_path.budget)},
          {"flights", encode_list(result.flights, encode_flight_fit)},
          {"failing", encode_list(result.failing_ranges, encode_mtu_range)},
          {"paths", encode_list(result.common_paths, encode_path_fit)},
          {"other_hellos", encode_list(result.other_hellos, [](const CellThresholds& other) {
             Json object = encode_scanned_cell(other);
             object["thresholds"] = encode_threshold_list(other);
             return object;
           })}};
}

/// Leaves `thresholds` and `other_hellos` empty.
CellThresholds decode_scanned_cell(const Json& object, const Cell& cell) {
  return {.cell = cell,
          .range = decode_mtu_range(object.at("range")),
          .flights = decode_list(object.at("flights"), decode_flight_fit),
          .failing_ranges = decode_list(object.at("failing"), decode_mtu_range),
          .common_paths = decode_list(object.at("paths"), decode_path_fit),
          .handshake_count = object.at("handshakes").get<std::size_t>()};
}

CellThresholds decode_cell_thresholds(const Json& survey, std::size_t index, const Cell& cell) {
  const Json& object = survey.at("cells").at(index);
  CellThresholds result = decode_scanned_cell(object, cell);
  for (const Json& threshold : survey.at("thresholds")) {
    if (threshold.at("cell") == index) result.thresholds.push_back(decode_threshold(threshold));
  }
  result.other_hellos = decode_list(object.at("other_hellos"), [&](const Json& other_object) {
    CellThresholds other = decode_scanned_cell(other_object, cell);
    other.cell.handshake.hello = parse_hello(other_object.at("settings").at("hello").get<std::string>());
    other.thresholds = decode_list(other_object.at("thresholds"), decode_threshold);
    return other;
  });
  return result;
}

// Drop maps.

Json encode_drop(const Drop& drop, const Cell& cell, std::size_t map_index) {
  return {{"map", map_index},
          {"group", format_group_setting(cell)},
          {"direction", analysis::get_key(drop.packet.direction)},
          {"index", drop.packet.index},
          {"carries", drop.carries},
          {"label", drop.abbreviated},
          {"ip_bytes", drop.ip_bytes},
          {"status", get_status_name(drop.status)},
          {"penalty_ms", drop.penalty_ms},
          {"server_penalty_ms", encode_optional(drop.server_penalty_ms)},
          {"recovery", drop.recovery.empty() ? "none" : analysis::get_key(drop.recovery.front())},
          {"recovery_steps", encode_list(drop.recovery, [](Cause cause) { return analysis::get_key(cause); })}};
}

Drop decode_drop(const Json& object) {
  const auto decode_cause = [](const Json& name) {
    return decode_enum(name, all_causes, [](Cause cause) { return analysis::get_key(cause); });
  };
  return {.packet = {decode_enum(object.at("direction"), std::array{Direction::up, Direction::down},
                                 [](Direction direction) { return analysis::get_key(direction); }),
                     object.at("index").get<std::uint32_t>()},
          .carries = object.at("carries").get<std::string>(),
          .abbreviated = object.at("label").get<std::string>(),
          .ip_bytes = object.at("ip_bytes").get<std::uint32_t>(),
          .status = decode_enum(object.at("status"), std::array{Status::ok, Status::timeout, Status::failed},
                                get_status_name),
          .penalty_ms = object.at("penalty_ms").get<double>(),
          .server_penalty_ms = decode_optional<double>(object.at("server_penalty_ms")),
          .recovery = decode_list(object.at("recovery_steps"), decode_cause)};
}

Json encode_loss_prediction(const LossPrediction& prediction) {
  return {{"loss_up_pct", to_percent(prediction.loss[Direction::up])},
          {"loss_down_pct", to_percent(prediction.loss[Direction::down])},
          {"delayed_share", prediction.delayed_share},
          {"delayed_over_1s_share", prediction.over_a_second_share},
          {"mean_ms", prediction.mean_ms},
          {"two_losses_share", prediction.two_losses_share}};
}

DropMap decode_drop_map(const Json& survey, std::size_t index, const Cell& cell) {
  DropMap map{.cell = cell, .lossless_ms = survey.at("maps").at(index).at("lossless_ms").get<double>()};
  for (const Json& drop : survey.at("drops")) {
    if (drop.at("map") == index) map.drops.push_back(decode_drop(drop));
  }
  return map;
}

template <class Result>
DecodedSurvey<Result> decode_survey(const SurveyTexts& texts, Survey kind, std::span<const Cell> cells,
                                    Result (*decode_result)(const Json&, std::size_t, const Cell&)) {
  const auto text = texts.find(std::string{pqshake::get_key(kind)});
  if (text == texts.end()) return {};
  try {
    const Json survey = Json::parse(text->second);
    DecodedSurvey<Result> decoded{.cell_indices = survey.at("of_cells").get<std::vector<std::uint32_t>>()};
    for (const std::uint32_t cell_index : decoded.cell_indices) {
      if (cell_index >= cells.size()) {
        throw InputError{std::format("of_cells has {}, but the file has {} cells", cell_index, cells.size())};
      }
      decoded.results.push_back(decode_result(survey, decoded.results.size(), cells[cell_index]));
    }
    return decoded;
  } catch (const std::exception& error) {
    throw InputError{std::format("the results file's {} survey is damaged ({}): copy the file again, or repeat the run",
                                 pqshake::get_key(kind), escape_control_characters(error.what()))};
  }
}

}  // namespace

Json encode_anatomies(std::span<const HandshakeAnatomy> anatomies) {
  return {{"connections", encode_list(anatomies, encode_anatomy)}};
}

Json encode_thresholds(std::span<const CellThresholds> results) {
  Json thresholds = Json::array();
  for (std::size_t index = 0; index < results.size(); ++index) {
    for (Json& threshold : encode_threshold_list(results[index])) {
      threshold["cell"] = index;
      thresholds.push_back(std::move(threshold));
    }
  }
  return {{"thresholds", thresholds}, {"cells", encode_list(results, encode_scanned_cell)}};
}

Json encode_drop_maps(std::span<const DropMap> maps) {
  Json json = {{"drops", Json::array()}, {"maps", Json::array()}};
  for (std::size_t index = 0; index < maps.size(); ++index) {
    const DropMap& map = maps[index];
    for (const Drop& drop : map.drops) json["drops"].push_back(encode_drop(drop, map.cell, index));
    Json entry = encode_settings(map.cell);
    entry["lossless_ms"] = map.lossless_ms;
    entry["predictions"] = encode_list(map.predictions, encode_loss_prediction);
    json["maps"].push_back(std::move(entry));
  }
  return json;
}

std::string encode_survey(Json result, std::span<const std::uint32_t> cell_indices) {
  result["of_cells"] = encode_list(cell_indices, std::identity{});
  return format_json_line(result);
}

std::string encode_observed_anatomy_survey(
    const std::map<std::uint32_t, const capture::CapturedHandshake*>& connections, std::span<const Cell> cells) {
  Json encoded = Json::array();
  std::vector<std::uint32_t> cell_indices;
  std::set<std::string> identities;
  for (const auto& [cell_index, connection] : connections) {
    if (!identities.insert(compute_identity(make_wire_cell(cells[cell_index]))).second) continue;
    encoded.push_back(encode_connection(*connection));
    cell_indices.push_back(cell_index);
  }
  return encode_survey({{"connections", std::move(encoded)}}, cell_indices);
}

DecodedSurvey<std::vector<FlightBytes>> decode_anatomy_survey(const SurveyTexts& texts, std::span<const Cell> cells) {
  return decode_survey(texts, Survey::anatomy, cells, decode_anatomy);
}

DecodedSurvey<CellThresholds> decode_thresholds_survey(const SurveyTexts& texts, std::span<const Cell> cells) {
  return decode_survey(texts, Survey::thresholds, cells, decode_cell_thresholds);
}

DecodedSurvey<DropMap> decode_drops_survey(const SurveyTexts& texts, std::span<const Cell> cells) {
  return decode_survey(texts, Survey::drops, cells, decode_drop_map);
}

}  // namespace pqshake::analysis
