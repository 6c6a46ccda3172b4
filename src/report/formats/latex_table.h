#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/table.h"

namespace pqshake::report {

[[nodiscard]] std::string escape_latex(std::string_view text);

/// One `table` environment for each page of rows. Each selects the largest font at which it fits the line, and has
/// intervals as subscripts and superscripts. `caption` is not escaped yet, and may be empty.
[[nodiscard]] std::vector<std::string> render_latex_floats(const Table& table, std::string_view caption);

}  // namespace pqshake::report
