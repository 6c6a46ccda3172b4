#include "analysis/explanation.h"

#include <gtest/gtest.h>

#include "analysis/drop_map.h"
#include "analysis/means.h"
#include "analysis/synthetic.h"

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;

SampleCauses make_sample_causes(std::int64_t id, Duration rto_time, Status status = Status::ok) {
  SampleCauses sample{.id = id, .status = status, .evidence = TraceCoverage::full, .lost_a_packet = rto_time > 0ms};
  sample.causes[Cause::propagation] = 100ms;
  sample.causes[Cause::rto] = rto_time;
  return sample;
}

TEST(CellCauses, SlicesAreSelectedByRankWithFailuresLast) {
  std::vector<SampleCauses> samples{make_sample_causes(100, 0ms, Status::failed)};
  for (int id = 1; id < 100; ++id) samples.push_back(make_sample_causes(id, id <= 95 ? 0ms : (id - 95) * 400ms));
  const CellCauses cell = compute_cell_causes({}, samples);
  EXPECT_EQ(cell[Slice::typical].mean.get_total(), 100ms);
  EXPECT_EQ(cell[Slice::slowest_5].mean[Cause::rto], (400ms + 800ms + 1200ms + 1600ms) / 5);
  EXPECT_EQ(cell[Slice::slowest_1].example, 100);
  EXPECT_EQ(cell[Slice::slowest_1].unfinished, 1);
  EXPECT_EQ(cell.delayed.value, 0.04);
  EXPECT_EQ(cell.delayed_over_a_second.value, 0.02);
  EXPECT_EQ(cell.loss_free_times.get_size(), 95);
}

TEST(Explanation, FallsBackToLossFreeSamplesWithoutLosslessCell) {
  const std::array cells{Cell{.path = {.loss = {{Probability{0.1}, Probability{0.1}}}}}};
  const auto explained =
      explain_cells(cells, {compute_cell_causes(cells[0], {make_sample_causes(1, 0ms), make_sample_causes(2, 300ms)})});
  const Amplification amplification = explained.at(0).amplification.value();
  EXPECT_EQ(amplification.lossless, std::nullopt);
  EXPECT_EQ(amplification.factors[0].value, 1);
  EXPECT_EQ(amplification.factors[2].value, 4);
}

TEST(Means, OneSampleGivesUnboundedInterval) {
  const Estimate one = estimate_mean(std::array{5.0}, 0);
  EXPECT_TRUE(estimate_mean_difference(one, estimate_mean(std::array{100.0, 101.0}, 0)).contains_value(0));
}

TEST(Intervals, OfExplainCoverTheTruth) {
  for (const double loss : {0.002, 0.05}) {
    for (const auto& [name, share] : measure_coverage(loss, 100, 2000))
      EXPECT_GE(share, 0.94) << name << " at " << loss;
  }
}

TEST(Prediction, WeighsEachDropByTheLossOfItsDirection) {
  const DropMap map{.lossless_ms = 100,
                    .drops = {{.packet = {Direction::up, 0}, .penalty_ms = 1010, .delays = true},
                              {.packet = {Direction::up, 1}},
                              {.packet = {Direction::down, 0}, .penalty_ms = 50, .delays = true}}};
  const LossPrediction prediction = predict_loss(map, {{Probability{0.1}, Probability{0.2}}});
  EXPECT_DOUBLE_EQ(prediction.mean_ms, 100 + 101 + 10);
  EXPECT_DOUBLE_EQ(prediction.delayed_share, 1 - 0.9 * 0.8);
  EXPECT_DOUBLE_EQ(prediction.over_a_second_share, 0.1);
  EXPECT_NEAR(prediction.two_losses_share, 0.1 * 0.1 + 2 * 0.1 * 0.9 * 0.2, 1e-12);
}

}  // namespace
}  // namespace pqshake::analysis
