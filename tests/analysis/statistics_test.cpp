#include "analysis/statistics.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "base/random.h"

namespace pqshake::analysis {
namespace {

constexpr double deadline_ms = 10'000;

Distribution make_sequence(int count, int timeouts = 0) {
  std::vector<double> times(static_cast<std::size_t>(count));
  std::iota(times.begin(), times.end(), 1);
  std::fill_n(times.rbegin(), timeouts, unbounded);
  return {times, deadline_ms};
}

TEST(Percentile, IsTheNearestRankWithTheTextbookInterval) {
  const Estimate median = make_sequence(100).estimate_percentile(0.5);
  EXPECT_EQ(median.value, 50);
  EXPECT_EQ(median.low, 40);
  EXPECT_EQ(median.high, 61);
  EXPECT_EQ(make_sequence(100).estimate_percentile(0.07).value, 7);
  EXPECT_EQ(make_sequence(5).estimate_percentile(0.5).value, 3);
}

TEST(Percentile, TooFewSamplesGiveNoUpperBound) {
  EXPECT_FALSE(make_sequence(367).has_percentile_interval(0.99));
  EXPECT_EQ(make_sequence(367).estimate_percentile(0.99).high, unbounded);
  EXPECT_TRUE(make_sequence(368).has_percentile_interval(0.99));
  EXPECT_EQ(make_sequence(368).estimate_percentile(0.99).high, 368);
  EXPECT_EQ(make_sequence(0).estimate_percentile(0.5).value, unbounded);
}

TEST(Percentile, TimeOutsAreSlowerThanEverySuccess) {
  const Distribution times = make_sequence(1000, 50);
  EXPECT_EQ(times.estimate_percentile(0.95).value, 950);
  EXPECT_EQ(times.estimate_percentile(0.95).high, unbounded);
  EXPECT_EQ(times.estimate_percentile(0.99).value, unbounded);
  EXPECT_EQ(times.estimate_percentile(0.99).low, deadline_ms);
  EXPECT_EQ(times.compute_success_mean(), 475.5);
  EXPECT_TRUE(estimate_percentile_difference(times, times, 0.99).contains_value(0));
}

TEST(Proportion, MatchesKnownExactIntervals) {
  EXPECT_NEAR(estimate_proportion(5, 10).low, 0.1871, 1e-4);
  EXPECT_NEAR(estimate_proportion(5, 10).high, 0.8129, 1e-4);
  EXPECT_NEAR(estimate_proportion(0, 100).high, 1 - std::pow(0.025, 0.01), 1e-9);
  EXPECT_EQ(estimate_proportion(100, 100).high, 1);
}

/// Like a lossy path: clusters at 100, 350 and 1100 ms, and 0.5% time-outs. P95 lies at a cluster's very edge.
double compute_clustered_quantile(double fraction) {
  if (fraction > 0.995) return unbounded;
  return (fraction <= 0.85 ? 100 : fraction <= 0.951 ? 350 : 1100) + fraction;
}

Distribution draw_clustered_times(RandomKey key, double shift) {
  std::vector<double> times(400);
  for (std::size_t i = 0; i < times.size(); ++i)
    times[i] = compute_clustered_quantile(key.derive_key(i).draw_uniform()) + shift;
  return {times, deadline_ms};
}

TEST(Intervals, CoverTheTruthOnClusteredTimes) {
  constexpr int trials = 2000;
  for (const double fraction : {0.5, 0.95, 0.99}) {
    int covered = 0;
    int difference_covered = 0;
    for (std::uint64_t trial = 0; trial < trials; ++trial) {
      const Distribution base = draw_clustered_times(RandomKey{trial}.derive_key("base"), 0);
      const Distribution other = draw_clustered_times(RandomKey{trial}.derive_key("other"), 5);
      covered += base.estimate_percentile(fraction).contains_value(compute_clustered_quantile(fraction)) ? 1 : 0;
      const Estimate difference = estimate_percentile_difference(other, base, fraction);
      difference_covered += difference.contains_value(5) ? 1 : 0;
      ASSERT_TRUE(fraction != 0.5 || difference.low > 4);
    }
    EXPECT_GE(covered, trials * 0.94) << fraction;
    EXPECT_GE(difference_covered, trials * 0.94) << fraction;
  }
}

TEST(Percentile, IsUnknownIfAnUnknownTimeCouldMoveIt) {
  std::vector<double> times(97, 100);
  times.resize(100, std::numeric_limits<double>::quiet_NaN());
  const Distribution distribution{times, 1000};
  EXPECT_EQ(distribution.estimate_percentile(0.5).value, 100);
  EXPECT_EQ(distribution.estimate_percentile(0.95).value, 100);
  EXPECT_TRUE(std::isnan(distribution.estimate_percentile(0.99).value));
  EXPECT_EQ(distribution.estimate_percentile(0.95).high, unbounded);
}

}  // namespace
}  // namespace pqshake::analysis
