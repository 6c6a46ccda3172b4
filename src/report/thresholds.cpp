#include "report/thresholds.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>
#include <utility>

#include "analysis/survey_json.h"
#include "base/text.h"
#include "capture/names.h"
#include "report/json.h"
#include "report/mtu_ruler.h"
#include "report/render.h"
#include "report/terminal.h"

namespace pqshake::report {
namespace {

using analysis::CellThresholds;
using analysis::FlightFit;
using analysis::Threshold;
using capture::FlightKind;

std::vector<Cell> list_scanned_cells(std::span<const CellThresholds> results) {
  return results | std::views::transform(&CellThresholds::cell) | std::ranges::to<std::vector>();
}

SurveyLayout make_thresholds_layout(std::span<const CellThresholds> results) {
  return make_wire_layout(list_scanned_cells(results), "mtu");
}

bool is_quic_scan(const CellThresholds& scan) { return scan.cell.transport == Transport::quic; }

/// `segment`, `datagram` or `segment or datagram`, each with `suffix`.
std::string format_unit(std::span<const CellThresholds> results, std::string_view suffix) {
  if (std::ranges::none_of(results, is_quic_scan)) return std::format("segment{}", suffix);
  return std::ranges::all_of(results, is_quic_scan) ? std::format("datagram{}", suffix)
                                                    : std::format("segment{0} or datagram{0}", suffix);
}

const FlightFit* find_fit(const std::vector<FlightFit>& fits, FlightKind kind) {
  const auto found = std::ranges::find(fits, kind, &FlightFit::flight);
  return found == fits.end() ? nullptr : &*found;
}

std::optional<FlightThresholds> select_flight(const CellThresholds& scan, FlightKind kind, std::string label = {}) {
  const FlightFit* fit = find_fit(scan.flights, kind);
  if (fit == nullptr) return std::nullopt;
  FlightThresholds flight{std::move(label), &scan, *fit, scan.thresholds};
  std::erase_if(flight.thresholds, [&](const Threshold& threshold) { return threshold.flight != kind; });
  return flight;
}

/// Each cell's flight of this kind, followed by those of its other hellos.
std::vector<FlightThresholds> list_flights(FlightKind kind, std::span<const CellThresholds> results,
                                           const SurveyLayout& layout) {
  std::vector<FlightThresholds> flights;
  const auto add_flight = [&](const CellThresholds& scan, std::string label) {
    if (auto flight = select_flight(scan, kind, std::move(label))) flights.push_back(std::move(*flight));
  };
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::string& name = layout.labels[i].name;
    add_flight(results[i], name);
    // A page collapses indentation, so there the label repeats the name.
    const std::string prefix = layout.graphics == Graphics::charts ? name : " ";
    for (const CellThresholds& other : results[i].other_hellos)
      add_flight(other, std::format("{} {}", prefix, get_other_hello_label(other.cell)));
  }
  return flights;
}

/// Whether it fits one segment at any MTU.
bool is_small_flight(const FlightThresholds& flight) {
  const FlightFit& fit = flight.at_max_mtu;
  const bool is_hello = fit.flight == FlightKind::client_hello || fit.flight == FlightKind::second_hello;
  return fit.bytes < 500 && !is_hello && fit.segments <= 1 && flight.thresholds.empty();
}

std::string format_flight_bytes(const FlightFit& fit) {
  return fit.min_bytes == fit.bytes ? std::format("{} B", fit.bytes) : std::format("{}-{} B", fit.min_bytes, fit.bytes);
}

/// `1 from 1465, 2 from 759 (757), 3 below`
std::string format_thresholds(const FlightThresholds& flight) {
  std::vector<std::string> items;
  for (const Threshold& threshold : std::views::reverse(flight.thresholds)) {
    std::string& item = items.emplace_back(std::format("{} from {}", threshold.segments, threshold.mtu));
    if (const int mtu = threshold.shortest_signature_mtu.value_or(threshold.mtu); mtu != threshold.mtu)
      item += std::format(" ({})", mtu);
    if (threshold.extra_round_trips_below > threshold.extra_round_trips)
      item += std::format(" [below it +{} RTT]", threshold.extra_round_trips_below);
    if (threshold.extra_round_trips_below < threshold.extra_round_trips)
      item += std::format(" [from it +{} RTT]", threshold.extra_round_trips);
  }
  const FlightFit& fit = flight.at_max_mtu;
  items.push_back(flight.thresholds.empty() ? std::format("{} throughout", fit.segments)
                                            : std::format("{} below", flight.thresholds.front().segments_below));
  if (fit.extra_round_trips > 0 && !items.front().contains("[from it"))
    items.front() += std::format(" [even there +{} RTT]", fit.extra_round_trips);
  return join_items(items, ", ");
}

void add_flight_ruler(Document& document, const std::string& heading, std::span<const FlightThresholds> flights,
                      std::size_t label_width, const MtuRuler& ruler) {
  const auto format_prefix = [&](std::string_view label, std::string_view bytes) {
    return std::format(std::dynamic_format("  {:{}} {:>13}  "), label, label_width, bytes);
  };
  const std::string title = std::format(std::dynamic_format("{:{}}"), heading, format_prefix("", "").size());
  std::vector<RichText> lines{concatenate_text({{title, Tone::bold}, {ruler.draw_scale(), Tone::dim}})};
  for (const FlightThresholds& flight : flights) {
    lines.push_back(concatenate_text(
        {format_prefix(flight.label, format_flight_bytes(flight.at_max_mtu)), ruler.draw_bands(flight)}));
  }
  document.add_preformatted(std::move(lines));
  if (std::ranges::all_of(flights, [](const FlightThresholds& flight) { return flight.thresholds.empty(); })) return;
  document.add_blank_line();
  for (const FlightThresholds& flight : flights) {
    document.add_indented(std::format(std::dynamic_format("  {:{}}  "), flight.label, label_width),
                          format_thresholds(flight), Wrap::at_commas);
  }
}

void add_mtu_rulers(Document& document, std::span<const CellThresholds> results, const SurveyLayout& layout,
                    analysis::MtuRange range) {
  std::size_t label_width = 0;
  for (const FlightThresholds& flight : list_flights(FlightKind::client_hello, results, layout))
    label_width = std::max(label_width, get_display_width(flight.label));
  for (const FlightKind kind : capture::all_flight_kinds) {
    const std::vector<FlightThresholds> flights = list_flights(kind, results, layout);
    if (flights.empty()) continue;
    document.add_blank_line();
    if (std::ranges::all_of(flights, is_small_flight)) {
      document.add_line(concatenate_text({{std::format("{}:", get_title(kind)), Tone::bold},
                                          std::format(" 1 {} throughout", format_unit(results, ""))}));
    } else {
      add_flight_ruler(document, std::format("{}: {}", get_title(kind), format_unit(results, "s")), flights,
                       label_width, MtuRuler{range});
    }
  }
  document.add_blank_line();
  document.add_line(MtuRuler::draw_legend());
}

Table make_threshold_table(std::span<const CellThresholds> results, const SurveyLayout& layout) {
  Table table{{{"handshake"}, {"size", Table::Align::right}, {format_unit(results, "s") + ", from which MTU"}}};
  for (const FlightKind kind : capture::all_flight_kinds) {
    const std::vector<FlightThresholds> flights = list_flights(kind, results, layout);
    if (std::ranges::all_of(flights, is_small_flight)) continue;
    table.add_caption(get_title(kind));
    for (const FlightThresholds& flight : flights)
      table.add_row({flight.label, format_flight_bytes(flight.at_max_mtu), format_thresholds(flight)});
  }
  return table;
}

/// Adds the corners of the flight's step function, in ascending order of MTU.
void add_step_rows(Figure& figure, const FlightThresholds& flight, const SurveyLabel& label) {
  const FlightFit& fit = flight.at_max_mtu;
  const char* flight_name = fit.flight == FlightKind::server ? "Server's flight" : "ClientHello";
  const auto add_row = [&](std::int64_t mtu, std::int64_t segments, std::int64_t round_trips, Field threshold_kind) {
    figure.rows.push_back(
        {label.view, label.series, flight_name, mtu, segments, round_trips, std::move(threshold_kind),
         std::int64_t{is_quic_scan(*flight.scan) ? capture::default_initial_window : flight.scan->cell.tcp.initcwnd},
         is_quic_scan(*flight.scan) ? "datagrams" : "segments"});
  };
  const auto& steps = flight.thresholds;
  add_row(flight.scan->range.min, steps.empty() ? fit.segments : steps.front().segments_below,
          steps.empty() ? fit.extra_round_trips : steps.front().extra_round_trips_below, {});
  for (const Threshold& step : steps) {
    add_row(step.mtu, step.segments, step.extra_round_trips,
            step.extra_round_trips == step.extra_round_trips_below ? "segment" : "round trip");
  }
  add_row(flight.scan->range.max, fit.segments, fit.extra_round_trips, {});
}

Figure make_segments_figure(std::span<const CellThresholds> results, const SurveyLayout& layout) {
  const bool has_quic = std::ranges::any_of(results, is_quic_scan);
  Figure figure{
      .chart = "segments",
      .title = has_quic ? "Packets against MTU" : "TCP segments against MTU",
      .caption = std::format(
          "Each mark is a threshold, found with real handshakes one byte of MTU apart. A flight in the shaded area "
          "exceeds the initial window and waits a round trip for an ACK. A red ring marks an MTU at which it gains or "
          "loses one.{}",
          has_quic ? " QUIC's datagrams fill the MTU here, and its server also waits at the amplification limit." : ""),
      .options = {{"view", layout.labels.front().view}, {"conditions", layout.shared_settings}},
      .columns = {"view", "series", "flight", "mtu", "segments", "extra_round_trips", "threshold", "initcwnd", "unit"}};
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (const FlightKind kind : {FlightKind::client_hello, FlightKind::server}) {
      if (const auto flight = select_flight(results[i], kind)) add_step_rows(figure, *flight, layout.labels[i]);
    }
  }
  return figure;
}

void add_failing_ranges(Document& document, std::span<const CellThresholds> results, const SurveyLayout& layout) {
  const auto add_ranges = [&](const CellThresholds& scan, const std::string& label) {
    for (const auto [min, max] : scan.failing_ranges)
      document.add_line({std::format("{}: the handshake fails at MTU {} to {}.", label, min, max), Tone::bad});
  };
  for (std::size_t i = 0; i < results.size(); ++i) {
    add_ranges(results[i], layout.labels[i].name);
    for (const CellThresholds& other : results[i].other_hellos)
      add_ranges(other, std::format("{} {}", layout.labels[i].name, get_other_hello_label(other.cell)));
  }
}

TableCell make_path_cell(const analysis::PathFit& path, const FlightFit* fit, bool is_quic) {
  if (fit == nullptr) return {"fails", Tone::bad};
  const bool is_bad = !path.completes || fit->hello_segments > 1 || fit->extra_round_trips > 0;
  return {std::format("{}{}{} {} {:>4} B", path.completes ? "" : "fails, ", fit->extra_round_trips > 0 ? "*" : "",
                      fit->segments, is_quic ? "dgram" : "seg", fit->headroom),
          is_bad                     ? Tone::bad
          : fit->hello_segments == 1 ? Tone::good
                                     : Tone::plain};
}

Table make_common_path_table(std::span<const CellThresholds> results, std::string title) {
  const auto count_paths = [](const CellThresholds& scan) { return scan.common_paths.size(); };
  std::vector<Table::Column> columns{{std::move(title)}};
  for (const analysis::PathFit& path : std::ranges::max_element(results, {}, count_paths)->common_paths)
    columns.push_back({std::format("{} {}", path.name, path.mtu), Table::Align::right});
  return Table{std::move(columns)};
}

void add_common_paths(Document& document, std::span<const CellThresholds> results, const SurveyLayout& layout) {
  Table table = make_common_path_table(
      results, std::ranges::any_of(results, is_quic_scan) ? "Packets, and bytes free" : "Segments, and bytes free");
  bool has_extra_round_trip = false;
  for (const FlightKind kind : capture::all_flight_kinds) {
    const std::vector<FlightThresholds> flights = list_flights(kind, results, layout);
    if (std::ranges::all_of(flights, is_small_flight)) continue;
    table.add_caption(get_title(kind));
    for (const FlightThresholds& flight : flights) {
      std::vector<TableCell> cells{"  " + flight.label};
      for (const analysis::PathFit& path : flight.scan->common_paths) {
        const FlightFit* fit = find_fit(path.flights, kind);
        has_extra_round_trip |= fit != nullptr && fit->extra_round_trips > 0;
        cells.push_back(make_path_cell(path, fit, is_quic_scan(*flight.scan)));
      }
      table.add_row(std::move(cells));
    }
  }
  document.add_blank_line();
  document.add_table(std::move(table));
  if (has_extra_round_trip) document.add_line("* waits a round trip for an ACK");
}

TableCell make_budget_cell(const analysis::PathFit& path, Side side) {
  if (!path.completes || !path.budget) return {"fails", Tone::bad};
  const std::optional<int> spare_bytes = path.budget->spare_bytes[side];
  return {std::format("{} RTT {:>7}", path.budget->round_trips,
                      spare_bytes ? std::format("{} B", *spare_bytes) : "unknown")};
}

void add_round_trip_budgets(Document& document, std::span<const CellThresholds> results, const SurveyLayout& layout) {
  const auto has_budget = [](const CellThresholds& scan) {
    return std::ranges::any_of(scan.common_paths,
                               [](const analysis::PathFit& path) { return path.budget.has_value(); });
  };
  if (std::ranges::none_of(results, has_budget)) return;
  Table table = make_common_path_table(results, "Round trips, and bytes spare");
  for (const Side side : {Side::server, Side::client}) {
    table.add_caption(std::format("The {} can send more", get_name(side)));
    for (std::size_t i = 0; i < results.size(); ++i) {
      std::vector<TableCell> cells{"  " + layout.labels[i].name};
      for (const analysis::PathFit& path : results[i].common_paths) cells.push_back(make_budget_cell(path, side));
      table.add_row(std::move(cells));
    }
  }
  document.add_blank_line();
  document.add_table(std::move(table));
  document.add_line({std::format("More than the spare bytes costs another round trip.{}",
                                 std::ranges::all_of(results, is_quic_scan) ? "" : " TCP's own is counted."),
                     Tone::dim});
}

std::string describe_violation(const analysis::RequirementViolation& violation,
                               const analysis::Requirements& requirements) {
  using enum analysis::RequirementViolation::Kind;
  const analysis::PathFit& path = violation.scan->own_path;
  switch (violation.kind) {
    case handshake_fails:
      return std::format("the handshake fails at MTU {}", path.mtu);
    case hello_segments:
      return std::format("the ClientHello needs {} {} at MTU {}, more than {}", get_max_hello_segments(path),
                         format_unit({violation.scan, 1}, "s"), path.mtu, *requirements.max_hello_segments);
    case round_trips:
      return std::format("the handshake needs {} round trips at MTU {}, more than {}{}", path.budget->round_trips,
                         path.mtu, *requirements.max_round_trips,
                         violation.scan->cell.transport == Transport::tcp ? " (TCP's own is counted)" : "");
    case spare_bytes:
      if (const std::optional<int> bytes = path.budget->spare_bytes[violation.side]) {
        return std::format("the {} has {} spare bytes before another round trip at MTU {}, fewer than {}",
                           get_name(violation.side), *bytes, path.mtu, *requirements.min_spare_bytes);
      }
      return std::format("the {}'s spare bytes at MTU {} are unknown: drops or CPU time decide when it sends",
                         get_name(violation.side), path.mtu);
  }
  std::unreachable();
}

}  // namespace

Document build_thresholds_document(std::span<const CellThresholds> results, const SurveyLayout& layout) {
  analysis::MtuRange range = results.front().range;
  std::size_t handshake_count = 0;
  for (const CellThresholds& result : results) {
    range = {std::min(range.min, result.range.min), std::max(range.max, result.range.max)};
    handshake_count += result.handshake_count;
  }
  const bool has_chart = layout.graphics == Graphics::charts;
  Document details;
  details.add_line(std::format("MTU {} to {}, each change confirmed on both sides, by {} real handshakes{}{}",
                               range.min, range.max, handshake_count, layout.shared_settings.empty() ? "" : ": ",
                               layout.shared_settings));
  add_modelled_algorithms_note(details, list_scanned_cells(results));
  has_chart ? details.add_table(make_threshold_table(results, layout))
            : add_mtu_rulers(details, results, layout, range);
  details.add_line({"An MTU in ( ) is enough for the shortest signature.", Tone::dim});
  if (std::ranges::any_of(results, is_quic_scan))
    details.add_line({"QUIC's datagrams fill the MTU above, and have datagram_size in the tables below.", Tone::dim});
  add_failing_ranges(details, results, layout);
  add_common_paths(details, results, layout);
  add_round_trip_budgets(details, results, layout);
  if (!results.front().other_hellos.empty()) {
    details.add_blank_line();
    add_other_hellos_note(details);
  }
  if (!has_chart) return details;
  Document document;
  document.add_figure(make_segments_figure(results, layout));
  document.add_details("Table: thresholds", std::move(details));
  return document;
}

void print_thresholds(std::span<const CellThresholds> results, bool as_json) {
  if (as_json) return print_json(analysis::encode_thresholds(results));
  print_document(build_thresholds_document(results, make_thresholds_layout(results)));
}

std::string format_requirement_violations(std::span<const CellThresholds> results,
                                          std::span<const analysis::RequirementViolation> violations,
                                          const analysis::Requirements& requirements) {
  const SurveyLayout layout = make_thresholds_layout(results);
  std::string text;
  for (const analysis::RequirementViolation& violation : violations) {
    const std::string& name = layout.labels[violation.result_index].name;
    text +=
        violation.is_warning ? std::format("warning: {} {}", name, get_other_hello_label(violation.scan->cell)) : name;
    text += std::format(": {}\n", describe_violation(violation, requirements));
  }
  return text;
}

}  // namespace pqshake::report
