#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "model/sample_source.h"
#include "workflow/sample_sink.h"

namespace pqshake::workflow {

/// Takes the number of samples that have finished, about ten times a second.
using ProgressCallback = std::function<RunControl(std::int64_t finished_count)>;

/// Measures `blocks` as one session of `sink`, and returns the number of samples that it got, without superseded ones.
/// If the source's server stops, it ends the session without the failures that this caused, and throws `Error`.
std::int64_t run_campaign(SampleSource& source, std::span<const Block> blocks, SampleSink& sink,
                          const ProgressCallback& on_progress = {});

}  // namespace pqshake::workflow
