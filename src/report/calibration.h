#pragma once

#include "model/cpu_profile.h"
#include "report/document.h"
#include "report/json.h"

namespace pqshake::report {

/// Each side's total CPU time, in a table with a column for each mode.
[[nodiscard]] Document build_calibration_document(const CpuProfile& profile);

/// The time of each turn of each entry.
[[nodiscard]] Json build_calibration_json(const CalibrationResult& result);

}  // namespace pqshake::report
