#include "report/comparison.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "report/estimates.h"
#include "report/labels.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

using namespace analysis;

Tone get_verdict_tone(ComparisonVerdict verdict) {
  return std::array{Tone::bad, Tone::good, Tone::plain, Tone::warning}.at(static_cast<std::size_t>(verdict));
}

/// What decided the verdict, if the table does not show it.
std::string describe_verdict_reason(const CellComparison& cell) {
  if (cell.count_before == 0 || cell.count_after == 0) return "no samples";
  if (cell.verdict == ComparisonVerdict::inconclusive)
    return cell.get_median().compute_verdict() == ComparisonVerdict::same ? "P50 is the same" : "";
  if (cell.verdict == ComparisonVerdict::same) return cell.has_tail_interval ? "" : "by P50 alone";
  if (const MetricDifference& share = cell.unfinished_share; share.compute_verdict() == cell.verdict) {
    return std::format("unfinished {} → {}", format_share(share.before), format_share(share.after));
  }
  if (cell.get_median().compute_verdict() == cell.verdict || cell.get_tail().compute_verdict() == cell.verdict)
    return "";
  const MetricDifference& p10 = cell.percentiles_ms.front();
  return std::format("P{} {} ms", p10.percent, format_ms_delta(p10.change.value));
}

Table build_comparison_table(const Comparison& comparison, const CellLabels& labels) {
  Table table{{{"B less A, ms"},
               {"P50 of A", Table::Align::right},
               {"ΔP50", Table::Align::right},
               {.close = true},
               {"ΔP95", Table::Align::right},
               {.close = true},
               {"verdict"},
               {.close = true}}};
  for (std::size_t i = 0; i < comparison.cells.size(); ++i) {
    const CellComparison& cell = comparison.cells[i];
    std::vector<TableCell> row{labels.format_full_label(comparison.matching.pairs[i].before)};
    if (cell.count_before > 0 && cell.count_after > 0) {
      const Estimate& median = cell.get_median().change;
      const Estimate& tail = cell.get_tail().change;
      row.insert(row.end(), {quantity::Milliseconds{cell.get_median().before},
                             quantity::MillisecondsDelta{median.value},
                             {quantity::MillisecondsDeltaInterval{median}, Tone::dim},
                             quantity::MillisecondsDelta{tail.value},
                             cell.has_tail_interval ? TableCell{quantity::MillisecondsDeltaInterval{tail}, Tone::dim}
                                                    : TableCell{"(too few)", Tone::dim}});
    }
    row.resize(6);
    row.emplace_back(get_key(cell.verdict), get_verdict_tone(cell.verdict));
    if (const std::string reason = describe_verdict_reason(cell); !reason.empty())
      row.emplace_back("(" + reason + ")", Tone::dim);
    table.add_row(std::move(row));
  }
  return table;
}

void add_changes(Document& document, const Comparison& comparison) {
  if (comparison.environment.empty()) document.add_line("A and B have the same kernel, libraries and processor.");
  if (comparison.matching.settings.empty() && comparison.environment.empty()) return;
  document.add_heading("What differs between A and B");
  for (const auto* changes : {&comparison.matching.settings, &comparison.environment}) {
    for (const auto& [name, before, after] : *changes) {
      document.add_indented("  ", std::format("{}: {} → {}", name, before, after));
    }
  }
}

void add_unmatched_cells(Document& document, const Results& results, std::span<const std::uint32_t> indices,
                         char file_name) {
  constexpr std::size_t max_listed_count = 5;
  if (indices.empty()) return;
  const CellLabels labels{results.get_cells(), results.get_header().source};
  std::string text = std::format("Not compared, being only in {}:", file_name);
  for (std::size_t i = 0; i < std::min(indices.size(), max_listed_count); ++i) {
    text += std::format("{} {}", i == 0 ? "" : ";", labels.format_full_label(indices[i]));
  }
  if (indices.size() > max_listed_count) text += std::format("; and {} more", indices.size() - max_listed_count);
  document.add_paragraph(text + ".");
}

struct ShortfallText {
  std::string_view key;
  std::string_view sentence;
};

ShortfallText describe_shortfall(Shortfall shortfall) {
  constexpr auto texts = std::to_array<ShortfallText>({
      {"different-sources",
       "A and B were not measured in the same way. Compare two files of 'run', of 'run --target' or of 'exec'."},
      {"no-common-cell", "No cell of A has the settings of a cell of B. 'pqshake summary' lists each file's cells."},
      {"unmatched-cells", "Some cells have no counterpart. Measure both files with the same settings."},
      {"partial-a", "A is partial. Complete it with --continue."},
      {"partial-b", "B is partial. Complete it with --continue."},
      {"no-success", "In B, a cell has no successful handshake to compare."},
  });
  return texts.at(std::to_underlying(shortfall));
}

void add_shortfalls(Document& document, const Comparison& comparison) {
  if (comparison.shortfalls.empty()) return;
  document.add_line({"The comparison is incomplete, and shows no pass.", Tone::bad});
  for (const Shortfall shortfall : comparison.shortfalls)
    document.add_indented("  ", describe_shortfall(shortfall).sentence);
}

void add_possible_slowdown(Document& document, const Comparison& comparison) {
  if (!comparison.shortfalls.empty() || comparison.count_cells(ComparisonVerdict::inconclusive) == 0) return;
  const auto format_slowdown = [&](auto percentile) {
    const double ms = comparison.get_possible_slowdown(percentile);
    return ms == unbounded ? std::string{"any amount"} : std::format("up to {} ms", format_ms(ms));
  };
  document.add_paragraph(std::format("These samples could have missed a slowdown of {} in P50, and of {} in P95.",
                                     format_slowdown(&CellComparison::get_median),
                                     format_slowdown(&CellComparison::get_tail)));
}

void add_comparison_verdict(Document& document, const Comparison& comparison) {
  if (!comparison.has_verdict()) return;
  std::string counts;
  for (const ComparisonVerdict verdict : {ComparisonVerdict::slower, ComparisonVerdict::faster, ComparisonVerdict::same,
                                          ComparisonVerdict::inconclusive}) {
    const std::int64_t count = comparison.count_cells(verdict);
    if (count > 0) counts += std::format("{}{} {}", counts.empty() ? "" : ", ", count, get_key(verdict));
  }
  constexpr std::array<std::string_view, 4> sentences{"B is slower", "B is faster", "B is the same as A",
                                                      "No difference is shown, but more samples might show one"};
  const ComparisonVerdict verdict = comparison.compute_verdict();
  document.add_line(concatenate_text(
      {{sentences.at(static_cast<std::size_t>(verdict)), get_verdict_tone(verdict)}, std::format(": {}.", counts)}));
}

Json build_difference_json(const MetricDifference& difference) {
  return {{"a", difference.before},
          {"b", difference.after},
          {"difference", to_json(difference.change)},
          {"smallest_effect", difference.margin},
          {"verdict", get_key(difference.compute_verdict())}};
}

Json build_changes_json(std::span<const ValueChange> changes) {
  Json json = Json::array();
  for (const auto& [name, before, after] : changes) json.push_back({{"name", name}, {"a", before}, {"b", after}});
  return json;
}

}  // namespace

Document build_comparison_document(const Results& before, const Results& after, const Comparison& comparison) {
  Document document;
  if (!comparison.cells.empty()) {
    const CellLabels labels{before.get_cells(), before.get_header().source};
    document.title = "A: " + labels.get_common_label();
    document.add_table(build_comparison_table(comparison, labels), Fit::to_terminal);
    const std::string legend =
        std::format("The intervals hold together with 95% confidence, over {}. The smallest effect that counts is {}.",
                    format_count(std::ssize(comparison.cells), "cell"), to_text(comparison.effect));
    document.add_indented("  ", {legend, Tone::dim});
    document.add_blank_line();
    add_changes(document, comparison);
    add_unmatched_cells(document, before, comparison.matching.only_before, 'A');
    add_unmatched_cells(document, after, comparison.matching.only_after, 'B');
    document.add_blank_line();
    add_comparison_verdict(document, comparison);
    add_possible_slowdown(document, comparison);
  }
  add_shortfalls(document, comparison);
  return document;
}

Json build_comparison_json(const Results& before, const Comparison& comparison) {
  Json cells = Json::array();
  for (std::size_t i = 0; i < comparison.cells.size(); ++i) {
    const CellComparison& cell = comparison.cells[i];
    const CellPair pair = comparison.matching.pairs[i];
    Json json = to_json(get_cell_fields(before.get_cell(pair.before), before.get_header().source));
    json.update({{"cell_a", pair.before},
                 {"cell_b", pair.after},
                 {"n_a", cell.count_before},
                 {"n_b", cell.count_after},
                 {"verdict", get_key(cell.verdict)}});
    for (const MetricDifference& time : cell.percentiles_ms)
      json[std::format("p{}_ms", time.percent)] = build_difference_json(time);
    json["unfinished_share"] = build_difference_json(cell.unfinished_share);
    cells.push_back(std::move(json));
  }
  Json shortfalls = Json::array();
  for (const Shortfall shortfall : comparison.shortfalls) shortfalls.push_back(describe_shortfall(shortfall).key);
  return {{"verdict", comparison.has_verdict() ? get_key(comparison.compute_verdict()) : "incomplete"},
          {"shortfalls", std::move(shortfalls)},
          {"possible_slowdown_ms",
           {{"p50", comparison.get_possible_slowdown(&CellComparison::get_median)},
            {"p95", comparison.get_possible_slowdown(&CellComparison::get_tail)}}},
          {"confidence_of_each", compute_corrected_confidence(comparison.cells.size())},
          {"settings", build_changes_json(comparison.matching.settings)},
          {"environment", build_changes_json(comparison.environment)},
          {"only_in_a", comparison.matching.only_before},
          {"only_in_b", comparison.matching.only_after},
          {"cells", std::move(cells)}};
}

}  // namespace pqshake::report
