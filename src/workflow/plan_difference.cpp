#include "workflow/plan_difference.h"

#include <format>
#include <ranges>

#include "model/inputs.h"
#include "model/settings.h"

namespace pqshake::workflow {

std::optional<std::string> find_plan_difference(const Plan& one, const Plan& other) {
  if (one.cells.size() != other.cells.size())
    return std::format("the number of cells: {}, not {}", one.cells.size(), other.cells.size());
  for (const auto& [cell, other_cell] : std::views::zip(one.cells, other.cells)) {
    for (const auto& [text, other_cell_text] :
         std::views::zip(get_setting_texts(cell), get_setting_texts(other_cell))) {
      // A file may have been renamed.
      if (text == other_cell_text || (find_input(cell, *text.setting) && find_input(other_cell, *text.setting)))
        continue;
      return std::format("{}: {}, not {}", text.setting->key, text.text, other_cell_text.text);
    }
    if (cell.experiment != other_cell.experiment)
      return std::format("an experiment's name: {}, not {}", cell.experiment, other_cell.experiment);
    if (auto change = find_changed_input(cell, other_cell)) return change;
    if (cell.loss_key && other_cell.loss_key && cell.loss_key != other_cell.loss_key)
      return "the key from which losses are drawn";
  }
  return std::nullopt;
}

}  // namespace pqshake::workflow
