// The definitions of the words that the page uses. tooltip.js shows each where it first occurs in a section.

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "model/named_paths.h"
#include "model/settings.h"
#include "report/html/sections.h"

namespace pqshake::report {
namespace {

using analysis::Cause;

std::vector<LabelledValue> define_general_terms() {
  return {
      {"P50, P95, P99, median",
       "the times within which 50%, 95% and 99% of the handshakes finished; P50 is the median"},
      {"95% interval", "the range that contains the true value in about 95 of 100 runs"},
      {"Δ, baseline", "a difference from the baseline, which has the first value of the setting that is compared"},
      {"within noise", "so small a difference that its interval contains zero"},
      {"cell", "one combination of settings, with its handshakes, which are measured in several batches"},
      {"deadline", "the time after which a handshake counts as timed out, and so as slower than every success"},
      {"group", "a key exchange algorithm; X25519 is classical, and a hybrid joins it to a post-quantum one"},
      {"ML-KEM, HQC", "post-quantum key exchange algorithms, built on lattices and on error-correcting codes"},
      {"ML-DSA, SLH-DSA", "post-quantum signature algorithms for certificates"},
      {"key share", "the public key or ciphertext that a hello carries for one group"},
      {"flight", "the messages that one side sends before it waits for the other"},
      {"RTT, round trip", "the time that a packet and its answer take to cross the path"},
      {"segment, MTU",
       "a segment is one TCP packet, and the MTU is the size of the largest packet that a link carries"},
      {"initial window", "the number of segments that a sender may send before the first acknowledgement (ACK)"},
      {"critical path", "the chain of packets, computations and waits that decided a handshake's time"},
      {"modelled", "set by a factor, a profile or a size, and not measured with the real algorithm or processor"},
      {"CCS, EE, SACK", "ChangeCipherSpec and EncryptedExtensions, two short TLS messages; an ACK that reports a gap"},
  };
}

std::string_view define_cause(Cause cause) {
  static const std::map<std::string_view, std::string_view> definitions{
      {"propagation", "a packet travelled along the path"},
      {"serialization", "the handshake's own bytes crossed the slowest link, or waited for it"},
      {"queueing", "a packet waited behind other users' traffic"},
      {"client_cpu", "the client computed"},
      {"server_cpu", "the server computed"},
      {"window_stall", "a flight was larger than the window, and its rest waited for ACKs"},
      {"amplification_limit", "a QUIC server had sent three times the bytes that it received, and waited for more"},
      {"hello_retry", "the server refused the key share, and the client sent another hello"},
      {"quic_retry", "a QUIC server made the client prove its address first"},
      {"delayed_ack_or_nagle", "the receiver held back an ACK, or the sender a short segment"},
      {"pacing", "the sender spaced its packets"},
      {"refused_by_path", "a packet was too large for the path, or was filtered"},
      {"syn_timer", "a packet that opens the TCP connection was lost, and was repeated after a second or more"},
      {"probe_timer", "QUIC waited for its timer to repeat a packet that was not acknowledged"},
      {"tail_loss_probe", "the last packet of a flight was lost, and TCP repeated it after a short silence"},
      {"fast_retransmit", "a lost packet was repeated once later ones were acknowledged"},
      {"rto", "TCP waited for its retransmission timeout, its slowest way to repair a loss"},
      {"window_after_loss", "a flight waited for a window that a loss had reduced"},
      {"unattributed", "the trace shows no cause"},
      {"retry_after_loss",
       "a QUIC server made the client start again, since the hello's first datagram was lost or late"},
  };
  return definitions.at(get_key(cause));
}

std::vector<LabelledValue> define_occurring_causes(const ReportData& data) {
  std::vector<LabelledValue> terms;
  for (const Cause cause : analysis::all_causes) {
    const auto has_cause = [&](const analysis::ExplainedCell& cell) {
      return cell.causes.has_traces() && cell.causes[analysis::Slice::all].mean[cause] > Duration{};
    };
    if (std::ranges::any_of(data.explanation.cells, has_cause))
      terms.push_back({get_title(cause), define_cause(cause)});
  }
  return terms;
}

std::vector<LabelledValue> define_named_paths(std::span<const Cell> cells) {
  std::set<std::string_view> used_names;
  for (const Cell& cell : cells) {
    used_names.insert({cell.path_name, get_path_name(cell.path)});
    for (const WeightedPath& member : cell.path_mix) used_names.insert(member.name);
  }
  std::vector<LabelledValue> terms;
  for (const NamedPath& path : get_all_named_paths()) {
    if (!used_names.contains(path.name)) continue;
    const auto format_value = [&](std::string_view key) { return find_setting(key)->print(Cell{.path = path.path}); };
    terms.push_back(
        {path.name, std::format("{}: round trip {}, jitter {}, {} down, {} up, loss {} each way", path.description,
                                format_value("rtt"), format_value("jitter"), format_value("rate_down"),
                                format_value("rate_up"), format_value("loss_down"))});
  }
  return terms;
}

std::vector<LabelledValue> define_user_labels(std::span<const Cell> cells) {
  std::set<std::pair<std::string, std::string>> definitions;
  for (const Cell& cell : cells) {
    for (const auto& [key, label] : cell.labels) {
      const std::string value = key == "path" ? format_path_name(cell) : find_setting(key)->print(cell);
      // The label may stand for a file or a host whose name is private.
      definitions.emplace(label, cell.handshake.files.contains(key) ? "a chain that the user supplied"
                                                                    : std::format("{} {}", key, value));
    }
  }
  return {std::from_range, definitions | std::views::transform([](const auto& definition) {
                             return LabelledValue{definition.first, definition.second};
                           })};
}

std::vector<LabelledValue> define_changed_settings(const ReportData& data) {
  std::set<const Setting*> settings;
  for (const Cell& cell : data.results.get_cells()) {
    for (const SettingText& changed : list_changed_settings(cell)) settings.insert(changed.setting);
  }
  std::vector<LabelledValue> terms;
  for (const Setting* setting : settings) {
    if (setting->key == "group" || std::ranges::contains(sampling_keys, setting->key)) continue;
    terms.push_back({setting->key, std::format("{} (default: {})", setting->help, setting->get_default_text())});
  }
  return terms;
}

}  // namespace

void add_terms(Document& page, const ReportData& data) {
  const auto add_definitions = [&](std::string_view heading, std::vector<LabelledValue> terms) {
    if (terms.empty()) return;
    page.add_heading(heading);
    page.add_facts(std::move(terms));
  };
  page.add_section("terms", "Terms");
  page.add_facts(define_general_terms());
  add_definitions("Named paths: round, typical figures, not measurements",
                  define_named_paths(data.results.get_cells()));
  add_definitions("Labels in this run", define_user_labels(data.results.get_cells()));
  add_definitions("Causes of time", define_occurring_causes(data));
  add_definitions("Settings", define_changed_settings(data));
}

}  // namespace pqshake::report
