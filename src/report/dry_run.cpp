#include "report/dry_run.h"

#include <format>
#include <nlohmann/json.hpp>

#include "model/shard.h"
#include "report/labels.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

std::vector<std::int64_t> count_samples_by_cell(const Plan& plan, std::span<const Block> blocks) {
  std::vector<std::int64_t> counts(plan.cells.size());
  for (const auto& block : blocks) counts[block.cell] += block.count;
  return counts;
}

}  // namespace

Json build_dry_run_json(const Plan& plan, std::span<const Block> blocks, Duration estimate) {
  Json cells = Json::array();
  const std::vector<std::int64_t> counts = count_samples_by_cell(plan, blocks);
  for (std::size_t index = 0; index < counts.size(); ++index) {
    cells.emplace_back(encode_settings(plan.cells[index]))["n"] = counts[index];
  }
  return {{"title", plan.title},
          {"n", count_samples(blocks)},
          {"estimated_s", to_seconds(estimate)},
          {"cells", std::move(cells)}};
}

Document build_dry_run_document(const Plan& plan, std::span<const Block> blocks, Duration estimate) {
  const std::vector<std::int64_t> counts = count_samples_by_cell(plan, blocks);
  Table table{{{}, {}, {.align = Table::Align::right}}};
  for (const Experiment& experiment : plan.experiments) {
    const CellLabels labels{plan.cells, experiment.cells};
    table.add_caption(
        {(plan.experiments.size() > 1 ? experiment.name + ": " : "") + labels.get_common_label(), Tone::bold});
    for (const std::uint32_t index : experiment.cells) {
      const std::string& owner = plan.cells[index].experiment;
      table.add_row({"  " + labels.get_handshake_label(index), labels.get_conditions_label(index),
                     owner == experiment.name ? TableCell{format_count(counts[index], "sample")}
                                              : TableCell{"as in " + owner, Tone::dim}});
    }
    table.add_caption();
  }
  Document document;
  document.add_table(std::move(table));
  document.add_line(std::format("{}, {}, about {}.", format_count(std::ssize(plan.cells), "cell"),
                                format_count(count_samples(blocks), "sample"), format_rough_duration(estimate)));
  return document;
}

}  // namespace pqshake::report
