#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "model/blocks.h"
#include "model/schedule.h"

namespace pqshake {
namespace {

using namespace std::chrono_literals;

std::vector<Assignment> list_assignments(std::uint64_t seed) {
  std::vector<Cell> cells;
  for (const char* group : {"x25519", "x448", "MLKEM512", "MLKEM768"}) {
    for (const auto round_trip : {10ms, 50ms}) {
      cells.push_back({.handshake = {.shares = {group}}, .path = {.rtt = round_trip}, .samples = 23, .seed = seed});
    }
  }
  std::vector<Assignment> order;
  Schedule schedule{cells, list_all_blocks(cells)};
  while (const auto next = schedule.take_assignment()) order.push_back(*next);
  return order;
}

TEST(Schedule, GivesEverySampleOnceBatchAfterBatch) {
  const auto order = list_assignments(1);
  std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
  for (const Assignment& assignment : order) seen.emplace(assignment.cell, assignment.index);
  EXPECT_EQ(order.size(), 8 * 23);
  EXPECT_EQ(seen.size(), order.size());
  EXPECT_TRUE(std::ranges::is_sorted(order, {}, &Assignment::batch));
}

TEST(Schedule, NoGroupLeadsAnotherByMoreThanOneBurst) {
  const std::vector<Cell> cells{{.handshake = {.shares = {"x25519"}}}, {.handshake = {.shares = {"MLKEM768"}}}};
  Schedule schedule{cells, list_all_blocks(cells)};
  int lead = 0;
  while (const auto next = schedule.take_assignment()) {
    lead += next->cell == 0 ? 1 : -1;
    ASSERT_LE(std::abs(lead), Schedule::burst_length);
  }
}

TEST(Schedule, FollowsTheSeed) {
  EXPECT_TRUE(std::ranges::equal(list_assignments(1), list_assignments(1), {}, &Assignment::cell, &Assignment::cell));
  EXPECT_FALSE(std::ranges::equal(list_assignments(1), list_assignments(2), {}, &Assignment::cell, &Assignment::cell));
}

}  // namespace
}  // namespace pqshake
