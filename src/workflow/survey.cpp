#include "workflow/survey.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "analysis/survey_json.h"
#include "workflow/anatomy.h"
#include "workflow/drop_map.h"
#include "workflow/thresholds.h"

namespace pqshake::workflow {

std::string measure_survey(Survey survey, const Plan& plan, std::span<const std::uint32_t> cell_indices) {
  std::vector<Cell> cells;
  cells.reserve(cell_indices.size());
  for (const std::uint32_t index : cell_indices) cells.push_back(plan.cells[index]);
  switch (survey) {
    case Survey::anatomy:
      return analysis::encode_survey(analysis::encode_anatomies(measure_anatomy(cells)), cell_indices);
    case Survey::thresholds: {
      analysis::MtuRange range;
      for (const Cell& cell : plan.cells) range.max = std::max(range.max, cell.tcp.mtu);
      return analysis::encode_survey(analysis::encode_thresholds(measure_thresholds(cells, range)), cell_indices);
    }
    case Survey::drops:
      return analysis::encode_survey(analysis::encode_drop_maps(measure_drop_maps(cells)), cell_indices);
  }
  std::unreachable();
}

}  // namespace pqshake::workflow
