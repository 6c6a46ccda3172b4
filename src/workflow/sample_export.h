#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/output_file.h"
#include "model/results.h"
#include "plan/plan.h"

namespace pqshake::workflow {

struct ExportRequest {
  std::optional<std::int64_t> sample_id;  // If set, only this sample is exported.
  bool selects_rechecks = false;          // Instead of the formal cells.
  plan::SettingTexts selectors;       // Those of `plan::select_cells`. A recheck goes with the cell that it repeats.
  std::optional<OutputFile> capture;  // For the packets of the sample. Requires `sample_id`.
};

/// Calls `visit` for each requested sample, cell by cell. Returns the notice about `request.capture`, if any.
std::string export_samples(const Results& results, const ExportRequest& request,
                           const std::function<void(const StoredSample&)>& visit);

}  // namespace pqshake::workflow
