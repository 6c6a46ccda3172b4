#include "report/html/report_data.h"

#include <algorithm>
#include <format>
#include <map>
#include <set>
#include <tuple>

#include "report/labels.h"

namespace pqshake::report {
namespace {

// The label that `CellLabels` gives a handshake without distinguishing settings.
constexpr std::string_view placeholder_label = "handshake";

// More curves than this cannot be told apart in one chart.
constexpr std::size_t max_series_count = 14;

void copy_map_entry(auto& to, const auto& from, const std::string& key) {
  to.erase(key);
  if (const auto entry = from.find(key); entry != from.end()) to.insert(*entry);
}

/// Stops counting above `max_series_count`.
std::size_t count_series(std::span<const Cell> cells, const SeriesSettings& settings) {
  std::vector<Cell> distinct_values;
  for (const Cell& cell : cells) {
    Cell values;
    settings.copy_values(values, cell);
    if (!std::ranges::contains(distinct_values, values)) distinct_values.push_back(std::move(values));
    if (distinct_values.size() > max_series_count) break;
  }
  return distinct_values.size();
}

SeriesSettings select_series_settings(std::span<const Cell> cells, const analysis::Summary& summary) {
  const auto is_baseline = [&](std::string_view key) {
    return std::ranges::all_of(summary.cells, [&](const analysis::CellSummary& cell) {
      return !cell.baseline || cell.baseline_setting->key == key;
    });
  };
  const auto has_variation = [&](const SeriesSettings& settings) { return count_series(cells, settings) > 1; };
  const auto add_transport = [&](const SeriesSettings& settings) {
    SeriesSettings extended = settings;
    extended.endpoints = true;
    const bool transports_vary =
        std::ranges::adjacent_find(cells, std::not_equal_to{}, &Cell::transport) != cells.end();
    return transports_vary && count_series(cells, extended) <= max_series_count ? extended : settings;
  };
  if (is_baseline("cert") && has_variation({.cert = true})) return add_transport({.cert = true});
  for (const SeriesSettings settings : {SeriesSettings{.group = true}, {.cert = true}, {.handshake = true}}) {
    if (has_variation(settings)) return add_transport(settings);
  }
  for (const SeriesSettings settings : {SeriesSettings{.endpoints = true}, {.path = true}}) {
    if (has_variation(settings) && count_series(cells, settings) <= max_series_count) return settings;
  }
  return {};
}

}  // namespace

void SeriesSettings::copy_values(Cell& to, const Cell& from) const {
  if (group) {
    to.handshake.shares = from.handshake.shares;
    copy_map_entry(to.labels, from.labels, "group");
  }
  if (cert) {
    to.handshake.cert = from.handshake.cert;
    copy_map_entry(to.handshake.files, from.handshake.files, "cert");
    copy_map_entry(to.labels, from.labels, "cert");
  }
  if (handshake) {
    std::vector<std::string> shares = std::move(to.handshake.shares);
    to.handshake = from.handshake;
    to.handshake.shares = std::move(shares);
    copy_map_entry(to.labels, from.labels, "cert");
  }
  if (endpoints)
    std::tie(to.transport, to.tcp, to.quic, to.cpu) = std::tie(from.transport, from.tcp, from.quic, from.cpu);
  if (path) {
    std::tie(to.path, to.path_name, to.path_mix) = std::tie(from.path, from.path_name, from.path_mix);
    copy_map_entry(to.labels, from.labels, "path");
  }
}

ReportData::ReportData(const Results& file, const analysis::Explanation& file_explanation,
                       const analysis::BatchAnalysis& file_batches)
    : results{file},
      explanation{file_explanation},
      batches{file_batches},
      groups_vary_{count_series(file.get_cells(), {.group = true}) > 1},
      certificates_vary_{count_series(file.get_cells(), {.cert = true}) > 1},
      series_settings_{select_series_settings(file.get_cells(), summary)} {
  series_of_cells_ = make_series_names(explanation.selected_cells, [](Cell&) {});
  comparison_groups = group_cells(explanation.selected_cells);
}

std::vector<std::string> ReportData::make_series_names(std::span<const std::uint32_t> cells,
                                                       const std::function<void(Cell&)>& clear_settings) const {
  std::vector<std::string> names = make_labels(cells, [&](Cell& cell) {
    clear_settings(cell);
    Cell values;
    series_settings_.copy_values(values, cell);
    cell = std::move(values);
  });
  std::ranges::replace(names, std::string{}, find_common_group().value_or(std::string{placeholder_label}));
  return names;
}

std::vector<std::string> ReportData::list_series() const {
  std::set<std::string_view> seen;
  std::vector<std::string> names;
  for (const std::string& name : series_of_cells_) {
    if (seen.insert(name).second) names.push_back(name);
  }
  return names;
}

std::optional<std::string> ReportData::find_common_group() const {
  const Setting& group = *find_setting("group");
  if (groups_vary_ || !applies_to(group, results.get_header().source)) return std::nullopt;
  return format_group(results.get_cell(0));
}

Cell ReportData::clear_series(Cell cell) const {
  series_settings_.copy_values(cell, Cell{});
  clear_common_group(cell);
  return cell;
}

void ReportData::clear_common_group(Cell& cell) const {
  if (!groups_vary_) SeriesSettings{.group = true}.copy_values(cell, Cell{});
}

bool ReportData::has_times(std::uint32_t cell) const {
  return summary.cells[cell].n > 0 && !summary.cells[cell].lacks_metric;
}

std::string ReportData::prepend_common_group(std::string_view settings) const {
  const std::optional<std::string> group = find_common_group();
  return group ? std::format("group {}{}{}", *group, settings.empty() ? "" : ", ", settings) : std::string{settings};
}

std::vector<NamedField> ReportData::make_time_options(std::string_view settings) const {
  std::vector<NamedField> options{{"conditions", prepend_common_group(settings)}};
  if (summary.metric != analysis::default_metric) options.push_back({"metric", std::string{summary.metric}});
  return options;
}

std::string ReportData::describe_unnamed_settings() const {
  const RunKind source = results.get_header().source;
  std::vector<Cell> series_values(results.get_cells().size());
  for (std::size_t i = 0; i < series_values.size(); ++i)
    series_settings_.copy_values(series_values[i], results.get_cell(i));
  std::string settings = CellLabels{series_values, source}.get_common_label();
  if (!series_settings_.path) settings = remove_label_item(settings, "rtt " + find_setting("rtt")->print(Cell{}));
  if (certificates_vary_ || results.get_cell(0).handshake.cert != HandshakeSpec{}.cert)
    settings = remove_label_item(settings, "cert " + HandshakeSpec{}.cert);
  return settings;
}

std::vector<NamedField> ReportData::make_comparison_options() const {
  std::vector<NamedField> options = make_time_options(describe_unnamed_settings());
  options.push_back({"view", select_default_group().name});
  options.push_back({"menu", "conditions"});
  return options;
}

std::vector<std::string> ReportData::make_labels(std::span<const std::uint32_t> cells,
                                                 const std::function<void(Cell&)>& clear_settings) const {
  std::vector<Cell> cleared_cells;
  for (const std::uint32_t index : cells) {
    clear_settings(cleared_cells.emplace_back(results.get_cell(index)));
    cleared_cells.back().experiment.clear();
  }
  const CellLabels names{cleared_cells, results.get_header().source};
  std::vector<std::string> texts;
  texts.reserve(cleared_cells.size());
  for (std::uint32_t i = 0; i < cleared_cells.size(); ++i)
    texts.push_back(remove_label_item(names.format_full_label(i), placeholder_label));
  return texts;
}

std::map<std::uint32_t, std::string> ReportData::make_row_labels(std::span<const std::uint32_t> cells) const {
  const auto texts = make_labels(cells, [&](Cell& cell) { clear_common_group(cell); });
  std::map<std::uint32_t, std::string> result;
  for (std::size_t i = 0; i < cells.size(); ++i) result[cells[i]] = texts[i].empty() ? get_series(cells[i]) : texts[i];
  return result;
}

std::string ReportData::format_group_name(std::uint32_t cell) const {
  const Cell conditions = clear_series(results.get_cell(cell));
  const bool names_certificate =
      (certificates_vary_ && !series_settings_.cert) || conditions.handshake.cert != HandshakeSpec{}.cert;
  std::string name = format_settings(conditions, results.get_header().source, CertificateLabel{names_certificate});
  // Labels always have an RTT, and the one of a cleared path is not the cells'.
  if (series_settings_.path) name = remove_label_item(name, "rtt " + find_setting("rtt")->print(conditions));
  if (groups_vary_ && !series_settings_.group) name.insert(0, std::format("group {}, ", format_group(conditions)));
  return name;
}

std::vector<ComparisonGroup> ReportData::group_cells(std::span<const std::uint32_t> cells,
                                                     std::size_t max_count) const {
  std::map<std::string, std::size_t> group_indices;
  std::set<std::string> names;
  std::vector<ComparisonGroup> result;
  for (const std::uint32_t index : cells) {
    if (summary.cells[index].n == 0) continue;
    const std::size_t group_index =
        group_indices.try_emplace(compute_identity(clear_series(results.get_cell(index))), group_indices.size())
            .first->second;
    if (group_index >= max_count) continue;
    if (group_index == result.size()) {
      std::string name = format_group_name(index);
      if (names.contains(name)) name += std::format(" ({}, cell {})", results.get_cell(index).experiment, index);
      result.push_back({*names.insert(name).first});
    }
    result[group_index].cells.push_back(index);
  }
  return result;
}

const ComparisonGroup& ReportData::select_default_group() const {
  return *std::ranges::max_element(comparison_groups, {}, [&](const ComparisonGroup& group) {
    const PathSpec& path = results.get_cell(group.cells.front()).path;
    return std::tuple{group.cells.size(), path.loss[Direction::up].value + path.loss[Direction::down].value, path.rtt};
  });
}

}  // namespace pqshake::report
