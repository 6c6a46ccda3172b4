#include <algorithm>

#include "report/html/sections.h"
#include "report/labels.h"

namespace pqshake::report {
namespace {

/// The points of the complementary CDF, without those that are too close to distinguish in a chart.
void add_curve(Figure& figure, const ComparisonGroup& group, const ReportData& data, std::uint32_t cell) {
  constexpr double min_time_ratio = 1.03;
  constexpr double min_share_ratio = 1.6;
  const analysis::Distribution& distribution = data.explanation.cells[cell].causes.times;
  const auto times = distribution.get_success_times();
  const auto get_share_from = [&](std::size_t rank) {
    return 1 - static_cast<double>(rank) / static_cast<double>(distribution.get_size());
  };
  const auto add_point = [&](double ms, std::size_t rank, int unfinished) {
    // A logarithmic axis has no 0.
    if (ms <= 0) return;
    figure.rows.push_back(
        {group.name, data.get_series(cell), distribution.get_size(), ms, get_share_from(rank), unfinished});
  };
  std::size_t drawn = 0;
  for (std::size_t rank = 0; rank < times.size(); ++rank) {
    const bool is_endpoint = rank == 0 || rank + 1 == times.size();
    // A cluster's last sample is kept as well as its first, so that the plateau after it lies at the right height.
    if (is_endpoint || times[rank] > times[drawn] * min_time_ratio || times[rank + 1] > times[rank] * min_time_ratio ||
        get_share_from(drawn) > get_share_from(rank) * min_share_ratio) {
      add_point(times[rank], rank, 0);
      drawn = rank;
    }
  }
  if (std::ssize(times) < distribution.get_size())
    add_point(to_ms(data.results.get_cell(cell).timeout), times.size(), 1);
}

}  // namespace

void add_tail(Document& page, const ReportData& data) {
  if (data.comparison_groups.empty()) return;
  Figure figure{.chart = "tail",
                .title = "The share of handshakes that take longer than a given time",
                .caption =
                    "Each curve ends at its slowest handshake or, if some timed out or failed, at the deadline and "
                    "the height of their share. Under loss, each cliff is a retransmission timer.",
                .options = data.make_comparison_options(),
                .columns = {"view", "series", "n", "ms", "share_slower", "unfinished"}};
  for (const ComparisonGroup& group : data.comparison_groups) {
    for (const std::uint32_t cell : group.cells) {
      if (data.has_times(cell)) add_curve(figure, group, data, cell);
    }
  }
  page.add_section("tail", "The tail");
  page.add_figure(figure);
}

void add_deadlines(Document& page, const ReportData& data) {
  constexpr std::size_t max_cell_count = 40;
  Figure figure{
      .chart = "deadlines",
      .title = "Handshakes that missed the deadline or failed",
      .caption = "Lines are exact 95% intervals. Conditions under which every handshake succeeded are left out.",
      .columns = {"view", "label", "series", "unfinished", "n", "share", "low", "high"}};
  const auto count_unfinished = [&](std::uint32_t cell) {
    return data.summary.cells[cell].n - data.summary.cells[cell].ok;
  };
  std::int64_t max_unfinished_count = 0;
  std::string initial_view;
  const auto& experiments = data.results.get_header().plan.experiments;
  for (const Experiment& experiment : experiments) {
    const CellLabels shared{data.results.get_cells(), experiment.cells, data.results.get_header().source};
    const std::string view =
        (experiments.size() > 1 ? experiment.name + ": " : "") + data.prepend_common_group(shared.get_common_label());
    std::vector<std::uint32_t> cells;
    for (const ComparisonGroup& group : data.group_cells(experiment.cells, experiment.cells.size())) {
      if (std::ranges::any_of(group.cells, count_unfinished))
        cells.insert(cells.end(), group.cells.begin(), group.cells.end());
    }
    cells.resize(std::min(cells.size(), max_cell_count));
    const auto labels = data.make_row_labels(experiment.cells);
    std::int64_t sum = 0;
    for (const std::uint32_t cell : cells) {
      const std::int64_t n = data.summary.cells[cell].n;
      const auto [share, low, high] = analysis::estimate_proportion(count_unfinished(cell), n);
      figure.rows.push_back(
          {view, labels.at(cell), data.get_series(cell), count_unfinished(cell), n, share, low, high});
      sum += count_unfinished(cell);
    }
    if (sum > max_unfinished_count) std::tie(max_unfinished_count, initial_view) = std::pair{sum, view};
  }
  figure.options = {{"view", initial_view}};
  page.add_figure(figure);
}

}  // namespace pqshake::report
