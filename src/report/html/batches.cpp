#include "report/batches.h"

#include <algorithm>
#include <format>

#include "report/html/sections.h"
#include "report/labels.h"

namespace pqshake::report {
namespace {

using namespace analysis;

constexpr std::size_t max_recheck_count = 20;
constexpr std::size_t max_batch_row_count = 20'000;

Figure build_batch_figure(const ReportData& data, std::span<const BatchFit> fits) {
  Figure figure{.chart = "batches",
                .title = "Each batch by itself",
                .caption =
                    "The batches of all cells ran interleaved, in random order. A red ring marks a flagged one. A "
                    "percentile among the time-outs is drawn at the deadline.",
                .columns = {"view", "series", "batch", "statistic", "ms", "flagged", "deadline_ms"}};
  const BatchFit worst_fit = std::ranges::min(fits, {}, &BatchFit::corrected_p_value);
  const ComparisonGroup* default_group = &data.select_default_group();
  for (const ComparisonGroup& group : data.comparison_groups) {
    if (figure.rows.size() > max_batch_row_count && &group != default_group) continue;
    for (const std::uint32_t cell : group.cells) {
      if (worst_fit.flagged && cell == worst_fit.cell) default_group = &group;
      for (const BatchFit& fit : std::ranges::equal_range(fits, cell, {}, &BatchFit::cell)) {
        for (const int percent : {50, 95}) {
          figure.rows.push_back({group.name, data.get_series(cell), fit.batch, std::format("P{}", percent),
                                 fit.times.estimate_percentile(percent / 100.0).value, fit.flagged ? 1 : 0,
                                 to_ms(data.results.get_cell(cell).timeout)});
        }
      }
    }
  }
  figure.options = {{"view", default_group->name},
                    {"conditions", data.prepend_common_group(data.describe_unnamed_settings())}};
  return figure;
}

void add_rechecks(Document& page, const ReportData& data) {
  const std::vector<RecheckVerdict>& verdicts = data.batches.verdicts;
  if (verdicts.empty()) return;
  const CellLabels labels{data.results.get_cells(), data.results.get_header().source};
  Figure figure{.chart = "dots",
                .title = "Cells measured again with fresh seeds",
                .caption =
                    "Lines are 95% intervals. Each cell is followed by its recheck, and by whether what set it apart "
                    "came back. The fresh samples count nowhere else.",
                .options = {{"conditions", data.prepend_common_group(labels.get_common_label())}},
                .columns = {"label", "series", "statistic", "ms", "low_ms", "high_ms", "deadline_ms"}};
  const auto add_percentile_rows = [&](std::uint32_t cell, const std::string& label, const Distribution& times) {
    for (const int percent : reported_percents) {
      const Estimate time = times.estimate_percentile(percent / 100.0);
      const bool has_interval = times.has_percentile_interval(percent / 100.0);
      figure.rows.push_back({label, data.get_series(cell), std::format("P{}", percent), time.value,
                             has_interval ? time.low : Field{}, has_interval ? time.high : Field{},
                             to_ms(data.results.get_cell(cell).timeout)});
    }
  };
  for (const RecheckVerdict& verdict : std::span{verdicts}.first(std::min(verdicts.size(), max_recheck_count))) {
    if (verdict.verdict == Recurrence::unfinished) continue;
    add_percentile_rows(verdict.cell, labels.format_full_label(verdict.cell),
                        read_cell_times(data.results, verdict.cell).times);
    add_percentile_rows(verdict.cell, std::format("↳ again: {} (cell {})", get_title(verdict.verdict), verdict.recheck),
                        read_cell_times(data.results, verdict.recheck).times);
  }
  page.add_figure(figure);
  page.add_details("The recheck's verdicts", build_rechecks_document(data.results, verdicts));
}

}  // namespace

void add_batches(Document& page, const ReportData& data) {
  const std::vector<BatchFit>& fits = data.batches.fits;
  page.add_section("batches", "Batches and rechecks");
  if (std::ranges::any_of(fits, [](const BatchFit& fit) { return fit.batch > 0 && fit.times.get_size() > 1; })) {
    page.append_document(build_outliers_document(data.results, fits, /*folds_long_list=*/true));
    page.add_figure(build_batch_figure(data, fits));
  }
  add_rechecks(page, data);
}

}  // namespace pqshake::report
