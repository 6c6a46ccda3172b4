#include "backend/tcp/pacer.h"

#include <gtest/gtest.h>

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

/// Starts samples of 1 ms as soon as `pacer` allows.
Duration measure_mean_interval(Pacer& pacer, WorkerLoad load = {}, Duration min_interval = {}) {
  constexpr int start_count = 1000;
  const Instant first_start = pacer.get_next_start_time();
  for (int i = 0; i < start_count; ++i) pacer.record_start(pacer.get_next_start_time(), 1ms, load, min_interval);
  return (pacer.get_next_start_time() - first_start) / start_count;
}

TEST(Pacer, LeavesMoreIdleTimeForCostlierSamples) {
  EXPECT_EQ(Pacer::compute_start_interval(1ms), 1010us);
  EXPECT_EQ(Pacer::compute_start_interval(2800us), 3080us);
  EXPECT_EQ(Pacer::compute_start_interval(20ms), 25ms);
}

TEST(Pacer, KeepsTheMinimumInterval) {
  Pacer pacer;
  EXPECT_NEAR(to_ms(measure_mean_interval(pacer, {}, 3ms)), 3, 0.01);
}

TEST(Pacer, StartsOnlyOneBurstAfterAPause) {
  Pacer pacer;
  const Instant time{10s};
  int start_count = 0;
  for (; pacer.get_next_start_time() <= time; ++start_count) pacer.record_start(time, 1ms, {});
  EXPECT_EQ(start_count, 3 + 4);  // 3 ms of catching up, and one burst interval of 4 ms.
  EXPECT_EQ(pacer.get_next_start_time(), time + 4ms);
}

TEST(Pacer, BacklogPausesStartsOnAShortPathAndSlowsThemOnALongOne) {
  const WorkerLoad short_path{.connection_count = 100, .deferred_step_count = 20};
  const WorkerLoad long_path{.connection_count = 2000, .deferred_step_count = 20};
  Pacer pacer;
  EXPECT_NEAR(to_ms(measure_mean_interval(pacer, long_path)), 1.5 * 1.01, 0.01);
  EXPECT_TRUE(pacer.should_pause(short_path));
  EXPECT_FALSE(pacer.should_pause({.connection_count = 100}));
  EXPECT_FALSE(pacer.should_pause(long_path));
}

TEST(Pacer, BacksOffWhileSamplesAreDisturbedAndRecovers) {
  Pacer pacer;
  for (int i = 0; i < 1000; ++i) pacer.record_finish(Instant::max(), i % 4 == 0);
  EXPECT_NEAR(to_ms(measure_mean_interval(pacer)), 8 * 1.01, 0.01);
  for (int i = 0; i < 3000; ++i) pacer.record_finish(Instant::max(), false);
  EXPECT_NEAR(to_ms(measure_mean_interval(pacer)), 1.01, 0.01);
}

TEST(Pacer, BacksOffOnceForSamplesStartedAtTheSameRate) {
  Pacer pacer;
  EXPECT_NEAR(to_ms(measure_mean_interval(pacer)), 1.01, 0.01);
  const Instant start_time = pacer.get_next_start_time() - 100ms;
  for (int i = 0; i < 1000; ++i) pacer.record_finish(start_time, true);
  EXPECT_NEAR(to_ms(measure_mean_interval(pacer)), 1.25 * 1.01, 0.01);
}

}  // namespace
}  // namespace pqshake::tcp
