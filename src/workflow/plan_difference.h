#pragma once

#include <optional>
#include <string>

#include "model/plan.h"

namespace pqshake::workflow {

/// The first difference between two plans that would change their samples: `samples: 100, not 200`.
[[nodiscard]] std::optional<std::string> find_plan_difference(const Plan& one, const Plan& other);

}  // namespace pqshake::workflow
