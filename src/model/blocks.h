#pragma once

#include <span>
#include <vector>

#include "model/cell.h"
#include "model/sample.h"

namespace pqshake {

/// One block for each batch of each cell. A cell's batches differ in size by one sample at most.
[[nodiscard]] std::vector<Block> list_all_blocks(std::span<const Cell> cells);

}  // namespace pqshake
