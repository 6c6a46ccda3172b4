#pragma once

#include <string>

#include "model/settings.h"

namespace pqshake::report {

/// Quotes text where necessary. Text that a spreadsheet would evaluate as a formula, or that pandas would read as
/// missing, gets a leading apostrophe.
[[nodiscard]] std::string format_csv_field(const Field& field);

}  // namespace pqshake::report
