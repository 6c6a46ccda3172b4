#pragma once

#include <cstdint>

#include "analysis/advice.h"
#include "report/document.h"
#include "report/json.h"

namespace pqshake::report {

/// A screen abbreviates the commands and the second transport. A page has everything.
enum class AdviceLayout : std::uint8_t { screen, page };

[[nodiscard]] Document build_advice_document(const analysis::Advice& advice, AdviceLayout layout);

[[nodiscard]] Json build_advice_json(const analysis::Advice& advice);

}  // namespace pqshake::report
