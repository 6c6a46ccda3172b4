#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "model/cell.h"
#include "model/outcome.h"

namespace pqshake {

struct Shard {
  std::uint32_t number = 1;  // From 1.
  std::uint32_t count = 1;
  bool operator==(const Shard&) const = default;
};

/// `2/8`. Throws `InputError`.
[[nodiscard]] Shard parse_shard(std::string_view text);

/// The shard's part of every batch of every cell. Each host then measures all cells, and so a slow host cannot appear
/// as a difference between them.
[[nodiscard]] std::vector<Block> list_shard_blocks(std::span<const Cell> cells, Shard shard);

/// The samples of `blocks` that are absent from `outcomes`, which is indexed by cell.
[[nodiscard]] std::vector<Block> find_missing_blocks(std::span<const Block> blocks,
                                                     std::span<const CellOutcomes> outcomes);

/// For a run that was killed, whose slow samples were still in flight. Samples start roughly by batch and by position
/// in their block. Those before the first `missing` one in that order are all there, whatever their times.
/// Returns, by cell, the index at which those end.
[[nodiscard]] std::map<std::uint32_t, std::uint32_t> find_gapless_limits(std::span<const Block> blocks,
                                                                         std::span<const Block> missing);

[[nodiscard]] std::int64_t count_samples(std::span<const Block> blocks);

}  // namespace pqshake
