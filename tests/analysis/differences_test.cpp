#include "analysis/differences.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;
using PairGenerator = std::function<std::pair<double, double>(std::mt19937_64&)>;

Cell make_lossy_cell(std::uint64_t seed = 1) {
  return {.path = {.rtt = 50ms, .loss = {{Probability{0.02}, Probability{0.02}}}}, .seed = seed};
}

double draw_share(std::mt19937_64& random) { return static_cast<double>(random() >> 11U) * 0x1p-53; }

/// Both sides lose the same SYNs. The first also loses data with probability `extra_share`, which costs `extra_ms`.
PairGenerator make_loss_model(double syn_share, double extra_share, double extra_ms) {
  return [=](std::mt19937_64& random) {
    double shared_ms = 100;
    for (int timer_ms = 1000; timer_ms < 10'000 && draw_share(random) < syn_share; timer_ms *= 2) shared_ms += timer_ms;
    const double added_ms = draw_share(random) < extra_share ? extra_ms * (0.5 + draw_share(random)) : 0;
    const double other_ms = shared_ms + added_ms + draw_share(random);
    const double base_ms = shared_ms + draw_share(random);
    return std::pair{other_ms > 10'000 ? unbounded : other_ms, base_ms > 10'000 ? unbounded : base_ms};
  };
}

TimeDifferences draw_differences(const PairGenerator& generate, std::size_t count, std::mt19937_64& random,
                                 std::uint64_t base_seed = 1) {
  std::vector<double> other(count);
  std::vector<double> base(count);
  for (std::size_t i = 0; i < count; ++i) std::tie(other[i], base[i]) = generate(random);
  return estimate_differences({other, make_lossy_cell()}, {base, make_lossy_cell(base_seed)});
}

TEST(PairedDifferences, CoverTheTruthInRareHeavyAndClusteredCases) {
  const PairGenerator independent = [](std::mt19937_64& random) {
    const double other_ms = 100 - 30 * std::log(1 - draw_share(random));
    return std::pair{other_ms, 100 - 20 * std::log(1 - draw_share(random))};
  };
  const std::vector<PairGenerator> models{make_loss_model(0.04, 0.002, 300), make_loss_model(0.05, 0.02, 1000),
                                          make_loss_model(0.2, 0.45, 70), independent};
  constexpr int trial_count = 200;
  std::mt19937_64 random{1};
  for (const PairGenerator& model : models) {
    const TimeDifferences truth = draw_differences(model, 100'000, random);
    std::array<int, 4> miss_counts{};
    for (int trial = 0; trial < trial_count; ++trial) {
      const TimeDifferences estimate = draw_differences(model, 400, random);
      for (std::size_t i = 0; i < reported_percents.size(); ++i)
        miss_counts.at(i) += estimate.percentiles_ms.at(i).contains_value(truth.percentiles_ms.at(i).value) ? 0 : 1;
      miss_counts.back() += estimate.mean_ms.contains_value(truth.mean_ms.value) ? 0 : 1;
    }
    // A true rate of 5% gives more than 17 misses once in 100 times.
    EXPECT_LE(std::ranges::max(miss_counts), 17) << "model " << &model - models.data();
  }
}

TEST(PairedDifferences, HalveTheIntervalOfTheMeanAndKeepTheValues) {
  const auto estimate = [](std::uint64_t base_seed) {
    std::mt19937_64 random{2};
    return draw_differences(make_loss_model(0.04, 0.2, 70), 1000, random, base_seed);
  };
  const TimeDifferences paired = estimate(1);
  const TimeDifferences unpaired = estimate(2);
  EXPECT_TRUE(paired.is_paired);
  EXPECT_FALSE(unpaired.is_paired);
  EXPECT_EQ(paired.mean_ms.value, unpaired.mean_ms.value);
  EXPECT_LT(paired.mean_ms.high - paired.mean_ms.low, (unpaired.mean_ms.high - unpaired.mean_ms.low) / 2);
  for (std::size_t i = 0; i < reported_percents.size(); ++i) {
    EXPECT_GE(paired.percentiles_ms.at(i).low, unpaired.percentiles_ms.at(i).low);
    EXPECT_LE(paired.percentiles_ms.at(i).high, unpaired.percentiles_ms.at(i).high);
  }
}

TEST(PairedDifferences, BoundAMedianWithinSevenRanksIfTheOrdersAgree) {
  std::vector<double> base(1000);
  std::iota(base.begin(), base.end(), 1.0);
  std::vector<double> other = base;
  for (double& ms : other) ms += 20;
  // The sign test accepts up to 6 discordant pairs, as 1/64 exceeds its level, and the percentile is below the next.
  const Estimate median = estimate_differences({other, Cell{}}, {base, Cell{}}).percentiles_ms[0];
  EXPECT_EQ((std::array{median.low, median.value, median.high}), (std::array{13.0, 20.0, 27.0}));
}

TEST(PairedDifferences, MatchSamplesByIndexAndCountATimeoutAtItsDeadline) {
  std::vector<IndexedTime> other;
  std::vector<IndexedTime> base;
  for (std::uint32_t index = 0; index < 100; ++index) {
    other.push_back({99 - index, 10.0 * (99 - index) + 1});
    base.push_back({index, 10.0 * index});
  }
  const Estimate shifted = estimate_differences({other, Cell{}}, {base, Cell{}}).mean_ms;
  EXPECT_NEAR(shifted.low, 1, 1e-9);
  EXPECT_NEAR(shifted.high, 1, 1e-9);
  other.back().ms = unbounded;
  EXPECT_NEAR(estimate_differences({other, Cell{}}, {base, Cell{}}).mean_ms.value, (99 + 10'000) / 100.0, 1e-9);
  other.resize(50);
  EXPECT_FALSE(estimate_differences({other, Cell{}}, {base, Cell{}}).is_paired);
}

}  // namespace
}  // namespace pqshake::analysis
