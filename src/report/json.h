#pragma once

#include "model/json.h"

namespace pqshake::report {

using pqshake::to_json;  // The overloads in this namespace would hide it.

[[nodiscard]] std::string format_json_value(const Field& field);

/// To standard output, indented, in ASCII. Text that is not UTF-8 gets replacement characters.
void print_json(const Json& document);

}  // namespace pqshake::report
