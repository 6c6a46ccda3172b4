#pragma once

#include <span>

#include "model/cell.h"

namespace pqshake::plan {

/// Reads the files that `trace_up` and `trace_down` name, each once. Throws `InputError`.
void attach_recorded_links(std::span<Cell> cells);

}  // namespace pqshake::plan
