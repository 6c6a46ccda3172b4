#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "backend/tcp/engine.h"
#include "model/sample_source.h"

namespace pqshake::workflow {

/// Our own endpoints over the emulated link. It measures each transport's cells with that transport's source, one
/// transport after the other, as each uses all cores.
class EmulatedSource final : public SampleSource {
 public:
  EmulatedSource(std::span<const Cell> cells, tcp::EngineOptions options);

  [[nodiscard]] Environment describe_environment() const override;
  [[nodiscard]] bool is_serial() const override { return options_.serial; }
  void measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) override;

  /// Throws what `measure_blocks` would throw before its first sample. Only TCP cells need namespaces.
  void check_cells() const;
  /// About how long `measure_blocks` would take. Needs no namespaces.
  [[nodiscard]] Duration estimate_duration(std::span<const Block> blocks) const;

 private:
  /// The cells of one transport.
  struct Partition {
    std::vector<Cell> cells;
    std::vector<std::uint32_t> plan_indices;  // Of each of `cells`, ascending.
    std::unique_ptr<SampleSource> source;

    /// The blocks of its cells, numbered as in `cells`.
    [[nodiscard]] std::vector<Block> select_blocks(std::span<const Block> blocks) const;
  };

  tcp::EngineOptions options_;
  std::map<Transport, Partition> partitions_;
};

}  // namespace pqshake::workflow
