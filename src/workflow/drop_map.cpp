#include "workflow/drop_map.h"

#include <format>
#include <map>

#include "base/error.h"
#include "model/settings.h"
#include "workflow/sources.h"

namespace pqshake::workflow {
namespace {

constexpr std::size_t max_drop_handshake_count = 500'000;

std::vector<std::vector<Sample>> measure_by_cell(std::span<const Cell> cells) {
  std::vector<std::vector<Sample>> by_cell(cells.size());
  for (Sample& sample : measure_in_memory(cells, {})) by_cell[sample.cell].push_back(std::move(sample));
  return by_cell;
}

void check_mappable(const Sample& lossless, std::size_t packets) {
  if (lossless.status != Status::ok) {
    throw Error{std::format("the handshake does not finish even without loss: {}", lossless.reason)};
  }
  if (packets > max_drop_packet_count) {
    throw InputError{std::format("{} packets are too many to lose one by one, {} at most: try a smaller response",
                                 packets, max_drop_packet_count)};
  }
}

}  // namespace

Cell drop_trial(Cell cell, std::optional<PacketPosition> packet, std::uint32_t trials) {
  for_each_path(cell, [&](PathSpec& path) {
    path.loss = {};
    path.burst.reset();
    path.burst_duration.reset();
    path.lose = packet;
  });
  cell.samples = trials;
  cell.batches = 1;
  return cell;
}

std::vector<analysis::DropMap> measure_drop_maps(std::span<const Cell> cells, std::uint32_t trials) {
  std::vector<Cell> lossless_cells;
  for (const Cell& cell : cells) lossless_cells.push_back(drop_trial(cell, std::nullopt, trials));
  const auto lossless = measure_by_cell(lossless_cells);

  std::vector<analysis::DropMap> maps;
  std::vector<Cell> trial_cells;
  std::vector<std::size_t> map_of_trial;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Sample& median = analysis::find_median_sample(lossless[i]);
    const auto packets = analysis::list_packet_positions(median.trace);
    check_mappable(median, packets.size());
    maps.push_back({.cell = lossless_cells[i], .lossless_ms = to_ms(median.total)});
    for (const PacketPosition packet : packets) trial_cells.push_back(drop_trial(cells[i], packet, trials));
    map_of_trial.resize(trial_cells.size(), i);
  }
  if (trial_cells.size() * trials > max_drop_handshake_count) {
    throw InputError{std::format("these maps would take {} handshakes, {} at most: ask for fewer cells or samples",
                                 trial_cells.size() * trials, max_drop_handshake_count)};
  }

  auto samples = measure_by_cell(trial_cells);
  for (std::size_t i = 0; i < trial_cells.size(); ++i) {
    const Cell& cell = trial_cells[i];
    const Sample& median = analysis::find_median_sample(lossless[map_of_trial[i]]);
    auto drop = analysis::describe_drop(cell, median, *cell.path.lose, std::move(samples[i]));
    if (drop) maps[map_of_trial[i]].drops.push_back(std::move(*drop));
  }
  return maps;
}

std::vector<analysis::DropMap> measure_and_predict_drops(std::span<const Cell> cells) {
  const std::uint32_t trials = cells.front().samples;
  std::map<std::string, std::size_t> map_indices;
  std::vector<Cell> lossless_cells;
  std::vector<std::size_t> map_of_cell;
  for (const Cell& cell : cells) {
    if (!cell.path_mix.empty())
      throw InputError{"drops maps one path at a time: list the paths with commas, not as a mix"};
    if (cell.samples != trials) throw InputError{"-n is the trials for each packet: give one number"};
    const Cell lossless = drop_trial(cell, std::nullopt, trials);
    const auto [entry, is_new] = map_indices.try_emplace(compute_identity(lossless), lossless_cells.size());
    if (is_new) lossless_cells.push_back(lossless);
    map_of_cell.push_back(entry->second);
  }
  std::vector<analysis::DropMap> maps = measure_drop_maps(lossless_cells, trials);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    analysis::DropMap& map = maps[map_of_cell[i]];
    map.predictions.push_back(analysis::predict_loss(map, cells[i].path.loss));
  }
  return maps;
}

}  // namespace pqshake::workflow
