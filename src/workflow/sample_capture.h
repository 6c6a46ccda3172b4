#pragma once

#include <filesystem>
#include <string>

#include "base/output_file.h"
#include "model/results.h"

namespace pqshake::workflow {

/// Writes the packets of `row` to `capture` as pcapng, and returns a sentence that says what it holds. A trace has no
/// packet contents, so a QUIC sample is simulated again, with the input files that are found from `results_path`.
[[nodiscard]] std::string save_sample_capture(const Results& results, const std::filesystem::path& results_path,
                                              const StoredSample& row, const OutputFile& capture);

}  // namespace pqshake::workflow
