#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "model/plan.h"
#include "model/survey.h"

namespace pqshake::workflow {

/// Measures `survey` for the cells of `plan` at `cell_indices`, and returns the text that a results file stores.
[[nodiscard]] std::string measure_survey(Survey survey, const Plan& plan, std::span<const std::uint32_t> cell_indices);

}  // namespace pqshake::workflow
