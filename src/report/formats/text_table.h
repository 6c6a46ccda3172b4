#pragma once

#include <optional>
#include <string>

#include "report/table.h"

namespace pqshake::report {

/// Aligns the columns with spaces. A table wider than `max_width` gets its close columns below their neighbours, or
/// its first column on separate lines, or both.
[[nodiscard]] std::string render_text_table(const Table& table, Colour colour, std::optional<std::size_t> max_width);

}  // namespace pqshake::report
