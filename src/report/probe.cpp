#include "report/probe.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "analysis/diagnosis_shapes.h"
#include "base/text.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

using analysis::HostReport;
using analysis::ProbeFindings;
using analysis::TrialCounts;

using ProbeFacts = std::vector<LabelledValue>;

void add_probe_fact(ProbeFacts& facts, std::string_view label, std::string_view text, Tone tone = Tone::plain) {
  facts.push_back({{label, Tone::dim}, {text, tone}});
}

void add_group_facts(ProbeFacts& facts, const ProbeFindings& findings) {
  std::vector<std::string_view> post_quantum;
  std::vector<std::string_view> classical;
  std::int64_t unknown_count = 0;
  for (const analysis::GroupSupport& group : findings.groups) {
    if (!group.is_accepted) ++unknown_count;
    if (group.is_accepted == true) (group.is_post_quantum ? post_quantum : classical).push_back(group.name);
  }
  const auto format_names = [&](const auto& names) {
    return !names.empty() ? join_items(names, ", ") : unknown_count > 0 ? "none found" : "none";
  };
  add_probe_fact(facts, "post-quantum", format_names(post_quantum), post_quantum.empty() ? Tone::warning : Tone::good);
  add_probe_fact(facts, "classical", format_names(classical));
  if (unknown_count > 0)
    add_probe_fact(facts, "no answer", "about " + format_count(unknown_count, "group"), Tone::warning);
  if (findings.follows_client_order == true) {
    add_probe_fact(facts, "prefers", "the client's first choice");
  } else if (findings.preferred_group) {
    add_probe_fact(facts, "prefers", *findings.preferred_group);
  }
  if (findings.retries_for_post_quantum) {
    add_probe_fact(facts, "retries",
                   *findings.retries_for_post_quantum
                       ? "yes: a client that sends only a classical key share is asked for a post-quantum one"
                       : "no: it settles for a classical key share if that is all it has");
  }
}

void add_server_facts(ProbeFacts& facts, const ProbeFindings& findings) {
  if (!findings.server) return;
  const ServerDetails& server = *findings.server;
  if (server.version != "TLSv1.3") add_probe_fact(facts, "version", server.version + " at most", Tone::warning);
  add_probe_fact(
      facts, "chain",
      std::format("{}, {}, {} leaf; {}", format_count(server.certificates, "certificate"),
                  format_count(server.chain_bytes, "byte"), server.key,
                  server.verification_error.empty() ? "verified" : "not verified: " + server.verification_error));
  const TrialCounts& openssl = findings.clients[analysis::DefaultClient::openssl];
  const std::string& selected = openssl.selected_alpn;
  if (!findings.alpn.empty() && !openssl.groups.empty()) {
    add_probe_fact(facts, "ALPN",
                   std::format("{} of {}", selected.empty() ? "none" : selected, join_items(findings.alpn, ", ")));
  }
  if (findings.limit && !findings.resumes) return;
  add_probe_fact(facts, "resumes", !findings.resumes ? "no TLS 1.3 ticket came" : *findings.resumes ? "yes" : "no");
}

void add_path_facts(ProbeFacts& facts, const ProbeFindings& findings) {
  if (findings.is_quic()) {
    add_probe_fact(facts, "path",
                   std::format("first answer after {} ms", format_ms(to_ms(*findings.reachability.rtt))));
    add_probe_fact(facts, "validation",
                   findings.reachability.quic_retry_count > 0
                       ? "the server checks the client's address with a Retry packet"
                       : "no Retry packet");
    return;
  }
  const int mss = findings.reachability.mss;
  add_probe_fact(facts, findings.uses_proxy ? "path to proxy" : "path",
                 std::format("RTT {} ms, {} in a segment", format_ms(to_ms(*findings.reachability.rtt)),
                             format_count(mss, "byte")));
  std::string_view label = "hybrid hello";
  for (const analysis::HelloSize& hello : findings.hello_sizes) {
    add_probe_fact(
        facts, std::exchange(label, ""),
        std::format("{}: {} in {}, {} to spare", hello.client, format_count(hello.bytes, "byte"),
                    format_count(hello.count_segments(mss), "segment"), format_count(hello.compute_headroom(mss))));
  }
}

TableCell make_completion_cell(const TrialCounts& counts) {
  const int total = counts.count_connections();
  if (total == 0) return {"not tried", Tone::dim};
  return {std::format("{} of {}", counts.completed, total), counts.completed == total ? Tone::good
                                                            : counts.completed == 0   ? Tone::bad
                                                                                      : Tone::warning};
}

Table build_shape_table(const ProbeFindings& findings) {
  Table table{{{"hello"}, {"bytes", Table::Align::right}, {"completed", Table::Align::right}, {}}};
  for (const analysis::HelloShape shape : analysis::all_shapes) {
    const TrialCounts& counts = (*findings.shapes)[shape];
    table.add_row({get_shape_name(shape, findings.transport), quantity::Count{counts.hello_bytes},
                   make_completion_cell(counts), counts.reason});
  }
  return table;
}

TableCell make_round_trip_cell(int round_trip_count) {
  if (round_trip_count == 0) return "";
  return {std::to_string(round_trip_count), round_trip_count > 1 ? Tone::warning : Tone::plain};
}

Table build_client_table(const ProbeFindings& findings) {
  std::vector<Table::Column> columns{{"client"}, {"accepted", Table::Align::right}, {"group"}, {"certificate"}};
  if (findings.is_quic()) columns.push_back({"round trips", Table::Align::right});
  Table table{std::move(columns)};
  for (const analysis::DefaultClient client : analysis::all_default_clients) {
    const TrialCounts& counts = findings.clients[client];
    const auto& certificates = counts.certificates;
    std::vector<TableCell> row{get_client_name(client), make_completion_cell(counts),
                               join_items(counts.groups | std::views::keys, ", "),
                               certificates.empty()       ? ""
                               : certificates.size() == 1 ? format_certificate(findings, certificates.begin()->first)
                                                          : format_count(std::ssize(certificates), "certificate")};
    if (findings.is_quic()) row.push_back(make_round_trip_cell(counts.flights.round_trip_count));
    table.add_row(std::move(row));
  }
  return table;
}

Tone get_diagnosis_tone(const analysis::Diagnosis& diagnosis) {
  return diagnosis.is_healthy() ? Tone::good : Tone::bad;
}

TableCell make_diagnosis_cell(const analysis::Diagnosis& diagnosis) {
  return {diagnosis.get_name(), get_diagnosis_tone(diagnosis)};
}

Table build_address_table(const HostReport& host) {
  Table table{{{"address"}, {"connections", Table::Align::right}, {"diagnosis"}}};
  for (const auto& [findings, diagnosis] : host.addresses) {
    table.add_row(
        {to_text(findings.address), quantity::Count{findings.connection_count}, make_diagnosis_cell(diagnosis)});
  }
  return table;
}

/// A text that applies to several hosts is printed once.
struct FleetNote {
  std::string text;
  std::vector<std::string_view> labels;
};

using FleetNotes = std::vector<FleetNote>;

void add_fleet_note(FleetNotes& notes, const HostReport& host, const std::string& text) {
  auto note = std::ranges::find(notes, text, &FleetNote::text);
  if (note == notes.end()) note = notes.insert(note, {.text = text});
  note->labels.push_back(host.label);
}

ProbeFacts format_fleet_notes(const FleetNotes& notes) {
  ProbeFacts facts;
  for (const auto& [text, labels] : notes) {
    if (labels.size() == 1) {
      add_probe_fact(facts, labels.front(), text);
    } else {
      add_probe_fact(facts, format_count(std::ssize(labels), "host"),
                     std::format("{} This applies to {}.", text, join_items(labels, ", ")));
    }
  }
  return facts;
}

}  // namespace

Document build_probe_document(const HostReport& host) {
  const ProbeFindings& findings = host.get_primary_findings();
  const std::string address =
      findings.address == host.host ? "" : (findings.uses_proxy ? " through " : " at ") + to_text(findings.address);
  Document document;
  const auto add_table = [&](Table table) {
    document.add_table(std::move(table));
    document.add_blank_line();
  };
  document.add_line(concatenate_text({{to_text(host.host), Tone::bold},
                                      std::format("{}{}, in {}", address, findings.is_quic() ? " over QUIC" : "",
                                                  format_count(host.count_connections(), "connection"))}));
  document.add_blank_line();
  if (host.addresses.size() > 1) add_table(build_address_table(host));
  if (findings.shapes && findings.reachability.has_tls_response) {
    ProbeFacts facts;
    add_group_facts(facts, findings);
    add_server_facts(facts, findings);
    add_path_facts(facts, findings);
    document.add_facts(std::move(facts));
    document.add_blank_line();
    add_table(build_shape_table(findings));
    add_table(build_client_table(findings));
  }
  const analysis::Diagnosis& diagnosis = host.diagnosis;
  ProbeFacts verdict;
  add_probe_fact(verdict, "diagnosis", diagnosis.get_name(), get_diagnosis_tone(diagnosis));
  add_probe_fact(verdict, "evidence", diagnosis.evidence);
  if (!diagnosis.remedy.empty()) add_probe_fact(verdict, "remedy", diagnosis.remedy);
  for (const std::string& remark : diagnosis.remarks) add_probe_fact(verdict, "remark", remark);
  document.add_facts(std::move(verdict));
  return document;
}

Document build_fleet_document(std::span<const HostReport> hosts) {
  const bool is_quic = hosts.front().transport == Transport::quic;
  std::vector<Table::Column> columns{{"host"}, {"diagnosis"}, {"group"}, {"certificate"}, {"verified"}};
  if (is_quic) columns.push_back({"round trips", Table::Align::right});
  columns.push_back({"connections", Table::Align::right});
  Table table{std::move(columns)};
  FleetNotes notes;
  for (const HostReport& host : hosts) {
    const ProbeFindings& findings = host.get_primary_findings();
    std::set<std::string> groups;
    std::set<std::string> keys;
    std::set<std::string> verification_errors;
    for (const TrialCounts& counts : findings.clients.values) {
      groups.insert_range(counts.groups | std::views::keys);
      for (const auto& [fingerprint, count] : counts.certificates) {
        const ServerDetails& certificate = findings.certificates.at(fingerprint);
        keys.insert(certificate.key);
        if (!certificate.verification_error.empty()) verification_errors.insert(certificate.verification_error);
      }
    }
    std::vector<TableCell> row{host.label, make_diagnosis_cell(host.diagnosis), join_items(groups, ", "),
                               join_items(keys, ", "),
                               keys.empty()         ? ""
                               : host.is_verified() ? "yes"
                                                    : "no"};
    if (is_quic) row.push_back(make_round_trip_cell(findings.find_slowest_flights().round_trip_count));
    row.emplace_back(quantity::Count{host.count_connections()});
    table.add_row(std::move(row));
    if (!host.diagnosis.is_healthy())
      add_fleet_note(notes, host, host.diagnosis.evidence + " " + host.diagnosis.remedy);
    for (const std::string& remark : host.diagnosis.remarks) add_fleet_note(notes, host, remark);
    if (!verification_errors.empty()) {
      add_fleet_note(notes, host,
                     std::format("The certificate is not verified: {}. --ca names other roots, and --sni another name.",
                                 join_items(verification_errors, "; ")));
    }
  }
  const auto healthy_count =
      std::ranges::count_if(hosts, [](const HostReport& host) { return host.diagnosis.is_healthy(); });
  Document document;
  document.add_table(std::move(table));
  document.add_blank_line();
  if (!notes.empty()) {
    document.add_facts(format_fleet_notes(notes));
    document.add_blank_line();
  }
  document.add_line(std::format("{} of {} healthy{}.", healthy_count, format_count(std::ssize(hosts), "host"),
                                is_quic ? " over QUIC" : ""));
  return document;
}

}  // namespace pqshake::report
