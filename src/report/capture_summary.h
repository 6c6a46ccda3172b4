#pragma once

#include <string>

#include "analysis/capture_summary.h"
#include "report/document.h"

namespace pqshake::report {

enum class CaptureDetail : bool {
  totals,
  rankings,  // Also the most frequent key exchanges, problems and server names.
};

[[nodiscard]] Document build_capture_summary_document(const analysis::CaptureSummary& summary, CaptureDetail detail);

[[nodiscard]] std::string format_capture_summary_json(const analysis::CaptureSummary& summary);

}  // namespace pqshake::report
