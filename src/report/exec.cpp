#include "report/exec.h"

#include <format>
#include <nlohmann/json.hpp>
#include <set>

#include "analysis/connection_json.h"
#include "model/settings.h"
#include "report/flight_strip.h"
#include "report/inspect.h"
#include "report/labels.h"
#include "report/numbers.h"
#include "report/summary.h"

namespace pqshake::report {
namespace {

struct ExecRemark {
  std::uint32_t cell;
  std::string_view code;
  std::size_t sample_count;
  std::string text;
  Json details;
};

/// The remark's code, and its sentence on what the records may be.
std::pair<std::string_view, std::string> interpret_exchanges(const capture::LaterExchanges& exchanges) {
  const std::string end = format_ms(to_ms(exchanges.negotiation_end));
  switch (exchanges.kind) {
    case capture::LaterExchanges::Kind::renegotiation:
      return {"renegotiation",
              std::format("They include a renegotiation: a second handshake, encrypted, that ends at {} ms.", end)};
    case capture::LaterExchanges::Kind::client_authentication:
      return {"post-handshake-authentication",
              std::format("The client's records up to {} ms have the sizes of a Certificate and a Finished message, so "
                          "this may be post-handshake client authentication.",
                          end)};
    case capture::LaterExchanges::Kind::tunneled_handshake:
      return {
          "tunneled-handshake",
          std::format("The records up to {} ms have the sizes of a second handshake inside a tunnel, as through an "
                      "HTTPS proxy, though they may be further requests. The group of such a handshake is not visible.",
                      end)};
  }
  std::unreachable();
}

ExecRemark make_exchange_remark(std::uint32_t cell, const analysis::LaterTls& later) {
  const capture::LaterExchanges& exchanges = *later.exchanges;
  const auto [code, interpretation] = interpret_exchanges(exchanges);
  const std::size_t bytes = exchanges.bytes[Side::client] + exchanges.bytes[Side::server];
  return {cell, code, later.exchange_sample_count,
          std::format("More TLS followed the timed handshake in {} of {}, and the times leave it out. In the first of "
                      "them, {} took at least {}, until {} ms. {}",
                      format_count(later.exchange_sample_count), format_count(later.sample_count, "successful sample"),
                      format_count(bytes, "more byte"), format_count(exchanges.round_trip_count, "more round trip"),
                      format_ms(to_ms(exchanges.end)), interpretation),
          Json{{"round_trips", exchanges.round_trip_count},
               {"client_bytes", exchanges.bytes[Side::client]},
               {"server_bytes", exchanges.bytes[Side::server]},
               {"negotiation_end_ms", to_ms(exchanges.negotiation_end)},
               {"end_ms", to_ms(exchanges.end)}}};
}

ExecRemark make_connection_remark(std::uint32_t cell, const analysis::LaterTls& later) {
  return {
      cell, "further-connections", later.connection_sample_count,
      std::format("The client opens several connections. In {} of {}, more handshakes began after the timed one: "
                  "{} in the first of them. The times leave them out; --connection chooses which is timed.",
                  format_count(later.connection_sample_count), format_count(later.sample_count, "successful sample"),
                  format_count(later.later_connection_count)),
      Json{{"later_connections", later.later_connection_count}}};
}

std::vector<ExecRemark> make_remarks(const std::map<std::uint32_t, analysis::LaterTls>& later_tls) {
  std::vector<ExecRemark> remarks;
  for (const auto& [cell, later] : later_tls) {
    if (later.exchanges) remarks.push_back(make_exchange_remark(cell, later));
    if (later.connection_sample_count > 0) remarks.push_back(make_connection_remark(cell, later));
  }
  return remarks;
}

Json convert_remark_to_json(const ExecRemark& remark) {
  Json json{{"cell", remark.cell}, {"code", remark.code}, {"samples", remark.sample_count}, {"text", remark.text}};
  json.update(remark.details);
  return json;
}

}  // namespace

Document build_later_tls_document(std::span<const Cell> cells,
                                  const std::map<std::uint32_t, analysis::LaterTls>& later_tls) {
  const CellLabels labels{cells, RunKind::exec};
  Document document;
  std::set<std::string_view> listed_codes;
  for (const ExecRemark& remark : make_remarks(later_tls)) {
    if (!listed_codes.insert(remark.code).second) continue;
    const std::string suffix =
        cells.size() > 1 ? std::format(" These figures are for {}.", labels.get_conditions_label(remark.cell)) : "";
    document.add_blank_line();
    document.add_paragraph(remark.text + suffix);
  }
  return document;
}

Document build_exec_document(const Results& results, const analysis::Summary& summary,
                             const analysis::ExecObservations& observations) {
  Document document;
  if (!observations.example_handshakes.empty()) {
    const auto& [cell, connection] = *observations.example_handshakes.begin();
    const std::string conditions = CellLabels{results.get_cells(), RunKind::exec}.get_conditions_label(cell);
    document.add_line(
        std::format("One handshake{}{}, as the client saw it:", conditions.empty() ? "" : " with ", conditions));
    document.append_document(build_connection_document(connection, ConnectionDetail::flights));
    document.add_line(draw_strip_legend());
    document.add_blank_line();
  }
  document.append_document(build_summary_document(results, summary));
  document.append_document(build_later_tls_document(results.get_cells(), observations.later_tls));
  return document;
}

Json build_exec_json(const Results& results, const analysis::Summary& summary,
                     const analysis::ExecObservations& observations) {
  Json json = build_summary_json(results, summary);
  json["connections"] = Json::array();
  for (const auto& [cell, connection] : observations.example_handshakes) {
    json["connections"].emplace_back(analysis::encode_connection(connection))["cell"] = cell;
  }
  json["remarks"] = Json::array();
  for (const ExecRemark& remark : make_remarks(observations.later_tls)) {
    json["remarks"].push_back(convert_remark_to_json(remark));
  }
  return json;
}

}  // namespace pqshake::report
