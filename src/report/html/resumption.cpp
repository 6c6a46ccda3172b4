#include "report/html/sections.h"
#include "report/labels.h"

namespace pqshake::report {

void add_resumption(Document& page, const ReportData& data) {
  constexpr std::size_t max_cell_count = 100;
  std::vector<std::uint32_t> cells;
  for (std::uint32_t cell = 0; cell < data.summary.cells.size() && cells.size() < max_cell_count; ++cell) {
    if (data.summary.cells[cell].has_speed_up()) cells.push_back(cell);
  }
  if (cells.empty()) return;
  const CellLabels labels{data.results.get_cells(), cells, data.results.get_header().source};
  const auto row_labels = data.make_row_labels(cells);
  Figure figure{
      .chart = "speed_up",
      .title = "The time that resumption saves",
      .caption =
          "The median of a full handshake minus that of a resumed one, with its 95% interval. Resumption "
          "omits the certificates and their signatures. Unless that or early data saves a round trip, the gain is "
          "only their processor time and their bytes.",
      .options = data.make_time_options(labels.get_common_label()),
      .columns = {"cell", "label", "series", "n", "full_ms", "resumed_ms", "saved_ms", "saved_low_ms", "saved_high_ms",
                  "speed_up", "low", "high"}};
  for (const std::uint32_t cell : cells) {
    const analysis::CellSummary& resumed = data.summary.cells[cell];
    const std::uint32_t full_cell = *resumed.full_handshake;
    const analysis::Estimate saved =
        analysis::estimate_differences(data.summary.times[full_cell], data.summary.times[cell]).percentiles_ms[0];
    figure.rows.push_back({cell, row_labels.at(cell), data.get_series(cell), resumed.n,
                           data.summary.cells[full_cell].percentiles_ms[0].value, resumed.percentiles_ms[0].value,
                           saved.value, saved.low, saved.high, resumed.speed_up.value, resumed.speed_up.low,
                           resumed.speed_up.high});
  }
  page.add_section("resumption", "Resumption");
  page.add_figure(figure);
}

}  // namespace pqshake::report
