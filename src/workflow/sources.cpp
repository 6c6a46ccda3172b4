#include "workflow/sources.h"

#include "model/blocks.h"
#include "workflow/campaign.h"
#include "workflow/emulated_source.h"

namespace pqshake::workflow {

std::unique_ptr<SampleSource> make_sample_source(std::span<const Cell> cells, const SourceOptions& options) {
  if (options.target) return std::make_unique<remote::TargetSource>(*options.target, cells);
  auto source = std::make_unique<EmulatedSource>(cells, options.engine);
  source->check_cells();
  return source;
}

Duration estimate_duration(std::span<const Cell> cells, std::span<const Block> blocks, tcp::EngineOptions options) {
  return EmulatedSource{cells, options}.estimate_duration(blocks);
}

std::vector<Sample> measure_in_memory(std::span<const Cell> cells, tcp::EngineOptions options) {
  EmulatedSource source{cells, options};
  MemorySink sink;
  run_campaign(source, list_all_blocks(cells), sink);
  return sink.take_samples();
}

}  // namespace pqshake::workflow
