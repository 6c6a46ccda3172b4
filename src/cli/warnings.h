#pragma once

#include <string_view>

#include "model/results.h"
#include "report/summary.h"

namespace pqshake::cli {

/// Prints the warnings of `summary` on standard error, each after `prefix`.
void print_warnings(const Results& results, const analysis::Summary& summary, std::string_view prefix = {});

}  // namespace pqshake::cli
