#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/advice.h"
#include "backend/tcp/engine.h"
#include "plan/plan.h"
#include "workflow/progress_listener.h"

namespace pqshake::workflow {

/// The one cell that `run` makes of `settings`. Throws `InputError` if a setting has several values.
[[nodiscard]] Cell make_single_cell(const plan::SettingTexts& settings);

/// Collects cells, and measures them in one campaign, so that their slowest samples overlap.
class AdviceSampler {
 public:
  /// `result` gets its cell and command now, and its samples in `measure_cells`. It must not move until then.
  /// Throws `InputError`, and adds nothing, if the settings cannot be measured.
  void add_cell(const plan::SettingTexts& settings, analysis::AdviceMeasurement& result);

  /// Throws `Error` if `listener` interrupts it.
  void measure_cells(tcp::EngineOptions options, ProgressListener& listener);

 private:
  std::vector<Cell> cells_;
  std::vector<analysis::AdviceMeasurement*> results_;
};

}  // namespace pqshake::workflow
