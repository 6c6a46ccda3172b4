#pragma once

#include <span>

#include "model/plan.h"
#include "model/sample.h"
#include "report/document.h"
#include "report/json.h"

// The cells of `plan`, how many of their samples `blocks` would measure, and the `estimate` of how long that takes.

namespace pqshake::report {

[[nodiscard]] Document build_dry_run_document(const Plan& plan, std::span<const Block> blocks, Duration estimate);
[[nodiscard]] Json build_dry_run_json(const Plan& plan, std::span<const Block> blocks, Duration estimate);

}  // namespace pqshake::report
