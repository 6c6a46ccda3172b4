#include "model/shard.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "model/blocks.h"
#include "store/temporary_directory.h"

namespace pqshake {
namespace {

using Samples = std::multiset<std::array<std::uint32_t, 3>>;

void add_samples(Samples& samples, std::span<const Block> blocks) {
  for (const Block& block : blocks) {
    for (std::uint32_t i = 0; i < block.count; ++i) samples.insert({block.cell, block.batch, block.first + i});
  }
}

const std::vector<Cell> cells{{.samples = 103}, {.samples = 3}, {.samples = 40, .batches = 7}};

Samples list_all_samples() {
  Samples samples;
  add_samples(samples, list_all_blocks(cells));
  return samples;
}

TEST(Shards, TogetherHoldEachSampleOnce) {
  for (std::uint32_t count = 1; count < 20; ++count) {
    Samples joined;
    for (std::uint32_t number = 1; number <= count; ++number)
      add_samples(joined, list_shard_blocks(cells, {number, count}));
    EXPECT_EQ(joined, list_all_samples()) << count;
  }
}

TEST(Shards, CountFromOne) {
  EXPECT_EQ(parse_shard("2/8"), (Shard{2, 8}));
  EXPECT_REFUSED(parse_shard("0/8"), "from 1 to 8");
  EXPECT_REFUSED(parse_shard("2"), "such as 2/8");
}

TEST(MissingBlocks, AreExactlyWhatIsNotDone) {
  std::mt19937 random{1};
  for (unsigned percent_done = 0; percent_done <= 100; percent_done += 5) {
    std::vector<CellOutcomes> done(cells.size());
    Samples joined;
    for (const auto& [cell, batch, index] : list_all_samples()) {
      if (random() % 100 >= percent_done) continue;
      done[cell].samples.insert(done[cell].samples.begin(), {.index = index});
      joined.insert({cell, batch, index});
    }
    add_samples(joined, find_missing_blocks(list_all_blocks(cells), done));
    EXPECT_EQ(joined, list_all_samples()) << percent_done;
  }
}

}  // namespace
}  // namespace pqshake
