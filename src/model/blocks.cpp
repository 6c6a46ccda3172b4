#include "model/blocks.h"

#include <algorithm>

namespace pqshake {

std::vector<Block> list_all_blocks(std::span<const Cell> cells) {
  std::vector<Block> blocks;
  for (std::uint32_t cell = 0; cell < cells.size(); ++cell) {
    const std::uint64_t samples = cells[cell].samples;
    const std::uint32_t batches = std::min(cells[cell].batches, cells[cell].samples);
    const auto get_first_index = [&](std::uint32_t batch) {
      return static_cast<std::uint32_t>(samples * batch / batches);
    };
    for (std::uint32_t batch = 0; batch < batches; ++batch) {
      blocks.push_back({cell, batch, get_first_index(batch), get_first_index(batch + 1) - get_first_index(batch)});
    }
  }
  return blocks;
}

}  // namespace pqshake
