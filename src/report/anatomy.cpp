#include "report/anatomy.h"

#include <algorithm>
#include <array>
#include <format>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "analysis/survey_json.h"
#include "capture/names.h"
#include "report/flight_strip.h"
#include "report/inspect.h"
#include "report/json.h"
#include "report/layer_table.h"
#include "report/render.h"
#include "report/terminal.h"

namespace pqshake::report {
namespace {

using analysis::HandshakeAnatomy;
using capture::Flight;
using capture::FlightKind;

void add_layer_tables(Document& document, std::span<const HandshakeAnatomy> anatomies, const SurveyLayout& layout) {
  constexpr std::size_t max_column_count = 7;
  for (std::size_t first = 0; first < anatomies.size(); first += max_column_count) {
    std::vector<LayerColumn> columns;
    for (std::size_t i = first; i < std::min(anatomies.size(), first + max_column_count); ++i) {
      columns.push_back({layout.labels[i].name, &anatomies[i].connection});
    }
    document.add_table(make_layer_table(columns));
  }
}

std::vector<FlightStrip> list_strips(FlightKind kind, std::span<const HandshakeAnatomy> anatomies,
                                     const SurveyLayout& layout) {
  std::vector<FlightStrip> strips;
  const auto add_strip = [&](std::string label, const HandshakeAnatomy& anatomy) {
    if (const Flight* flight = anatomy.connection.find_flight(kind))
      strips.push_back({std::move(label), flight, anatomy.connection.initial_window});
  };
  for (std::size_t i = 0; i < anatomies.size(); ++i) {
    add_strip(layout.labels[i].name, anatomies[i]);
    if (kind != FlightKind::client_hello && kind != FlightKind::second_hello) continue;
    for (const HandshakeAnatomy& other : anatomies[i].other_hellos)
      add_strip(std::format("  {}", get_other_hello_label(other.cell)), other);
  }
  return strips;
}

void add_flight_strips(Document& document, std::span<const HandshakeAnatomy> anatomies, const SurveyLayout& layout) {
  std::size_t label_width = 0;
  // Every handshake has a ClientHello, so these strips have every label.
  for (const FlightStrip& strip : list_strips(FlightKind::client_hello, anatomies, layout))
    label_width = std::max(label_width, get_display_width(strip.label));
  for (const FlightKind kind : capture::all_flight_kinds) {
    const std::vector<FlightStrip> strips = list_strips(kind, anatomies, layout);
    if (strips.empty()) continue;
    const auto get_capacity = [](const FlightStrip& strip) { return strip.flight->capacity; };
    const auto [min, max] = std::ranges::minmax(strips | std::views::transform(get_capacity));
    document.add_blank_line();
    const auto quic_count =
        std::ranges::count_if(strips, [](const FlightStrip& strip) { return strip.flight->quic.has_value(); });
    const char* units = quic_count == 0                    ? "segments"
                        : quic_count == std::ssize(strips) ? "datagrams"
                                                           : "segments or datagrams";
    document.add_heading(std::format("{}, in {} of up to {}{} bytes", get_title(kind), units, min,
                                     min == max ? "" : std::format(" to {}", max)));
    document.add_preformatted(draw_flight_strips(strips, label_width));
  }
  document.add_blank_line();
  document.add_line(draw_strip_legend());
}

void add_budget_table(Document& document, std::span<const HandshakeAnatomy> anatomies, const SurveyLayout& layout) {
  constexpr auto right = Table::Align::right;
  Table table{
      {{"Bytes spare before another round trip"}, {"round trips", right}, {"server", right}, {"client", right}}};
  bool has_row = false;
  for (std::size_t i = 0; i < anatomies.size(); ++i) {
    const std::optional<analysis::RoundTripBudget>& budget = anatomies[i].budget;
    if (!budget) continue;
    const auto format_spare = [&](Side side) {
      return budget->spare_bytes[side] ? std::to_string(*budget->spare_bytes[side]) : "unknown";
    };
    table.add_row({"  " + layout.labels[i].name, quantity::Count{budget->round_trips}, format_spare(Side::server),
                   format_spare(Side::client)});
    has_row = true;
  }
  if (!has_row) return;
  document.add_blank_line();
  document.add_table(std::move(table));
}

void add_anatomy_findings(Document& document, const HandshakeAnatomy& anatomy, const std::string& label) {
  if (anatomy.status == Status::ok && anatomy.connection.findings.empty()) return;
  RichText heading{label};
  if (anatomy.status != Status::ok) heading.append_text(" did not complete: " + anatomy.reason, Tone::bad);
  document.add_blank_line();
  document.add_heading(std::move(heading));
  add_connection_findings(document, anatomy.connection.findings);
}

}  // namespace

Document build_anatomy_document(std::span<const HandshakeAnatomy> anatomies) {
  const auto cells = anatomies | std::views::transform(&HandshakeAnatomy::cell) | std::ranges::to<std::vector>();
  const SurveyLayout layout = make_wire_layout(cells);
  Document document;
  document.add_line(std::format("One real handshake each, read off the wire{}{}",
                                layout.shared_settings.empty() ? "" : ": ", layout.shared_settings));
  add_modelled_algorithms_note(document, cells);
  add_layer_tables(document, anatomies, layout);
  add_flight_strips(document, anatomies, layout);
  if (!anatomies.front().other_hellos.empty()) add_other_hellos_note(document);
  add_budget_table(document, anatomies, layout);
  for (std::size_t i = 0; i < anatomies.size(); ++i)
    add_anatomy_findings(document, anatomies[i], layout.labels[i].name);
  return document;
}

Document build_layer_bytes_document(std::span<const std::vector<analysis::FlightBytes>> handshakes,
                                    const SurveyLayout& layout, bool is_decrypted) {
  using analysis::LayerBytes;
  struct Layer {
    std::int64_t LayerBytes::* member;
    const char* name;  // As `LAYERS` in html/charts_wire.js has it.
    const char* quic_name = name;
    const char* shared_name = name;
  };
  static constexpr std::array layers{
      Layer{&LayerBytes::key_shares, "key shares"}, Layer{&LayerBytes::certificates, "certificates and signatures"},
      Layer{&LayerBytes::other_handshake, "rest of the handshake"},
      Layer{&LayerBytes::records, "TLS records", "QUIC framing and padding", "records or QUIC framing"},
      Layer{&LayerBytes::headers, "TCP and IP headers", "UDP and IP headers", "IP and TCP or UDP headers"}};
  const auto is_quic = [](const std::vector<analysis::FlightBytes>& flights) {
    return !flights.empty() && flights.front().transport == Transport::quic;
  };
  const bool has_quic = std::ranges::any_of(handshakes, is_quic);
  const char* units = has_quic ? "segments or datagrams" : "segments";
  Figure figure{.chart = "bytes",
                .title = "What each side sends, by layer",
                .caption = std::format(
                    "One real handshake each, read off the wire, up to the client's Finished. Each bar ends with its "
                    "bytes and {}. SYNs and bare ACKs are left out.",
                    has_quic ? units : "TCP segments"),
                .options = {{"conditions", layout.shared_settings}},
                .columns = {"label", "direction", "segments", "layer", "bytes", "unit"}};
  if (!is_decrypted) figure.caption += " What the programs encrypted, certificates too, counts as TLS records.";
  std::vector<Table::Column> columns{{"bytes"}, {"from"}, {units, Table::Align::right}};
  for (const Layer& layer : layers) columns.push_back({has_quic ? layer.shared_name : layer.name, Table::Align::right});
  Table table{std::move(columns)};
  for (std::size_t i = 0; i < handshakes.size(); ++i) {
    const std::string& label = layout.labels[i].name;
    for (const Side side : {Side::client, Side::server}) {
      const LayerBytes sent = analysis::sum_layer_bytes(handshakes[i], side);
      std::vector<TableCell> row{label, get_name(side), quantity::Count{sent.segment_count}};
      for (const Layer& layer : layers) {
        figure.rows.push_back({label, get_direction_title(get_direction_from(side)), sent.segment_count,
                               is_quic(handshakes[i]) ? layer.quic_name : layer.name, sent.*layer.member,
                               is_quic(handshakes[i]) ? "datagrams" : "segments"});
        row.emplace_back(quantity::Count{sent.*layer.member});
      }
      table.add_row(std::move(row));
    }
  }
  Document document;
  document.add_figure(std::move(figure));
  document.add_details("Table: bytes by layer", std::move(table));
  return document;
}

void print_anatomies(std::span<const HandshakeAnatomy> anatomies, bool as_json) {
  as_json ? print_json(analysis::encode_anatomies(anatomies)) : print_document(build_anatomy_document(anatomies));
}

}  // namespace pqshake::report
