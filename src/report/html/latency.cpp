// Percentiles: for each experiment, the kind of chart that its axes call for.

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <set>

#include "report/html/sections.h"
#include "report/summary.h"

namespace pqshake::report {
namespace {

using analysis::reported_percents;
using CellIndexSpan = std::span<const std::uint32_t>;
using enum Direction;

// An experiment is drawn as lines if a numeric setting has at least three values, else as one row per cell if it is
// small, else as a shaded table of paths, and otherwise as rows for one set of conditions at a time.
constexpr std::size_t max_sweep_count = 4;  // Figures for one experiment.
constexpr std::size_t max_sweep_cell_count = 4000;
constexpr std::size_t max_dot_count = 30;
constexpr std::size_t max_grid_column_count = 14;
constexpr std::size_t max_grid_row_count = 80;

/// A setting that can run along a chart's horizontal axis.
struct ChartAxis {
  std::string_view key;
  std::string_view column;
  std::string_view title;
  std::optional<double> (*get_value)(const Cell&);
};

std::optional<double> convert_to_megabits(std::optional<Rate> rate) {
  return rate ? std::optional{static_cast<double>(rate->bits_per_second) / 1e6} : std::nullopt;
}

std::optional<double> convert_to_percent(Probability share) { return 100 * share.value; }
std::optional<double> convert_to_double(std::optional<double> value) { return value; }

// Of two that fit equally, the earlier is used.
constexpr auto chart_axes = std::to_array<ChartAxis>({
    {"loss", "loss_pct", "Loss each way (%)",
     [](const Cell& c) {
       return c.path.loss[up] == c.path.loss[down] ? convert_to_percent(c.path.loss[up]) : std::nullopt;
     }},
    {"rate", "rate_mbit_s", "Rate each way (Mbit/s)",
     [](const Cell& c) {
       return c.path.rate[up] == c.path.rate[down] ? convert_to_megabits(c.path.rate[up]) : std::nullopt;
     }},
    {"rtt", "rtt_ms", "Round-trip time (ms)", [](const Cell& c) { return convert_to_double(to_ms(c.path.rtt)); }},
    {"loss_up", "loss_up_pct", "Loss to the server (%)",
     [](const Cell& c) { return convert_to_percent(c.path.loss[up]); }},
    {"loss_down", "loss_down_pct", "Loss to the client (%)",
     [](const Cell& c) { return convert_to_percent(c.path.loss[down]); }},
    {"rate_up", "rate_up_mbit_s", "Rate up (Mbit/s)",
     [](const Cell& c) { return convert_to_megabits(c.path.rate[up]); }},
    {"rate_down", "rate_down_mbit_s", "Rate down (Mbit/s)",
     [](const Cell& c) { return convert_to_megabits(c.path.rate[down]); }},
    {"jitter", "jitter_ms", "Jitter (ms)", [](const Cell& c) { return convert_to_double(to_ms(c.path.jitter)); }},
    {"mtu", "mtu", "MTU (bytes)", [](const Cell& c) { return convert_to_double(c.tcp.mtu); }},
    {"path_mtu", "path_mtu", "Path MTU (bytes)", [](const Cell& c) { return convert_to_double(c.path.path_mtu); }},
    {"initcwnd", "initcwnd", "Initial window (segments)",
     [](const Cell& c) { return convert_to_double(c.tcp.initcwnd); }},
    {"chain", "chain", "Certificates sent", [](const Cell& c) { return convert_to_double(c.handshake.chain); }},
});

std::size_t count_distinct(const std::vector<std::string>& texts) {
  return std::set<std::string_view>{texts.begin(), texts.end()}.size();
}

/// The figures of one experiment.
class LatencyFigureBuilder {
 public:
  LatencyFigureBuilder(const ReportData& data, const Experiment& experiment, std::string description)
      : data_{data}, name_{experiment.name}, description_{std::move(description)} {
    std::ranges::copy_if(experiment.cells, std::back_inserter(cells_),
                         [&](std::uint32_t cell) { return data.has_times(cell); });
    labels_ = data.make_row_labels(cells_);
    for (const std::uint32_t cell : cells_) series_[cell] = data.get_series(cell);
  }

  [[nodiscard]] std::vector<Figure> build_figures() {
    if (cells_.empty()) return {};
    if (auto figures = build_sweep_figures(); !figures.empty()) return figures;
    if (cells_.size() <= max_dot_count) return {build_dot_figure({{"", cells_}})};
    if (auto figure = build_grid_figure()) return {std::move(*figure)};
    return {build_dot_figure(data_.group_cells(cells_))};
  }

 private:
  [[nodiscard]] Figure make_empty_figure(std::string_view chart, std::string_view detail, std::string_view key,
                                         std::vector<std::string_view> extra_columns) const {
    const bool is_only_experiment = data_.results.get_header().plan.experiments.size() == 1;
    Figure figure{
        chart, std::format("{}{}{}", is_only_experiment ? "Handshake time" : name_, detail.empty() ? "" : ": ", detail),
        std::string{key}, data_.make_time_options(description_)};
    figure.columns = {"cell", "label", "series", "statistic", "ms", "low_ms", "high_ms", "deadline_ms"};
    figure.columns.insert(figure.columns.end(), extra_columns.begin(), extra_columns.end());
    return figure;
  }

  void add_row(Figure& figure, std::uint32_t cell, std::string statistic, const analysis::Estimate& time,
               bool has_interval, const std::vector<Field>& extra_fields) const {
    auto& row = figure.rows.emplace_back(std::vector<Field>{
        cell, labels_.at(cell), series_.at(cell), std::move(statistic), time.value, has_interval ? time.low : Field{},
        has_interval ? time.high : Field{}, to_ms(data_.results.get_cell(cell).timeout)});
    row.insert(row.end(), extra_fields.begin(), extra_fields.end());
  }

  void add_percentile(Figure& figure, std::uint32_t cell, std::size_t percentile_index,
                      const std::vector<Field>& extra_fields) const {
    const analysis::CellSummary& summary = data_.summary.cells[cell];
    add_row(figure, cell, std::format("P{}", reported_percents.at(percentile_index)),
            summary.percentiles_ms.at(percentile_index), summary.has_interval.at(percentile_index), extra_fields);
  }

  /// The legend for the special marks that any of `cells` needs.
  [[nodiscard]] std::string describe_special_marks(CellIndexSpan cells) const {
    bool lacks_interval = false;
    bool has_unbounded = false;
    for (const std::uint32_t cell : cells) {
      lacks_interval |= !data_.summary.cells[cell].has_interval.back();
      has_unbounded |= !std::isfinite(data_.summary.cells[cell].percentiles_ms.back().value);
    }
    return std::format("{}{}", lacks_interval ? " A pale mark has too few samples for one." : "",
                       has_unbounded ? " A mark with an arrow is among the time-outs or failures." : "");
  }

  /// The axis with the most values, if one has three.
  [[nodiscard]] const ChartAxis* find_longest_axis() const {
    const auto count_values = [&](const ChartAxis& axis) {
      std::set<std::optional<double>> values;
      for (const std::uint32_t cell : cells_) values.insert(axis.get_value(data_.results.get_cell(cell)));
      return values.contains(std::nullopt) ? 0 : values.size();
    };
    const auto* longest = std::ranges::max_element(chart_axes, {}, count_values);
    return count_values(*longest) >= 3 ? longest : nullptr;
  }

  [[nodiscard]] std::vector<Figure> build_sweep_figures() {
    const ChartAxis* axis = find_longest_axis();
    if (!axis || cells_.size() > max_sweep_cell_count) return {};
    const Setting& setting = *find_setting(axis->key);
    const auto clear_axis = [&](Cell& cell) { setting.parse(cell, setting.get_default_text()); };
    const auto other_settings = data_.make_labels(cells_, [&](Cell& cell) {
      cell = data_.clear_series(std::move(cell));
      clear_axis(cell);
    });
    // The axis may be among the settings of the series. Each line then needs a name without it.
    const auto line_names = data_.make_series_names(cells_, clear_axis);
    std::map<std::string_view, std::vector<std::uint32_t>> parts;
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> line_sizes;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      parts[other_settings[i]].push_back(cells_[i]);
      ++line_sizes[{other_settings[i], line_names[i]}];
    }
    const auto has_lines = [&](const auto& part) {
      return std::ranges::any_of(line_sizes,
                                 [&](const auto& line) { return line.first.first == part.first && line.second > 1; });
    };
    if (parts.size() > max_sweep_count || !std::ranges::all_of(parts, has_lines)) return {};
    if (count_distinct(line_names) < count_distinct({std::from_range, series_ | std::views::values})) {
      for (std::size_t i = 0; i < cells_.size(); ++i) series_[cells_[i]] = line_names[i];
    }
    std::vector<Figure> figures;
    figures.reserve(parts.size());
    for (const auto& [settings_label, cells] : parts)
      figures.push_back(build_sweep_figure(*axis, settings_label, cells));
    return figures;
  }

  /// Without loss P95 equals the median, so the difference from the baseline replaces it.
  [[nodiscard]] Figure build_sweep_figure(const ChartAxis& axis, std::string_view settings_label,
                                          CellIndexSpan cells) const {
    const bool lossy = std::ranges::any_of(cells, [&](auto cell) { return is_lossy(data_.results.get_cell(cell)); });
    const bool compared =
        !lossy && std::ranges::any_of(cells, [&](auto cell) { return data_.summary.cells[cell].baseline.has_value(); });
    Figure figure = make_empty_figure("sweep", settings_label,
                                      "Bands are 95% intervals." + describe_special_marks(cells), {axis.column});
    figure.options.insert(figure.options.end(), {{"x", std::string{axis.column}},
                                                 {"x_title", std::string{axis.title}},
                                                 {"lossy", lossy ? 1 : 0},
                                                 {"axis_group", std::format("{} {}", axis.column, lossy)}});
    std::vector<std::pair<std::uint32_t, Field>> points;
    for (const std::uint32_t cell : cells) points.emplace_back(cell, *axis.get_value(data_.results.get_cell(cell)));
    for (std::size_t percentile_index = 0; percentile_index < reported_percents.size(); ++percentile_index) {
      if (compared && reported_percents.at(percentile_index) == 95) continue;
      for (const auto& [cell, x] : points) add_percentile(figure, cell, percentile_index, {x});
    }
    for (const auto& [cell, x] : points) {
      const analysis::CellSummary& summary = data_.summary.cells[cell];
      if (!compared || !summary.baseline) continue;
      const analysis::Estimate& added = summary.added_ms[0];
      if (!std::isfinite(added.value)) continue;
      const std::string name = "P50 minus that of " + format_baseline(data_.results, data_.summary, cell);
      add_row(figure, cell, name, added, std::isfinite(added.high - added.low), {x});
    }
    return figure;
  }

  [[nodiscard]] Figure build_dot_figure(const std::vector<ComparisonGroup>& comparison_groups) const {
    Figure figure =
        make_empty_figure("dots", "", "Lines are 95% intervals." + describe_special_marks(cells_), {"view"});
    const auto has_cell = [&](bool (*predicate)(const Cell&)) {
      return std::ranges::any_of(cells_, [&](std::uint32_t cell) { return predicate(data_.results.get_cell(cell)); });
    };
    figure.options.push_back({"view", comparison_groups.front().name});
    figure.options.push_back({"axis_group", std::format("dots {} {}", has_cell(is_lossy), has_cell(has_bottleneck))});
    for (const ComparisonGroup& group : comparison_groups) {
      for (const std::uint32_t cell : group.cells) {
        for (std::size_t percentile_index = 0; percentile_index < reported_percents.size(); ++percentile_index)
          add_percentile(figure, cell, percentile_index, {group.name});
      }
    }
    return figure;
  }

  /// One column for each path, and one row for each combination of the other settings.
  [[nodiscard]] std::optional<Figure> build_grid_figure() const {
    const auto columns = data_.make_labels(cells_, [](Cell& cell) {
      Cell path_only;
      SeriesSettings{.path = true}.copy_values(path_only, cell);
      cell = std::move(path_only);
    });
    const auto rows = data_.make_labels(cells_, [&](Cell& cell) {
      SeriesSettings{.path = true}.copy_values(cell, Cell{});
      data_.clear_common_group(cell);
    });
    const std::size_t width = count_distinct(columns);
    if (width < 2 || width > max_grid_column_count || count_distinct(rows) > max_grid_row_count) return std::nullopt;

    Figure figure = make_empty_figure(
        "grid", "",
        "Shades compare each time with the best of its column. Point at one or tap it for its 95% interval.",
        {"row", "column", "times_best"});
    for (std::size_t percentile_index = 0; percentile_index < 2; ++percentile_index) {
      const auto get_time = [&](std::size_t i) {
        return data_.summary.cells[cells_[i]].percentiles_ms.at(percentile_index).value;
      };
      std::map<std::string_view, double> best;
      for (std::size_t i = 0; i < cells_.size(); ++i) {
        double& min_ms = best.try_emplace(columns[i], get_time(i)).first->second;
        min_ms = std::min(min_ms, get_time(i));
      }
      for (std::size_t i = 0; i < cells_.size(); ++i) {
        add_percentile(figure, cells_[i], percentile_index, {rows[i], columns[i], get_time(i) / best[columns[i]]});
      }
    }
    return figure;
  }

  const ReportData& data_;
  std::string name_;
  std::string description_;
  std::vector<std::uint32_t> cells_;
  std::map<std::uint32_t, std::string> labels_;
  std::map<std::uint32_t, std::string> series_;
};

}  // namespace

void add_latency(Document& page, const ReportData& data) {
  if (data.summary.n == 0) return;
  page.add_section("latency", "Latency");
  page.add_paragraph(
      "P50 is the median, and P95 and P99 show the slow tail. Point at a mark or tap it to see its value. Click or tap "
      "a name in a legend to pick out its curve.");
  const std::string key = format_summary_legend(data.results, data.summary).front();
  const auto& experiments = data.results.get_header().plan.experiments;
  constexpr std::size_t max_drawn_experiment_count = 30;
  constexpr std::size_t max_unfolded_cell_count = 15;
  for (const Experiment& experiment : experiments) {
    const auto [description, table] = build_experiment_table(data.results, data.summary, experiment);
    if (&experiment < experiments.data() + std::min(max_drawn_experiment_count, experiments.size())) {
      for (const Figure& figure : LatencyFigureBuilder{data, experiment, description}.build_figures())
        page.add_figure(figure);
    }
    Document content;
    content.add_paragraph({key, Tone::dim});
    content.add_table(table);
    page.add_details(std::format("Table: {}", experiments.size() > 1 ? experiment.name : description),
                     std::move(content),
                     data.results.get_cells().size() <= max_unfolded_cell_count ? Fold::open : Fold::closed);
  }
}

}  // namespace pqshake::report
