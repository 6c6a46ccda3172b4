// The sections for the surveys that a results file stores: anatomy, thresholds and drop maps.

#include <algorithm>
#include <utility>

#include "analysis/survey_json.h"
#include "model/survey.h"
#include "report/anatomy.h"
#include "report/drops.h"
#include "report/html/sections.h"
#include "report/labels.h"
#include "report/thresholds.h"

namespace pqshake::report {
namespace {

constexpr std::size_t max_surveyed_cell_count = 60;

/// Labels the cells by the settings that affect `survey`.
SurveyLayout make_page_layout(const ReportData& data, Survey survey, std::span<const std::uint32_t> cell_indices) {
  const auto clear_ignored_settings = [&](Cell& cell) {
    const PathSpec path = cell.path;
    cell.path.loss = {};
    cell.samples = Cell{}.samples;
    if (survey == Survey::drops) return;
    SeriesSettings{.path = true}.copy_values(cell, Cell{});
    cell.path = {
        .path_mtu = path.path_mtu, .icmp = path.icmp, .mss_clamp = path.mss_clamp, .middlebox = path.middlebox};
    cell.cpu = {};
  };
  const auto names = data.make_labels(cell_indices, [&](Cell& cell) {
    clear_ignored_settings(cell);
    data.clear_common_group(cell);
  });
  const auto views = data.make_labels(cell_indices, [&](Cell& cell) {
    clear_ignored_settings(cell);
    cell = data.clear_series(std::move(cell));
  });
  std::vector<Cell> cells;
  cells.reserve(cell_indices.size());
  for (const std::uint32_t index : cell_indices)
    clear_ignored_settings(cells.emplace_back(data.results.get_cell(index)));
  std::string shared_settings = CellLabels{cells, data.results.get_header().source}.get_common_label();
  if (survey != Survey::drops)
    shared_settings = remove_label_item(shared_settings, "rtt " + find_setting("rtt")->print(Cell{}));
  SurveyLayout layout{.graphics = Graphics::charts, .shared_settings = data.prepend_common_group(shared_settings)};
  const std::vector<std::string> series_names = data.make_series_names(cell_indices, clear_ignored_settings);
  for (std::size_t i = 0; i < cell_indices.size(); ++i) {
    const std::string& series = series_names[i];
    layout.labels.push_back({names[i].empty() ? series : names[i], series, views[i]});
  }
  return layout;
}

/// Appends `make_document(results, layout)` for the first cells of `survey`, if the file has it.
void append_survey(Document& page, const ReportData& data, Survey survey, const auto& decode_survey,
                   const auto& make_document) {
  const auto [cell_indices, results] = decode_survey(data.results.read_documents(), data.results.get_cells());
  const std::size_t count = std::min(results.size(), max_surveyed_cell_count);
  if (count == 0) return;
  page.append_document(make_document(std::span{results}.first(count),
                                     make_page_layout(data, survey, std::span{cell_indices}.first(count))));
}

}  // namespace

void add_bytes(Document& page, const ReportData& data) {
  page.add_section("bytes", "Bytes");
  append_survey(
      page, data, Survey::anatomy, analysis::decode_anatomy_survey, [&](auto handshakes, const SurveyLayout& layout) {
        return build_layer_bytes_document(handshakes, layout, data.results.get_header().source != RunKind::exec);
      });
}

void add_segments(Document& page, const ReportData& data) {
  page.add_section("segments", "Segments");
  append_survey(page, data, Survey::thresholds, analysis::decode_thresholds_survey, build_thresholds_document);
}

void add_drop_maps(Document& page, const ReportData& data) {
  page.add_section("drops", "Drop map");
  append_survey(page, data, Survey::drops, analysis::decode_drops_survey, build_drops_document);
}

}  // namespace pqshake::report
