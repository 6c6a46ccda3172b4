#include "workflow/advice_sampler.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "base/error.h"
#include "model/blocks.h"
#include "tls/pairing.h"
#include "workflow/advice_cells.h"
#include "workflow/campaign.h"
#include "workflow/inputs.h"
#include "workflow/sources.h"

namespace pqshake::workflow {
namespace {

/// The server's costs in the successful samples of one cell.
struct ServerCostTotals {
  std::vector<std::int64_t> payload_bytes;
  std::int64_t ip_bytes = 0;
  Duration cpu{};

  void add_sample(const Sample& sample) {
    const Traffic traffic = count_traffic(sample.trace)[Direction::down];
    payload_bytes.push_back(traffic.payload_bytes);
    ip_bytes += traffic.ip_bytes;
    cpu += sample.cpu[Side::server];
  }

  void store_averages(analysis::AdviceMeasurement& result) {
    if (payload_bytes.empty()) return;
    std::ranges::sort(payload_bytes);
    const auto count = static_cast<double>(payload_bytes.size());
    result.server_bytes = payload_bytes[payload_bytes.size() / 2];
    result.egress_bytes = static_cast<double>(ip_bytes) / count;
    result.server_cpu_ms = to_ms(cpu) / count;
  }
};

}  // namespace

Cell make_single_cell(const plan::SettingTexts& settings) {
  std::vector<Cell> cells = make_identified_plan({.flags = settings}).cells;
  if (cells.size() > 1) {
    throw InputError{
        "advise takes one value for each setting, not a list or a range. Give a mix of paths as "
        "--path lte:60%+wifi:40%, or compare values with 'pqshake run'."};
  }
  return std::move(cells.front());
}

void AdviceSampler::add_cell(const plan::SettingTexts& settings, analysis::AdviceMeasurement& result) {
  result = {.cell = make_single_cell(settings), .command = format_run_command(settings)};
  std::ignore = tls::Pairing{result.cell.handshake};  // Throws now what the source would throw for all cells.
  result.times_ms.resize(result.cell.samples);
  cells_.push_back(result.cell);
  results_.push_back(&result);
}

void AdviceSampler::measure_cells(tcp::EngineOptions options, ProgressListener& listener) {
  if (cells_.empty()) return;
  std::vector<ServerCostTotals> totals(cells_.size());
  CallbackSink sink{[&](const Sample& sample) {
    results_[sample.cell]->times_ms.at(sample.index) =
        analysis::get_ranking_ms(sample.status, sample.total, sample.is_time_unknown);
    if (sample.status == Status::ok) totals[sample.cell].add_sample(sample);
  }};
  const auto source = make_sample_source(cells_, {.engine = options});
  const auto planned_count =
      std::ranges::fold_left(cells_ | std::views::transform(&Cell::samples), std::int64_t{}, std::plus{});
  const CampaignProgress progress{listener, {.sample_count = planned_count, .cell_count = cells_.size()}};
  const std::int64_t count = run_campaign(*source, list_all_blocks(cells_), sink, progress.make_callback());
  if (count < planned_count)
    throw Error{std::format("interrupted after {} of {} handshakes, so there is no advice", count, planned_count)};
  for (auto [total, result] : std::views::zip(totals, results_)) total.store_averages(*result);
}

}  // namespace pqshake::workflow
