#include "backend/tcp/disturbance_detector.h"

#include <gtest/gtest.h>

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

TEST(DisturbanceDetector, EarlierLatenessCountsOnceTimersAreInvolved) {
  DisturbanceDetector detector{1ms};
  detector.record_delivery(12ms);
  EXPECT_FALSE(detector.is_disturbed());
  detector.mark_timers_involved();
  EXPECT_EQ(detector.get_reason(), DisturbanceReason::late_packet);
}

TEST(DisturbanceDetector, LimitIncludesTheConnectionsOwnWork) {
  DisturbanceDetector detector{50ms};
  detector.record_delivery(58ms);
  EXPECT_FALSE(detector.is_disturbed());
  detector.record_delivery(59ms);
  EXPECT_TRUE(detector.is_disturbed());
}

TEST(DisturbanceDetector, FirstWriteOfATurnKeepsTheLimitWithoutTimers) {
  DisturbanceDetector detector{1ms};
  detector.mark_timers_involved();
  detector.record_write(30ms, true);
  EXPECT_FALSE(detector.is_disturbed());
  detector.record_write(10ms, false);
  EXPECT_EQ(detector.get_reason(), DisturbanceReason::late_write);
}

TEST(DisturbanceDetector, EachStallOfAPacedSendersAcksCountsOnce) {
  DisturbanceDetector detector{1ms};
  for (const Duration lateness : {4ms, 3ms, 1ms, 0ms, 3ms, 2ms}) detector.record_paced_ack(lateness);
  detector.check_pacing(200ms);
  EXPECT_FALSE(detector.is_disturbed());
  detector.check_pacing(100ms);
  EXPECT_EQ(detector.get_reason(), DisturbanceReason::late_packet);
}

TEST(DisturbanceDetector, SumsStallsButLimitsEachSeparatelyAndKeepsTheFirstReason) {
  DisturbanceDetector detector{1ms};
  for (int i = 0; i < 10; ++i) detector.record_stall(300us);
  EXPECT_EQ(detector.get_total_stall_time(), 3ms);
  EXPECT_FALSE(detector.is_disturbed());
  detector.record_stall(301us);
  detector.mark_disturbed(DisturbanceReason::missed_packet);
  EXPECT_EQ(detector.get_reason(), DisturbanceReason::stall);
}

}  // namespace
}  // namespace pqshake::tcp
