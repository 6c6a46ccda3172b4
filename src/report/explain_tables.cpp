#include <algorithm>
#include <cmath>
#include <format>

#include "report/explain.h"
#include "report/findings.h"
#include "report/labels.h"

namespace pqshake::report {
namespace {

using namespace analysis;

constexpr double min_visible_ms = 0.05;
constexpr double min_visible_delta_ms = 0.005;

TableCell make_cause_time_cell(double ms, Tone tone) {
  if (ms < min_visible_ms) return {"·", Tone::dim};
  return {quantity::Decimal{ms, ms < 1 ? 2 : ms < 1000 ? 1 : 0}, tone};
}

TableCell make_family_delta_cell(const Estimate& delta_ms) {
  if (std::abs(delta_ms.value) < min_visible_delta_ms) return {"·", Tone::dim};
  const quantity::MillisecondsDelta delta{delta_ms.value};
  return delta_ms.contains_value(0) ? TableCell{delta, Tone::dim}.with_prefix("≈ ") : TableCell{delta};
}

void append_amplification_cells(std::vector<TableCell>& row, const Estimate& factor, bool has_interval) {
  const bool is_known = std::isfinite(factor.value) && factor.value > 0;
  row.push_back(is_known ? TableCell{quantity::Ratio{factor.value}} : TableCell{"timed out"});
  row.push_back(has_interval && factor.low != 0 ? TableCell{quantity::RatioInterval{factor}, Tone::dim}
                                                : TableCell{"(too few)", Tone::warning});
}

/// The tail slices are omitted if they are within 1% of the typical handshake.
std::vector<Slice> select_visible_slices(const CellCauses& cell) {
  const Duration typical = cell[Slice::typical].mean.get_total();
  if (cell[Slice::slowest_1].mean.get_total() - typical < std::max(min_delay, typical / 100)) return {Slice::typical};
  return {Slice::typical, Slice::slowest_5, Slice::slowest_1};
}

std::vector<std::uint32_t> select_explained_cells(const Explanation& explanation, const Experiment& experiment) {
  std::vector<std::uint32_t> indices = experiment.cells;
  std::erase_if(indices, [&](std::uint32_t index) {
    return explanation.cells[index].causes.n == 0 || !std::ranges::binary_search(explanation.selected_cells, index);
  });
  return indices;
}

class ExplanationTableBuilder {
 public:
  ExplanationTableBuilder(const RunHeader& header, const Explanation& explanation, const Experiment& experiment)
      : settings_{header.plan.cells},
        cells_{explanation.cells},
        summaries_{explanation.summary.cells},
        indices_{select_explained_cells(explanation, experiment)},
        labels_{settings_, indices_, header.source} {}

  [[nodiscard]] const std::string& get_common_settings() const { return labels_.get_common_label(); }

  [[nodiscard]] std::vector<ExplanationTable> build_tables() const {
    if (indices_.empty()) return {};
    std::vector tables{has_traces() ? build_cause_table() : build_phase_table()};
    tables.append_range(build_added_time_table());
    tables.append_range(build_serialization_table());
    tables.append_range(build_loss_table());
    tables.append_range(build_data_table());
    return tables;
  }

 private:
  using Kind = ExplanationTable::Kind;
  static constexpr Table::Align right = Table::Align::right;

  [[nodiscard]] std::string format_baseline_value(std::uint32_t index) const {
    return format_named_value(*summaries_[index].baseline_setting, settings_[*summaries_[index].baseline]);
  }

  [[nodiscard]] bool has_traces() const {
    return std::ranges::any_of(indices_, [&](std::uint32_t index) { return cells_[index].causes.has_traces(); });
  }

  [[nodiscard]] std::vector<std::uint32_t> select_cells_with(auto member) const {
    std::vector<std::uint32_t> indices = indices_;
    std::erase_if(indices, [&](std::uint32_t index) { return !(cells_[index].*member); });
    return indices;
  }

  /// One row for each slice: its total, and then the cells of `split_time(slice)`.
  [[nodiscard]] Table build_slice_table(std::vector<Table::Column> columns, const auto& split_time) const {
    columns.insert(columns.begin(), {{"Where the time goes, ms"}, {}, {"total", right}});
    Table table{std::move(columns)};
    for (const std::uint32_t index : indices_) {
      const CellCauses& cell = cells_[index].causes;
      for (const Slice slice : select_visible_slices(cell)) {
        const TableCell total{quantity::Milliseconds{to_ms(cell[slice].mean.get_total())}, Tone::bold};
        std::vector<TableCell> row{slice == Slice::typical ? labels_.format_full_label(index) : "",
                                   {get_title(slice), Tone::dim},
                                   total.with_prefix(cell[slice].unfinished > 0 ? "≥ " : "")};
        row.append_range(split_time(cell[slice]));
        table.add_row(std::move(row));
      }
    }
    return table;
  }

  [[nodiscard]] ExplanationTable build_phase_table() const {
    const auto split_time = [](const SliceCauses& slice) {
      return std::vector<TableCell>{quantity::Milliseconds{to_ms(slice.connecting)},
                                    quantity::Milliseconds{to_ms(slice.mean.get_total() - slice.connecting)}};
    };
    return {Kind::causes, build_slice_table({{"TCP's handshake", right}, {"the rest", right}}, split_time), ""};
  }

  [[nodiscard]] bool is_cause_visible(Cause cause) const {
    return std::ranges::any_of(indices_, [&](std::uint32_t index) {
      const CellCauses& cell = cells_[index].causes;
      return std::ranges::any_of(select_visible_slices(cell),
                                 [&](Slice slice) { return to_ms(cell[slice].mean[cause]) >= min_visible_ms; });
    });
  }

  [[nodiscard]] ExplanationTable build_cause_table() const {
    std::vector<Cause> causes;
    std::ranges::copy_if(all_causes, std::back_inserter(causes), [&](Cause cause) { return is_cause_visible(cause); });
    std::vector<Table::Column> columns;
    std::string legend;
    for (const Cause cause : causes) {
      const std::string_view heading = get_heading(cause);
      columns.push_back({std::string{heading}, right});
      if (heading != get_title(cause) && !heading.ends_with('.')) {
        legend += std::format("{}{}: {}", legend.empty() ? "" : "; ", heading, get_title(cause));
      }
    }
    const auto split_time = [&](const SliceCauses& slice) {
      std::vector<TableCell> times(causes.size());
      std::ranges::transform(causes, times.begin(), [&](Cause cause) {
        return make_cause_time_cell(to_ms(slice.mean[cause]), is_loss(cause) ? Tone::bad : Tone::plain);
      });
      return times;
    };
    return {Kind::causes, build_slice_table(std::move(columns), split_time), legend};
  }

  [[nodiscard]] std::optional<ExplanationTable> build_added_time_table() const {
    const auto indices = select_cells_with(&ExplainedCell::added);
    if (indices.empty()) return std::nullopt;
    std::vector<CauseFamily> families;
    std::ranges::copy_if(all_families, std::back_inserter(families), [&](CauseFamily family) {
      if (!has_traces()) return false;
      return family <= CauseFamily::round_trips || std::ranges::any_of(indices, [&](std::uint32_t index) {
               return std::abs((*cells_[index].added)[family].value) >= min_visible_ms;
             });
    });
    const std::string first_baseline = format_baseline_value(indices.front());
    const bool has_one_baseline =
        std::ranges::all_of(indices, [&](auto index) { return format_baseline_value(index) == first_baseline; });
    std::vector<Table::Column> columns{
        {std::format("Added to the mean{}, ms", has_one_baseline ? " of " + first_baseline : "")},
        {has_one_baseline ? "" : "over"},
        {"total", right},
        {.close = true}};
    for (const CauseFamily family : families) columns.push_back({std::string{get_title(family)}, right});
    Table table{std::move(columns)};
    for (const std::uint32_t index : indices) {
      const AddedTime& added = *cells_[index].added;
      const TableCell total{quantity::MillisecondsDelta{added.total_ms.value}, Tone::bold};
      std::vector<TableCell> row{labels_.format_full_label(index),
                                 {has_one_baseline ? "" : format_baseline_value(index), Tone::dim},
                                 total.with_prefix(added.has_unfinished ? "† " : ""),
                                 {quantity::MillisecondsDeltaInterval{added.total_ms}, Tone::dim}};
      for (const CauseFamily family : families) row.push_back(make_family_delta_cell(added[family]));
      table.add_row(std::move(row));
    }
    std::string legend = has_traces() ? "In brackets: 95% intervals. ≈: within noise" : "In brackets: 95% intervals";
    if (std::ranges::contains(families, CauseFamily::lost_syns) &&
        summaries_[indices.front()].baseline_setting->key == "group")
      legend += ". Lost SYNs differ by chance: no group changes them";
    if (std::ranges::any_of(indices, [&](std::uint32_t index) { return cells_[index].added->has_unfinished; })) {
      legend += ". †: some did not finish, and count only up to their deadline or failure";
    }
    return ExplanationTable{Kind::added, std::move(table), legend};
  }

  [[nodiscard]] std::optional<ExplanationTable> build_serialization_table() const {
    const auto indices = select_cells_with(&ExplainedCell::serialization);
    if (indices.empty()) return std::nullopt;
    Table table{{{"The bottleneck, ms"},
                 {},
                 {"from payload", right},
                 {"from IP bytes", right},
                 {"measured", right},
                 {.close = true}}};
    const auto add_cost_row = [&](TableCell label, std::string_view reference, const ByteCost& cost) {
      table.add_row({std::move(label),
                     {std::format("over {}", reference), Tone::dim},
                     quantity::MillisecondsDelta{cost.estimated.payload_ms},
                     quantity::MillisecondsDelta{cost.estimated.ip_ms},
                     {quantity::MillisecondsDelta{cost.measured_ms.value}, Tone::bold},
                     {quantity::MillisecondsDeltaInterval{cost.measured_ms}, Tone::dim}});
    };
    for (const std::uint32_t index : indices) {
      const Serialization& link = *cells_[index].serialization;
      if (link.over_unlimited) {
        add_cost_row(labels_.format_full_label(index), "no limit", *link.over_unlimited);
      } else {
        table.add_row({labels_.format_full_label(index),
                       {"on the critical path", Tone::dim},
                       quantity::Milliseconds{link.estimated.payload_ms},
                       quantity::Milliseconds{link.estimated.ip_ms},
                       {quantity::Milliseconds{link.on_critical_path_ms}, Tone::bold}});
      }
      if (link.over_baseline) add_cost_row({}, format_baseline_value(index), *link.over_baseline);
    }
    return ExplanationTable{
        Kind::serialization, std::move(table),
        "The estimates are bytes ÷ rate, both directions added, for handshakes that lost no packet"};
  }

  [[nodiscard]] std::optional<ExplanationTable> build_loss_table() const {
    std::vector<Table::Column> columns{{"What loss does"}};
    for (const std::string_view heading : {"P50", "P95", "P99", "delayed", "over 1 s"}) {
      columns.insert(columns.end(), {{std::string{heading}, right}, {.close = true}});
    }
    Table table{std::move(columns)};
    bool has_rows = false;
    bool lacks_lossless_cell = false;
    for (const std::uint32_t index : indices_) {
      const CellCauses& causes = cells_[index].causes;
      const auto& amplification = cells_[index].amplification;
      if (!amplification && causes.delayed.value == 0) continue;
      has_rows = true;
      lacks_lossless_cell |= amplification && !amplification->lossless;
      std::vector<TableCell> row{labels_.format_full_label(index)};
      for (std::size_t i = 0; amplification && i < reported_percents.size(); ++i) {
        append_amplification_cells(row, amplification->factors.at(i),
                                   causes.times.has_percentile_interval(reported_percents.at(i) / 100.0));
      }
      row.resize(1 + 2 * reported_percents.size());
      for (const Estimate& share : {causes.delayed, causes.delayed_over_a_second}) {
        if (!causes.has_traces()) continue;
        row.emplace_back(quantity::Share{share.value});
        row.emplace_back(quantity::ShareInterval{share}, Tone::dim);
      }
      table.add_row(std::move(row));
    }
    if (!has_rows) return std::nullopt;
    return ExplanationTable{
        Kind::loss, std::move(table),
        std::format("×: over the same cell without loss{}. Delayed: losses added over 1 ms. Over 1 s: they added over "
                    "a second, whatever the total",
                    lacks_lossless_cell ? ", or else over its own handshakes that lost no packet" : "")};
  }

  [[nodiscard]] std::optional<ExplanationTable> build_data_table() const {
    const auto indices = select_cells_with(&ExplainedCell::data);
    if (indices.empty()) return std::nullopt;
    Table table{{{"What is sent"},
                 {"bytes up", right},
                 {"packets", right},
                 {"bytes down", right},
                 {"packets", right},
                 {"spare", right}}};
    for (const std::uint32_t index : indices) {
      const NeededData& data = *cells_[index].data;
      table.add_row({labels_.format_full_label(index), quantity::Count{data.bytes[Direction::up]},
                     quantity::Count{data.packets[Direction::up]}, quantity::Count{data.bytes[Direction::down]},
                     quantity::Count{data.packets[Direction::down]},
                     data.spare_server_bytes ? TableCell{quantity::Count{*data.spare_server_bytes}} : TableCell{}});
    }
    return ExplanationTable{Kind::data, std::move(table),
                            "The data that one handshake without losses waited for. Spare: the bytes that the server "
                            "can add before another round trip"};
  }

  std::span<const Cell> settings_;
  std::span<const ExplainedCell> cells_;
  std::span<const CellSummary> summaries_;
  std::vector<std::uint32_t> indices_;
  CellLabels labels_;
};

void add_example_samples(Document& document, const Results& results, const Explanation& explanation) {
  const std::vector<ExampleSample> samples = select_example_samples(explanation);
  if (samples.empty()) return;
  const CellLabels labels{results.get_cells(), results.get_header().source};
  Table table{{{.align = Table::Align::right}, {}}};
  for (const auto& [id, cell, reason] : samples) {
    table.add_row({{std::format("  {}", id), Tone::bold},
                   std::format("{}: {}", labels.format_full_label(cell), describe_example_reason(reason))});
  }
  document.add_blank_line();
  document.add_line(concatenate_text(
      {{"Worth a look", Tone::bold}, std::format(": pqshake explain {} --sample ID", results.get_path().string())}));
  document.add_table(std::move(table));
}

}  // namespace

std::vector<ExplanationTable> build_explanation_tables(const RunHeader& header, const Explanation& explanation,
                                                       const Experiment& experiment) {
  return ExplanationTableBuilder{header, explanation, experiment}.build_tables();
}

Document build_explanation_document(const Results& results, const Explanation& explanation) {
  const Plan& plan = results.get_header().plan;
  Document document;
  document.title = plan.title;
  document.add_heading("What the data says");
  add_finding_list(document, results.get_header(), explanation);
  add_example_samples(document, results, explanation);
  document.add_blank_line();
  for (const Experiment& experiment : plan.experiments) {
    const ExplanationTableBuilder builder{results.get_header(), explanation, experiment};
    std::vector<ExplanationTable> tables = builder.build_tables();
    const std::string heading =
        (plan.experiments.size() > 1 ? experiment.name + ": " : "") + builder.get_common_settings();
    if (!tables.empty() && !heading.empty()) {
      document.add_heading(heading, Wrap::at_spaces);
      document.add_blank_line();
    }
    for (auto& [kind, table, legend] : tables) {
      document.add_table(std::move(table), Fit::to_terminal);
      if (!legend.empty()) document.add_indented("  ", {legend + ".", Tone::dim});
      document.add_blank_line();
    }
  }
  return document;
}

}  // namespace pqshake::report
