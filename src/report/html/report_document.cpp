// The report's header, the order of its sections, and the section on the method.

#include "report/html/report_document.h"

#include <algorithm>
#include <format>
#include <set>

#include "model/synthetic_algorithms.h"
#include "report/html/sections.h"
#include "report/numbers.h"
#include "report/summary.h"

namespace pqshake::report {
namespace {

void add_header(Document& page, const ReportData& data) {
  const analysis::Summary& summary = data.summary;
  std::int64_t unfinished = 0;
  for (const analysis::CellSummary& cell : summary.cells) unfinished += cell.n - cell.ok;
  std::vector<LabelledValue> figures{
      {"handshakes", format_count(summary.n)},
      {summary.cells.size() == 1 ? "cell" : "cells", format_count(std::ssize(summary.cells))},
      {"timed out or failed", format_count(unfinished)}};
  if (summary.metric != analysis::default_metric) figures.push_back({"is the time shown", summary.metric});
  page.add_key_figures(std::move(figures));
  for (const std::string& warning : list_summary_warnings(data.results, summary))
    page.add_paragraph({warning, Tone::warning});
}

std::string describe_duration(const ReportData& data) {
  const analysis::Summary& summary = data.summary;
  std::string text = std::format("Measuring took {}.", format_rough_duration(summary.wall));
  if (has_overlapping_samples(summary))
    text +=
        std::format(" One after another, the handshakes would take {}.", format_rough_duration(summary.sample_time));
  if (data.results.get_header().source == RunKind::emulated)
    text += std::format(" The host disturbed {} of them, which were run again.", format_share(summary.rerun_share));
  return text;
}

std::string describe_method(const RunHeader& header) {
  if (header.source == RunKind::target) {
    return std::format("OpenSSL made each handshake with {}, over the network as it was then. No packets were traced.",
                       header.peer);
  }
  const auto& cells = header.plan.cells;
  std::string text = std::format(
      "{}, in private network namespaces, with an emulated link for each connection. The seed decides every loss.",
      header.source == RunKind::exec ? std::format("Each handshake was made by {}", header.peer)
                                     : "OpenSSL made each handshake");
  if (std::ranges::contains(cells, Transport::tcp, &Cell::transport)) text += " TCP is Linux's own.";
  if (std::ranges::contains(cells, Transport::quic, &Cell::transport)) text += " QUIC is ngtcp2's.";
  if (header.source == RunKind::exec) return text;
  text += std::ranges::contains(cells, CryptoMode::replay, &Cell::crypto)
              ? " Cells with 'crypto replay' repeat recorded handshakes and their processor times."
              : " Every handshake had fresh keys.";
  return text;
}

Table build_environment_table(std::span<const RunSession> sessions) {
  Table table{{{}, {}}};
  std::set<std::pair<std::string, std::string>> listed_facts;
  for (const RunSession& session : sessions) {
    table.add_caption(
        std::format("{}, from {}, for {}", session.host, session.started, format_rough_duration(session.wall)));
    table.add_row({"command", session.command_line});
    for (const auto& fact : session.environment) {
      if (listed_facts.insert(fact).second) table.add_row({fact.first, fact.second});
    }
  }
  return table;
}

void add_code_details(Document& page, std::string_view title, std::string code, Fold fold) {
  Document content;
  content.add_code(std::move(code));
  page.add_details(title, std::move(content), fold);
}

void add_method(Document& page, const ReportData& data) {
  const RunHeader& header = data.results.get_header();
  const auto sessions = data.results.get_sessions();
  page.add_section("method", "Method");
  page.add_paragraph(describe_method(header));
  page.add_paragraph(describe_duration(data));
  if (header.source != RunKind::exec) {
    page.add_paragraph(
        "A time runs from just before connect() until the client has finished and verified the handshake, unless "
        "'timer_start' or 'until' names another moment. Percentiles are by nearest rank, and a time-out counts as "
        "slower "
        "than every success.");
  }
  if (std::ranges::any_of(header.plan.cells, is_modelled)) {
    page.add_paragraph(
        "Where a cell says 'modelled', its processor time was set by a factor or a profile, and not measured.");
  }
  if (std::ranges::any_of(header.plan.cells, has_modelled_algorithm, &Cell::handshake)) {
    page.add_paragraph(
        "An algorithm that says 'modelled' has exact sizes, but takes almost no processor time unless a profile sets "
        "it.");
  }
  if (!sessions.empty()) {
    const bool has_random_seed = header.plan.drawn_seed && header.source != RunKind::target;
    std::string command = sessions.front().command_line;
    // The first session of a merged file measured one shard.
    if (const auto flag = command.find(" --shard"); flag != std::string::npos && header.shard.count == 1) {
      command.erase(flag, command.find(' ', command.find('/', flag)) - flag);
    }
    add_code_details(page, "The command that repeats it",
                     command + (has_random_seed ? std::format(" --seed {}", *header.plan.drawn_seed) : ""), Fold::open);
    page.add_details("Environment", build_environment_table(sessions));
  }
  if (!header.plan.text.empty()) add_code_details(page, "Plan", header.plan.text, Fold::closed);
}

}  // namespace

Document build_report_document(const Results& results, const analysis::Explanation& explanation,
                               const analysis::BatchAnalysis& batches) {
  const ReportData data{results, explanation, batches};
  const std::string& title = results.get_header().plan.title;
  Document page;
  page.title = title.empty() ? "TLS 1.3 handshake times" : title;
  page.series = data.list_series();
  for (const auto add_part : {add_header, add_findings, add_bytes, add_segments, add_latency, add_tail, add_deadlines,
                              add_amplification, add_serialization, add_causes, add_ladders, add_drop_maps, add_batches,
                              add_resumption, add_terms, add_method}) {
    add_part(page, data);
  }
  return page;
}

}  // namespace pqshake::report
