#pragma once

#include <span>
#include <string>

#include "analysis/thresholds.h"
#include "report/document.h"
#include "report/survey_layout.h"

namespace pqshake::report {

/// `results` must not be empty.
[[nodiscard]] Document build_thresholds_document(std::span<const analysis::CellThresholds> results,
                                                 const SurveyLayout& layout);

void print_thresholds(std::span<const analysis::CellThresholds> results, bool as_json);

/// Returns a line for each of `violations`, which index `results`.
[[nodiscard]] std::string format_requirement_violations(std::span<const analysis::CellThresholds> results,
                                                        std::span<const analysis::RequirementViolation> violations,
                                                        const analysis::Requirements& requirements);

}  // namespace pqshake::report
