#include "report/advice.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "base/text.h"
#include "model/named_paths.h"
#include "model/values.h"
#include "report/advice_texts.h"
#include "report/estimates.h"
#include "report/names.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

using analysis::Advice;
using analysis::AdviceMeasurement;
using analysis::Gain;
using analysis::MitigationResult;
using analysis::Scenario;
using analysis::TransportAdvice;

constexpr auto align_right = Table::Align::right;

const AdviceMeasurement& get_pq_measurement(const TransportAdvice& advice) {
  return advice.get_scenario(Scenario::pq_chain).measurement;
}

quantity::Milliseconds get_percentile_cell(const AdviceMeasurement& measurement, double fraction) {
  return {measurement.estimate_percentile(fraction).value};
}

std::string describe_user_paths(const Advice& advice) {
  const Cell& cell = get_pq_measurement(advice.transports.front()).cell;
  std::vector<std::string> terms;
  if (std::string name = format_path_name(cell); !name.empty()) terms.push_back(std::move(name));
  for (const auto& [setting, text] : list_path_overrides(cell))
    terms.push_back(std::format("{} {}", setting->key, text));
  return join_items(terms, ", ") + (advice.is_default_path ? " (an assumed mix; give yours with --path)" : "");
}

TableCell format_spare_bytes(const std::optional<analysis::RoundTripBudget>& budget,
                             const std::optional<analysis::RoundTripBudget>& own_budget) {
  if (!budget || !own_budget || !budget->spare_bytes[Side::server]) return {"unknown", Tone::dim};
  if (budget->round_trips > own_budget->round_trips) return {"over", Tone::bad};
  return quantity::Count{*budget->spare_bytes[Side::server]};
}

Table build_scenario_table(const Advice& advice) {
  std::vector<Table::Column> columns{{""},
                                     {"P50 ms", align_right},
                                     {"P95 ms", align_right},
                                     {"RTTs", align_right},
                                     {"sent B", align_right},
                                     {"spare B", align_right}};
  const auto& tunnels = advice.transports.front().scenarios.front().tunnel_budgets;
  for (const analysis::LinkBudget& tunnel : tunnels)
    columns.push_back({std::format("MSS {}", tunnel.mss), align_right});
  columns.insert(columns.end(), {{"CPU s", align_right}, {"egress GB", align_right}});
  Table table{std::move(columns)};
  for (const TransportAdvice& transport : advice.transports) {
    for (const auto [scenario, result] : std::views::zip(analysis::all_scenarios, transport.scenarios)) {
      const AdviceMeasurement& measurement = result.measurement;
      std::vector<TableCell> row{std::format("{} {}", get_title(transport.transport), get_name(scenario)),
                                 get_percentile_cell(measurement, 0.5),
                                 get_percentile_cell(measurement, 0.95),
                                 result.budget ? TableCell{quantity::Count{result.budget->round_trips}} : "unknown",
                                 quantity::Count{measurement.server_bytes},
                                 format_spare_bytes(result.budget, result.budget)};
      const std::size_t column_count = row.size() + tunnels.size();
      for (const analysis::LinkBudget& tunnel : result.tunnel_budgets)
        row.push_back(format_spare_bytes(tunnel.budget, result.budget));
      row.resize(column_count);
      row.emplace_back(quantity::Count{std::llround(measurement.server_cpu_ms * 1000)});
      row.emplace_back(quantity::Decimal{measurement.egress_bytes / 1000, 1});
      table.add_row(std::move(row));
    }
  }
  return table;
}

std::string explain_scenario_table(const Advice& advice) {
  std::string text = "Spare bytes are what the chain can gain before it costs another round trip (RTT)";
  std::vector<std::string> tunnels;
  for (const analysis::LinkBudget& tunnel : advice.transports.front().scenarios.front().tunnel_budgets)
    tunnels.push_back(std::format("{} ({})", tunnel.mss, tunnel.link_name));
  if (!tunnels.empty()) text += std::format(", also at an MSS of {}", join_items(tunnels, " and "));
  return text + ". The server's TLS CPU time, on this machine, and its egress are for a million handshakes.";
}

std::vector<RichText> list_timeout_warnings(const Advice& advice) {
  std::vector<RichText> warnings;
  for (const TransportAdvice& transport : advice.transports) {
    for (const auto [scenario, result] : std::views::zip(analysis::all_scenarios, transport.scenarios)) {
      const std::int64_t count = result.measurement.count_timeouts();
      if (count * 100 < result.measurement.cell.samples) continue;
      warnings.emplace_back(std::format("{} {}: {} of {} handshakes did not finish within {}.",
                                        get_title(transport.transport), get_name(scenario), count,
                                        result.measurement.cell.samples, to_text(result.measurement.cell.timeout)),
                            Tone::warning);
    }
  }
  return warnings;
}

std::string format_gain_estimate(const analysis::Estimate& ms) {
  return std::format("{} ms ({} to {})", format_rounded_ms(ms.value), format_rounded_ms(ms.low),
                     format_rounded_ms(ms.high));
}

/// "saves 58 ms (56 to 59) at P50, 71 ms on average"
std::string describe_measured_gain(const Gain& gain) {
  if (gain.p50_ms.low <= 0) {
    return std::format("saves {} on average, and an uncertain {} ms at P50", format_gain_estimate(gain.mean_ms),
                       format_rounded_ms(gain.p50_ms.value));
  }
  return std::format("saves {} at P50, {} ms on average", format_gain_estimate(gain.p50_ms),
                     format_rounded_ms(gain.mean_ms.value));
}

std::string describe_missing_gain(const MitigationResult& mitigation) {
  const MitigationText text = describe_mitigation(mitigation);
  if (mitigation.existing_gain) {
    const Gain& gain = *mitigation.existing_gain;
    return std::format("{} is assumed, as it is nginx's default; {}.", text.title,
                       gain.verdict == Gain::Verdict::helps ? "it " + describe_measured_gain(gain)
                                                            : "it makes no measurable difference here");
  }
  return std::format("{} {}: {} saved at P50. ({})", capitalize_first(text.title),
                     mitigation.gain.verdict == Gain::Verdict::harms        ? "makes handshakes slower"
                     : mitigation.gain.verdict == Gain::Verdict::negligible ? "does not help"
                                                                            : "does not help measurably",
                     format_gain_estimate(mitigation.gain.p50_ms), text.flags);
}

std::vector<RichText> list_refused_changes(const TransportAdvice& advice) {
  std::vector<RichText> items;
  items.reserve(advice.refused_changes.size());
  for (const auto& [change, reason] : advice.refused_changes)
    items.emplace_back(std::format("Not measured: {}. {}", describe_mitigation({.changes = {change}}).title, reason));
  return items;
}

void add_screen_mitigations(Document& document, const TransportAdvice& advice) {
  int rank = 0;
  for (const MitigationResult& mitigation : advice.mitigations) {
    if (mitigation.gain.verdict != Gain::Verdict::helps) continue;
    const MitigationText text = describe_mitigation(mitigation);
    const bool is_combination = mitigation.changes.size() > 1;
    RichText line{capitalize_first(text.title), Tone::bold};
    line.append_text(' ' + describe_measured_gain(mitigation.gain) + ". ");
    if (!is_combination) line.append_text(text.drawback + ' ');
    document.add_indented(std::format("{}. ", ++rank), line.append_text(std::format("({})", text.flags), Tone::dim));
    if (!is_combination && !text.configuration.empty())
      document.add_indented("     ", {text.configuration.front(), Tone::good}, Wrap::never);
  }
}

void add_page_mitigations(Document& document, const TransportAdvice& advice) {
  Table table{{{"change"},
               {"verdict"},
               {"P50 ms", align_right},
               {"P95 ms", align_right},
               {"ms saved at P50", align_right},
               {"95% interval", Table::Align::left, true},
               {"on average", align_right},
               {"95% interval", Table::Align::left, true}}};
  Document instructions;
  Document commands;
  for (const MitigationResult& mitigation : advice.mitigations) {
    if (mitigation.existing_gain) continue;
    const MitigationText text = describe_mitigation(mitigation);
    const Gain& gain = mitigation.gain;
    const bool helps = gain.verdict == Gain::Verdict::helps;
    table.add_row({capitalize_first(text.title),
                   {helps                                  ? "helps"
                    : gain.verdict == Gain::Verdict::harms ? "slower"
                                                           : "no gain",
                    helps ? Tone::good : Tone::dim},
                   get_percentile_cell(mitigation.measurement, 0.5),
                   get_percentile_cell(mitigation.measurement, 0.95),
                   quantity::MillisecondsDelta{gain.p50_ms.value},
                   quantity::MillisecondsDeltaInterval{gain.p50_ms},
                   quantity::MillisecondsDelta{gain.mean_ms.value},
                   quantity::MillisecondsDeltaInterval{gain.mean_ms}});
    commands.add_paragraph(capitalize_first(text.title) + ':');
    commands.add_code(mitigation.measurement.command);
    if (!helps || mitigation.changes.size() > 1) continue;
    instructions.add_paragraph(RichText{capitalize_first(text.title) + ". ", Tone::bold}.append_text(text.drawback));
    if (!text.configuration.empty()) instructions.add_code(text.configuration.front());
  }
  document.add_table(std::move(table));
  document.append_document(std::move(instructions));
  for (const MitigationResult& mitigation : advice.mitigations) {
    if (mitigation.existing_gain) document.add_paragraph(describe_missing_gain(mitigation));
  }
  document.add_list(list_refused_changes(advice));
  document.add_details("The commands that repeat these measurements", std::move(commands));
}

void add_busy_path_table(Document& document, const TransportAdvice& advice) {
  if (advice.busy_path_trials.empty()) return;
  document.add_paragraph(
      std::format("{}, when other traffic shares the bottleneck towards the client:",
                  capitalize_first(describe_mitigation(*analysis::select_recommendation(advice.mitigations)).title)));
  Table table{{{"buffer"},
               {"P50 ms without", align_right},
               {"with", align_right},
               {"P95 ms without", align_right},
               {"with", align_right},
               {"saved on average", align_right},
               {"95% interval", Table::Align::left, true}}};
  for (const analysis::BusyPathTrial& trial : advice.busy_path_trials) {
    table.add_row({format_size(trial.queue_bytes), get_percentile_cell(trial.base, 0.5),
                   get_percentile_cell(trial.changed, 0.5), get_percentile_cell(trial.base, 0.95),
                   get_percentile_cell(trial.changed, 0.95), quantity::MillisecondsDelta{trial.gain.mean_ms.value},
                   quantity::MillisecondsDeltaInterval{trial.gain.mean_ms}});
  }
  document.add_table(std::move(table));
}

void add_screen_ending(Document& document, const TransportAdvice& advice) {
  document.add_heading(std::format("What shortens pq-chain over {}, with 95% intervals", get_title(advice.transport)));
  add_screen_mitigations(document, advice);
  std::vector<RichText> others;
  for (const MitigationResult& mitigation : advice.mitigations) {
    if (mitigation.gain.verdict != Gain::Verdict::helps) others.emplace_back(describe_missing_gain(mitigation));
  }
  others.append_range(list_refused_changes(advice));
  document.add_list(std::move(others), "-  ");
  document.add_blank_line();
  document.add_line("To measure pq-chain again, or a change with its flags in brackets:");
  document.add_code(get_pq_measurement(advice).command);
}

void add_page_ending(Document& document, const Advice& advice) {
  Document commands;
  for (const TransportAdvice& transport : advice.transports) {
    for (const auto [scenario, result] : std::views::zip(analysis::all_scenarios, transport.scenarios)) {
      commands.add_paragraph(std::format("{} {}:", get_title(transport.transport), get_name(scenario)));
      commands.add_code(result.measurement.command);
    }
  }
  document.add_details("The commands that repeat these measurements", std::move(commands));
  for (const TransportAdvice& transport : advice.transports) {
    document.add_heading(
        std::format("What shortens the post-quantum handshake over {}", get_title(transport.transport)));
    add_page_mitigations(document, transport);
    add_busy_path_table(document, transport);
  }
}

}  // namespace

Document build_advice_document(const Advice& advice, AdviceLayout layout) {
  Document document;
  if (layout == AdviceLayout::page) document.title = "What post-quantum TLS will cost your users";
  document.add_list({std::from_range, list_advice_conclusions(advice)});
  document.add_blank_line();
  document.add_facts({{"Chain", describe_advice_chain(advice.chain) +
                                    (advice.is_default_chain ? " (a typical one; give yours with --cert)" : "")},
                      {"Users", describe_user_paths(advice)}});
  document.add_blank_line();
  if (layout == AdviceLayout::page) {
    document.add_heading("What users wait for a secure connection");
    document.add_paragraph(std::format(
        "In this table, \"current\" is today's server, \"hybrid\" adds post-quantum key exchange, and \"pq-chain\" "
        "also has every key and "
        "signature in {}. Half of all connections are ready within P50, and 95% within P95. Each row has {} over "
        "emulated paths.",
        format_proper_name(advice.post_quantum_kind),
        format_count(get_pq_measurement(advice.transports.front()).cell.samples, "handshake")));
  }
  document.add_table(build_scenario_table(advice));
  document.add_paragraph({explain_scenario_table(advice), Tone::dim});
  document.add_list(list_timeout_warnings(advice));
  document.add_blank_line();
  layout == AdviceLayout::page ? add_page_ending(document, advice)
                               : add_screen_ending(document, advice.transports.front());
  return document;
}

}  // namespace pqshake::report
