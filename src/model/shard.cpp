#include "model/shard.h"

#include <algorithm>
#include <format>

#include "base/text.h"
#include "model/blocks.h"
#include "model/values.h"

namespace pqshake {

Shard parse_shard(std::string_view text) {
  constexpr std::int64_t max_shard_count = 10'000;
  const auto parts = split_text(text, '/');
  if (parts.size() != 2) throw InputError{std::format("{} is not a shard such as 2/8", quote_text(text))};
  const std::int64_t count = parse_integer(parts[1], 1, max_shard_count);
  return {static_cast<std::uint32_t>(parse_integer(parts[0], 1, count)), static_cast<std::uint32_t>(count)};
}

std::vector<Block> list_shard_blocks(std::span<const Cell> cells, Shard shard) {
  std::vector<Block> parts;
  for (const Block& block : list_all_blocks(cells)) {
    // Rotate the larger parts of an unevenly divided batch among the shards.
    const std::uint64_t part = (shard.number + block.cell + block.batch) % shard.count;
    const auto begin = static_cast<std::uint32_t>(block.count * part / shard.count);
    const auto end = static_cast<std::uint32_t>(block.count * (part + 1) / shard.count);
    if (end > begin) parts.push_back({block.cell, block.batch, block.first + begin, end - begin});
  }
  return parts;
}

std::vector<Block> find_missing_blocks(std::span<const Block> blocks, std::span<const CellOutcomes> outcomes) {
  std::vector<std::vector<std::uint32_t>> indices(outcomes.size());
  for (std::size_t cell = 0; cell < outcomes.size(); ++cell) {
    for (const SampleOutcome& sample : outcomes[cell].samples) indices[cell].push_back(sample.index);
    std::ranges::sort(indices[cell]);
  }
  std::vector<Block> missing;
  for (const Block& block : blocks) {
    const std::vector<std::uint32_t>& stored_indices = indices.at(block.cell);
    const std::uint32_t end = block.first + block.count;
    auto next_stored = std::ranges::lower_bound(stored_indices, block.first);
    for (std::uint32_t first = block.first; first < end;) {
      const std::uint32_t stop = next_stored == stored_indices.end() ? end : std::min(*next_stored++, end);
      if (stop > first) missing.push_back({block.cell, block.batch, first, stop - first});
      first = stop + 1;
    }
  }
  return missing;
}

std::map<std::uint32_t, std::uint32_t> find_gapless_limits(std::span<const Block> blocks,
                                                           std::span<const Block> missing) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> first_indices;
  for (const Block& block : blocks) first_indices[{block.cell, block.batch}] = block.first;
  std::pair<std::uint32_t, std::uint32_t> first_gap{UINT32_MAX, 0};
  for (const Block& gap : missing) {
    first_gap = std::min(first_gap, {gap.batch, gap.first - first_indices.at({gap.cell, gap.batch})});
  }
  const auto [gap_batch, gap_offset] = first_gap;
  std::map<std::uint32_t, std::uint32_t> limits;
  for (const Block& block : blocks) {
    std::uint32_t& limit = limits[block.cell];
    if (block.batch > gap_batch) continue;
    limit = std::max(limit, block.first + (block.batch < gap_batch ? block.count : std::min(block.count, gap_offset)));
  }
  return limits;
}

std::int64_t count_samples(std::span<const Block> blocks) {
  std::int64_t count = 0;
  for (const Block& block : blocks) count += block.count;
  return count;
}

}  // namespace pqshake
