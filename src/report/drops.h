#pragma once

#include <span>

#include "analysis/drop_map.h"
#include "report/document.h"
#include "report/survey_layout.h"

namespace pqshake::report {

/// `maps` must not be empty.
[[nodiscard]] Document build_drops_document(std::span<const analysis::DropMap> maps, const SurveyLayout& layout);

void print_drop_maps(std::span<const analysis::DropMap> maps, bool as_json);

}  // namespace pqshake::report
