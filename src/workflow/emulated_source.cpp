#include "workflow/emulated_source.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend/quic/quic_source.h"
#include "backend/tcp/tcp_source.h"
#include "os/priority.h"

namespace pqshake::workflow {
namespace {

quic::QuicOptions make_quic_options(const tcp::EngineOptions& options) {
  const auto core_count =
      static_cast<unsigned>(std::ceil(os::get_binding_cpu_quota().value_or(os::count_usable_cores())));
  // A worker never waits for the network, so more workers than cores would gain nothing.
  const unsigned worker_count = options.jobs > 0 ? std::min(options.jobs, core_count) : core_count;
  return {.worker_count = options.serial ? 1 : worker_count, .capture = options.capture};
}

}  // namespace

EmulatedSource::EmulatedSource(std::span<const Cell> cells, tcp::EngineOptions options) : options_{options} {
  for (std::uint32_t i = 0; i < cells.size(); ++i) {
    Partition& partition = partitions_[cells[i].transport];
    partition.cells.push_back(cells[i]);
    partition.plan_indices.push_back(i);
  }
  for (auto& [transport, partition] : partitions_) {
    if (transport == Transport::tcp) {
      partition.source = std::make_unique<tcp::TcpSource>(partition.cells, options);
    } else {
      partition.source = std::make_unique<quic::QuicSource>(partition.cells, make_quic_options(options));
    }
  }
}

std::vector<Block> EmulatedSource::Partition::select_blocks(std::span<const Block> blocks) const {
  std::vector<Block> selected;
  for (Block block : blocks) {
    const auto found = std::ranges::lower_bound(plan_indices, block.cell);
    if (found == plan_indices.end() || *found != block.cell) continue;
    block.cell = static_cast<std::uint32_t>(found - plan_indices.begin());
    selected.push_back(block);
  }
  return selected;
}

Environment EmulatedSource::describe_environment() const {
  Environment environment;
  for (const auto& [transport, partition] : partitions_) {
    for (auto& entry : partition.source->describe_environment()) {
      if (std::ranges::contains(environment, entry.first, &Environment::value_type::first)) continue;
      environment.push_back(std::move(entry));
    }
  }
  return environment;
}

void EmulatedSource::measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) {
  bool is_stopped = false;
  for (auto& [transport, partition] : partitions_) {
    const std::vector<Block> selected = partition.select_blocks(blocks);
    if (is_stopped || selected.empty()) continue;
    partition.source->measure_blocks(selected, [&](std::vector<SampleRecord> records) {
      for (SampleRecord& record : records) record.sample.cell = partition.plan_indices[record.sample.cell];
      const RunControl control = receiver(std::move(records));
      is_stopped |= control != RunControl::proceed;
      return control;
    });
  }
}

void EmulatedSource::check_cells() const {
  if (const auto found = partitions_.find(Transport::tcp); found != partitions_.end())
    tcp::check_cells(found->second.cells);
}

Duration EmulatedSource::estimate_duration(std::span<const Block> blocks) const {
  Duration total{};
  for (const auto& [transport, partition] : partitions_) {
    const std::vector<Block> selected = partition.select_blocks(blocks);
    total += transport == Transport::tcp
                 ? tcp::estimate_duration({partition.cells, selected, options_})
                 : static_cast<const quic::QuicSource&>(*partition.source).estimate_duration(selected);
  }
  return total;
}

}  // namespace pqshake::workflow
