#include "report/inspect.h"

#include <algorithm>
#include <array>
#include <format>
#include <print>
#include <ranges>
#include <utility>

#include "analysis/connection_json.h"
#include "base/text.h"
#include "capture/names.h"
#include "protocol/address_text.h"
#include "report/capture_summary.h"
#include "report/flight_strip.h"
#include "report/layer_table.h"

namespace pqshake::report {
namespace {

using namespace capture;

constexpr const char* connection_list_opening = R"({"connections": [)";

std::string format_group_with_id(GroupId group) {
  return std::format("{} ({})", get_group_name(group), std::to_underlying(group));
}

/// An empty list is omitted.
void add_labelled_list(Document& document, std::string_view label, const std::vector<std::string>& items) {
  if (!items.empty()) document.add_indented(std::format("  {:9}", label), join_items(items, ", "), Wrap::at_commas);
}

RichText make_connection_heading(const CapturedHandshake& connection) {
  constexpr std::size_t max_name_bytes = 255;
  const Message& hello = connection.get_client_hello();
  const std::string name = hello.facts.server_name.value_or(hello.whole ? "(no server name)" : "(server name unknown)");
  RichText heading{std::format("{} → {}", format_address(connection.client), format_address(connection.server)),
                   Tone::bold};
  heading.append_text(std::format("  {}  ", name.substr(0, max_name_bytes)));
  heading.append_text(std::format("from packet {}", connection.first_frame), Tone::dim);
  return heading;
}

std::vector<std::string> list_result_phrases(const CapturedHandshake& connection) {
  std::vector<std::string> items;
  if (connection.quic) items.push_back("QUIC " + get_quic_version_name(connection.quic->version));
  const bool has_unread_answer = connection.complete || connection.find_flight(FlightKind::server) != nullptr;
  if (connection.get_version() != 0 || has_unread_answer) items.push_back(get_version_name(connection.get_version()));
  if (connection.get_group()) {
    items.push_back(format_group_with_id(*connection.get_group()));
  } else if (has_unread_answer && !connection.is_post_quantum().has_value()) {
    items.emplace_back("group unknown");
  }
  if (connection.is_resumed()) items.emplace_back("resumed");
  items.emplace_back(connection.complete ? "complete" : connection.has_problem() ? "not complete" : "outcome unknown");
  return items;
}

std::vector<std::string> list_offered_groups(const Message& hello) {
  std::vector<std::string> items;
  items.reserve(hello.facts.offered_groups.size());
  for (const GroupId group : hello.facts.offered_groups) items.push_back(format_group_with_id(group));
  return items;
}

std::vector<std::string> list_signature_schemes(const Message& hello) {
  return hello.facts.offered_signature_schemes | std::views::transform(get_signature_scheme_name) |
         std::ranges::to<std::vector>();
}

std::vector<std::string> list_tickets(const Message& hello) {
  std::vector<std::string> items;
  for (const MessageItem& ticket : hello.material) {
    if (ticket.kind == MessageItem::Kind::ticket) items.push_back(std::format("{} B", ticket.bytes));
  }
  return items;
}

std::vector<std::string> list_key_shares(const Message* hello) {
  std::vector<std::string> items;
  if (hello == nullptr) return items;
  for (const MessageItem& share : hello->material) {
    if (share.kind == MessageItem::Kind::key_share)
      items.push_back(std::format("{} {} B", format_group_with_id(share.group), share.bytes));
  }
  return items;
}

std::vector<std::string> list_message_sizes(const CapturedHandshake& connection) {
  std::vector<std::string> items;
  for (const Flight& flight : connection.flights) {
    for (const Message& message : flight.messages)
      items.push_back(std::format("{} {} B", get_name(message), message.bytes));
    const auto name_segments = flight.find_server_name_segments();
    if (name_segments && flight.wire.size() > 1) {
      items.back() +=
          name_segments->front() == name_segments->back()
              ? std::format(" (server name in {} {})", get_unit_name(flight), name_segments->front())
              : std::format(" (server name cut after {} {})", get_unit_name(flight), name_segments->front());
    }
  }
  return items;
}

std::vector<std::string> list_flight_times(const CapturedHandshake& connection) {
  std::vector<std::string> items;
  if (connection.tcp_time) items.push_back(std::format("SYN-ACK {:.1f} ms", to_ms(*connection.tcp_time)));
  for (const Flight& flight : connection.flights) {
    if (flight.frames.empty()) continue;
    const std::string first = std::format("{:.1f}", to_ms(*flight.get_first_time()));
    const std::string last = std::format("{:.1f}", to_ms(*flight.get_last_time()));
    items.push_back(std::format("{} {}{} ms", get_title(flight.kind), first, first == last ? "" : " to " + last));
  }
  return items;
}

}  // namespace

Document build_connection_document(const CapturedHandshake& connection, ConnectionDetail detail) {
  const Message& hello = connection.get_client_hello();
  Document document;
  document.add_line(make_connection_heading(connection));
  add_labelled_list(document, "result", list_result_phrases(connection));
  add_labelled_list(document, "offered", list_offered_groups(hello));
  add_labelled_list(document, "shares", list_key_shares(&hello));
  add_labelled_list(document, "then", list_key_shares(connection.find_hello(FlightKind::second_hello)));
  add_labelled_list(document, "schemes", list_signature_schemes(hello));
  add_labelled_list(document, "ticket", list_tickets(hello));
  add_labelled_list(document, "messages", list_message_sizes(connection));
  add_labelled_list(document, "times", list_flight_times(connection));
  std::size_t label_width = 0;
  for (const Flight& flight : connection.flights) label_width = std::max(label_width, get_title(flight.kind).size());
  for (const Flight& flight : connection.flights) {
    const FlightStrip strip{std::string{get_title(flight.kind)}, &flight, connection.initial_window};
    document.add_preformatted(draw_flight_strips({&strip, 1}, label_width));
  }
  add_connection_findings(document, connection.findings);
  if (detail == ConnectionDetail::layers)
    document.add_table(make_layer_table(std::array{LayerColumn{"", &connection}}));
  document.add_blank_line();
  return document;
}

void add_connection_findings(Document& document, std::span<const capture::CaptureFinding> findings) {
  for (const capture::CaptureFinding& finding : findings) {
    const bool is_problem = finding.severity == capture::CaptureFinding::Severity::problem;
    const RichText severity = is_problem ? RichText{"problem:", Tone::bad} : RichText{"note:   ", Tone::dim};
    document.add_indented(concatenate_text({"  ", severity, " "}), finding.text);
  }
}

void InspectPrinter::print_connection(const CapturedHandshake& connection) {
  if (options_.only_summary || (options_.only_problems && !connection.has_problem())) return;
  if (options_.as_json) {
    std::print("{}\n", has_printed_connection_ ? "," : connection_list_opening);
    std::fputs(analysis::serialize_connection(connection).c_str(), stdout);
  } else {
    std::fputs(render_text(build_connection_document(connection, options_.detail), render_options_).c_str(), stdout);
  }
  has_printed_connection_ = true;
  if (options_.flush_each_connection) std::fflush(stdout);
}

void InspectPrinter::print_summary(const analysis::CaptureSummary& summary) const {
  if (options_.as_json) {
    std::print("{}\n], \"summary\": {}}}\n", has_printed_connection_ ? "" : connection_list_opening,
               format_capture_summary_json(summary));
  } else {
    Document document;
    if (has_printed_connection_) document.add_line(draw_strip_legend());
    document.append_document(build_capture_summary_document(
        summary, options_.only_summary ? CaptureDetail::rankings : CaptureDetail::totals));
    print_document(document);
  }
  std::fflush(stdout);
}

}  // namespace pqshake::report
