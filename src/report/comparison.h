#pragma once

#include "analysis/comparison.h"
#include "report/document.h"
#include "report/json.h"

namespace pqshake::report {

/// The output calls `before` A and `after` B.
[[nodiscard]] Document build_comparison_document(const Results& before, const Results& after,
                                                 const analysis::Comparison& comparison);
[[nodiscard]] Json build_comparison_json(const Results& before, const analysis::Comparison& comparison);

}  // namespace pqshake::report
