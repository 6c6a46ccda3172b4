#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/remote/target_source.h"
#include "backend/tcp/engine.h"
#include "model/sample_source.h"

namespace pqshake::workflow {

struct SourceOptions {
  tcp::EngineOptions engine;
  std::optional<remote::Target> target;
};

/// Selects the source with which `run` and `recheck` measure `cells`, which must outlive it. Throws, before any file
/// is changed, if it cannot measure them.
[[nodiscard]] std::unique_ptr<SampleSource> make_sample_source(std::span<const Cell> cells,
                                                               const SourceOptions& options);

/// About how long measuring `blocks` over the emulated link would take. Needs no namespaces.
[[nodiscard]] Duration estimate_duration(std::span<const Cell> cells, std::span<const Block> blocks,
                                         tcp::EngineOptions options);

/// Every sample of every cell over the emulated link, without the superseded ones, by cell and index. For small jobs.
[[nodiscard]] std::vector<Sample> measure_in_memory(std::span<const Cell> cells, tcp::EngineOptions options);

}  // namespace pqshake::workflow
