#include "report/capture_summary.h"

#include <algorithm>
#include <format>
#include <functional>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "protocol/address_text.h"
#include "report/json.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

using analysis::CaptureSummary;

constexpr std::size_t max_key_exchange_rows = 5;
constexpr std::size_t max_problem_rows = 6;
constexpr std::size_t max_server_name_rows = 8;
constexpr std::size_t max_server_name_columns = 50;

template <class Key, class Value>
std::vector<std::pair<Key, Value>> sort_descending(const std::map<Key, Value>& entries, auto get_count) {
  std::vector<std::pair<Key, Value>> sorted{entries.begin(), entries.end()};
  std::ranges::stable_sort(sorted, std::greater{},
                           [&](const auto& entry) { return std::invoke(get_count, entry.second); });
  return sorted;
}

/// ` (DTLS: 3, ARP: 1)`, or nothing.
std::string format_kind_counts(const auto& counts) {
  std::vector<std::string> items;
  for (const auto& [kind, count] : sort_descending(counts, std::identity{})) {
    items.push_back(std::format("{}: {}", kind, format_count(count)));
  }
  return items.empty() ? "" : std::format(" ({})", join_items(items, ", "));
}

void add_handshake_totals(Document& document, const CaptureSummary& summary) {
  if (summary.handshakes == 0) {
    return document.add_line(std::format("No TLS handshake in {}.", format_count(summary.packets, "packet")));
  }
  const std::uint64_t unknown_count = summary.handshakes - summary.complete - summary.with_problems;
  document.add_paragraph(std::format(
      "{} in {}: {} complete, {} with problems{}.", format_count(summary.handshakes, "handshake"),
      format_count(summary.packets, "packet"), format_count(summary.complete), format_count(summary.with_problems),
      unknown_count > 0 ? std::format(", {} of unknown outcome", format_count(unknown_count)) : ""));
  document.add_paragraph(std::format(
      "{} post-quantum{}; {} seen to offer a post-quantum group, {} with a split ClientHello.",
      format_count(summary.post_quantum),
      summary.unknown_group > 0 ? std::format(" and {} of unknown group", format_count(summary.unknown_group)) : "",
      format_count(summary.offered_post_quantum), format_count(summary.split_hellos)));
}

void add_unread_totals(Document& document, const CaptureSummary& summary) {
  const capture::SkippedCounts& skipped = summary.skipped;
  if (!summary.unread_packets.empty()) {
    const std::uint64_t count = std::ranges::fold_left(summary.unread_packets | std::views::values, 0ULL, std::plus{});
    document.add_paragraph(
        std::format("Not read: {}{}.", format_count(count, "packet"), format_kind_counts(summary.unread_packets)));
  }
  if (skipped.other_connections > 0) {
    document.add_paragraph(std::format("Skipped: {} without a ClientHello{}.",
                                       format_count(skipped.other_connections, "TCP connection"),
                                       format_kind_counts(skipped.other_connection_kinds)));
  }
  if (skipped.lost_openings > 0) {
    document.add_paragraph(std::format(
        "{} of those (one from {}) looked like TLS with the start of the ClientHello missing: the capture began late, "
        "saw one direction only, or lies behind a hop that drops large packets.",
        format_count(skipped.lost_openings), format_address(skipped.a_lost_opening)));
  }
}

/// Adds a table of the first `max_rows` of `entries`, unless there are none.
void add_ranking(Document& document, std::vector<Table::Column> columns, const auto& entries, std::size_t max_rows,
                 const auto& make_row) {
  if (entries.empty()) return;
  Table table{std::move(columns)};
  for (const auto& [key, counts] : entries | std::views::take(max_rows)) table.add_row(make_row(key, counts));
  if (entries.size() > max_rows) {
    table.add_caption(
        {std::format("and {} more, which --json lists", format_count(entries.size() - max_rows)), Tone::dim});
  }
  document.add_blank_line();
  document.add_table(std::move(table));
}

void add_rankings(Document& document, const CaptureSummary& summary) {
  using Cells = std::vector<TableCell>;
  using quantity::Count;
  constexpr auto right = Table::Align::right;
  add_ranking(document, {{"key exchange"}, {"handshakes", right}},
              sort_descending(summary.key_exchanges, std::identity{}), max_key_exchange_rows,
              [](const std::string& name, std::uint64_t count) { return Cells{name, Count{count}}; });
  add_ranking(document, {{"problem"}, {"caused by"}, {"handshakes", right}, {"first at packet", right}},
              sort_descending(summary.problems, &CaptureSummary::ProblemCounts::handshakes), max_problem_rows,
              [](const CaptureSummary::ProblemKind& kind, const CaptureSummary::ProblemCounts& counts) {
                return Cells{{kind.first, Tone::bad},
                             kind.second ? get_name(*kind.second) : "unknown",
                             Count{counts.handshakes},
                             std::to_string(counts.first_frame)};
              });
  add_ranking(document, {{"server"}, {"handshakes", right}, {"post-quantum", right}, {"with problems", right}},
              summary.rank_server_names(), max_server_name_rows,
              [](const CaptureSummary::ServerKey& server, const CaptureSummary::ServerCounts& counts) {
                const std::string name = server.name ? *server.name : format_address(*server.address);
                return Cells{
                    name.substr(0, max_server_name_columns) + (name.size() > max_server_name_columns ? "..." : ""),
                    Count{counts.handshakes},
                    Count{counts.post_quantum},
                    {Count{counts.with_problems}, counts.with_problems > 0 ? Tone::bad : Tone::plain}};
              });
  if (summary.with_problems == 0) return;
  document.add_blank_line();
  document.add_line("To see each problem, use --problems in place of --summary.");
}

}  // namespace

Document build_capture_summary_document(const CaptureSummary& summary, CaptureDetail detail) {
  Document document;
  add_handshake_totals(document, summary);
  add_unread_totals(document, summary);
  if (detail == CaptureDetail::rankings) add_rankings(document, summary);
  return document;
}

std::string format_capture_summary_json(const CaptureSummary& summary) {
  Json server_names = Json::array();
  for (const auto& [server, counts] : summary.rank_server_names()) {
    server_names.push_back({{"server_name", server.name ? Json(*server.name) : Json()},
                            {"server_address", server.address ? Json(format_address(*server.address)) : Json()},
                            {"handshakes", counts.handshakes},
                            {"post_quantum", counts.post_quantum},
                            {"with_problems", counts.with_problems}});
  }
  Json problems = Json::array();
  for (const auto& [kind, counts] : sort_descending(summary.problems, &CaptureSummary::ProblemCounts::handshakes)) {
    problems.push_back({{"code", kind.first},
                        {"side", kind.second ? Json(get_name(*kind.second)) : Json()},
                        {"handshakes", counts.handshakes},
                        {"first_frame", counts.first_frame}});
  }
  const auto make_count_object = [](const auto& counts) {
    Json object = Json::object();
    for (const auto& [kind, count] : counts) object[std::string{kind}] = count;
    return object;
  };
  return format_json_line({
      {"packets", summary.packets},
      {"handshakes", summary.handshakes},
      {"complete", summary.complete},
      {"post_quantum", summary.post_quantum},
      {"offered_post_quantum", summary.offered_post_quantum},
      {"unknown_group", summary.unknown_group},
      {"split_hellos", summary.split_hellos},
      {"with_problems", summary.with_problems},
      {"by_key_exchange", make_count_object(summary.key_exchanges)},
      {"by_problem", problems},
      {"by_server_name", server_names},
      {"unlisted_name_handshakes", summary.unlisted_name_handshakes},
      {"other_packets", summary.skipped.other_packets},
      {"unread_packets", make_count_object(summary.unread_packets)},
      {"other_connections", summary.skipped.other_connections},
      {"other_connection_kinds", make_count_object(summary.skipped.other_connection_kinds)},
      {"lost_openings", summary.skipped.lost_openings},
      {"damage", summary.damage ? Json(*summary.damage) : Json()},
  });
}

}  // namespace pqshake::report
