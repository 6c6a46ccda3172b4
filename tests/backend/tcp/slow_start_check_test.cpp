#include "backend/tcp/slow_start_check.h"

#include <gtest/gtest.h>

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

/// One window of 40 segments, sent at once. Its ACKs arrive `spacing` apart, from `round_trip` on.
void acknowledge_round(SlowStartCheck& check, int round, Duration round_trip, Duration spacing) {
  constexpr std::uint32_t segment_count = 40;
  const Duration start = round * 1s;
  const auto get_end = [&](std::uint32_t index) { return (round * segment_count + index + 1) * 1000; };
  for (std::uint32_t index = 0; index < segment_count; ++index) check.add_segment(get_end(index), start);
  for (std::uint32_t index = 0; index < segment_count; ++index)
    check.add_ack(get_end(index), start + round_trip + index * spacing);
}

TEST(SlowStartCheck, ShortTrainsAtASteadyRttExplainNoExit) {
  SlowStartCheck check;
  for (int round = 0; round < 4; ++round) acknowledge_round(check, round, 16ms + round * 500us, 60us);
  EXPECT_FALSE(check.may_exit());
}

TEST(SlowStartCheck, ATrainOfHalfAnRttExplainsOne) {
  SlowStartCheck check;
  acknowledge_round(check, 0, 16ms, 250us);
  EXPECT_TRUE(check.may_exit());
}

TEST(SlowStartCheck, AQueueOfFourMillisecondsExplainsOne) {
  SlowStartCheck check;
  acknowledge_round(check, 0, 16ms, 10us);
  acknowledge_round(check, 1, 21ms, 10us);
  EXPECT_TRUE(check.may_exit());
}

}  // namespace
}  // namespace pqshake::tcp
