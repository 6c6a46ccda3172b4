#include <algorithm>
#include <cmath>
#include <format>

#include "report/explain.h"
#include "report/html/sections.h"
#include "report/labels.h"

namespace pqshake::report {
namespace {

using namespace analysis;

/// `explain`'s table of that kind, for each experiment that has one.
void add_explanation_tables(Document& page, const ReportData& data, ExplanationTable::Kind kind,
                            std::string_view name) {
  const auto& experiments = data.results.get_header().plan.experiments;
  Document tables;
  for (const Experiment& experiment : experiments) {
    for (ExplanationTable& found : build_explanation_tables(data.results.get_header(), data.explanation, experiment)) {
      if (found.kind != kind) continue;
      tables.add_paragraph({(experiments.size() > 1 ? experiment.name + ". " : "") + found.legend, Tone::dim});
      tables.add_table(std::move(found.table));
    }
  }
  page.add_details(name, std::move(tables));
}

}  // namespace

void add_amplification(Document& page, const ReportData& data) {
  add_explanation_tables(page, data, ExplanationTable::Kind::loss, "Table: how much loss amplifies each percentile");
}

void add_serialization(Document& page, const ReportData& data) {
  constexpr std::size_t max_row_count = 3000;
  Figure figure{.chart = "serialization",
                .title = "Time on a narrow link: estimated against measured",
                .caption =
                    "An estimate is the bytes of both directions divided by the rate. On the dashed line it would be "
                    "exact. Only handshakes that lost no packet count.",
                .columns = {"view", "label", "series", "from_payload_ms", "from_ip_bytes_ms", "measured_ms", "low_ms",
                            "high_ms"}};
  const CellLabels labels{data.results.get_cells(), data.results.get_header().source};
  const auto add_view = [&](const char* view, const auto& get_cost) {
    for (std::uint32_t cell = 0; cell < data.explanation.cells.size() && figure.rows.size() < max_row_count; ++cell) {
      const auto& link = data.explanation.cells[cell].serialization;
      const std::optional<ByteCost> cost = link ? get_cost(*link) : std::nullopt;
      if (!cost || !std::isfinite(cost->measured_ms.value)) continue;
      if (figure.options.empty())
        figure.options = {{"view", view}, {"conditions", data.prepend_common_group(labels.get_common_label())}};
      figure.rows.push_back({view, labels.format_full_label(cell), data.get_series(cell), cost->estimated.payload_ms,
                             cost->estimated.ip_ms, cost->measured_ms.value, cost->measured_ms.low,
                             cost->measured_ms.high});
    }
  };
  add_view("What each adds to its baseline", [](const Serialization& link) { return link.over_baseline; });
  add_view("What the limit adds to an unlimited link", [](const Serialization& link) { return link.over_unlimited; });
  add_view("Serialization on the critical path", [](const Serialization& link) {
    return std::optional{ByteCost{link.estimated, {link.on_critical_path_ms, unbounded, unbounded}}};
  });
  page.add_section("serialization", "Serialization");
  page.add_figure(figure);
  add_explanation_tables(page, data, ExplanationTable::Kind::serialization, "Table: estimates and measurements");
}

void add_causes(Document& page, const ReportData& data) {
  const auto is_traced = [](const ExplainedCell& cell) { return cell.causes.has_traces(); };
  if (std::ranges::none_of(data.explanation.cells, is_traced)) return;
  Figure figure{
      .chart = "causes",
      .title = "Where the time goes",
      .caption =
          "Mean time along the critical path, for the middle 2% of handshakes and for the slowest. The panels "
          "have scales of their own. One that missed the deadline counts up to it.",
      .options = data.make_comparison_options(),
      .columns = {"view", "handshakes", "label", "n", "cause", "rank", "ms"}};
  for (const ComparisonGroup& group : data.comparison_groups) {
    for (const Slice slice : {Slice::typical, Slice::slowest_5, Slice::slowest_1}) {
      for (const std::uint32_t cell : group.cells) {
        for (const Cause cause : all_causes) {
          const Duration time = data.explanation.cells[cell].causes[slice].mean[cause];
          if (time == Duration{}) continue;
          figure.rows.push_back({group.name, std::string{get_title(slice)}, data.get_series(cell),
                                 data.summary.cells[cell].n, std::string{get_title(cause)}, static_cast<int>(cause),
                                 to_ms(time)});
        }
      }
    }
  }
  page.add_section("causes", "Causes");
  if (data.summary.metric != default_metric)
    page.add_paragraph(
        std::format("Causes and packet diagrams explain {}, not {}.", default_metric, data.summary.metric));
  page.add_figure(figure);
  add_explanation_tables(page, data, ExplanationTable::Kind::causes, "Table: causes");
  add_explanation_tables(page, data, ExplanationTable::Kind::data,
                         "Table: bytes and packets that each handshake needs");
  add_explanation_tables(page, data, ExplanationTable::Kind::added,
                         "Table: what each adds to its baseline, and through what");
}

}  // namespace pqshake::report
