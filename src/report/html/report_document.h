#pragma once

#include "analysis/explanation.h"
#include "analysis/recheck.h"
#include "report/document.h"

namespace pqshake::report {

/// All sections of `pqshake report`. `explanation` must select every cell.
[[nodiscard]] Document build_report_document(const Results& results, const analysis::Explanation& explanation,
                                             const analysis::BatchAnalysis& batches);

}  // namespace pqshake::report
