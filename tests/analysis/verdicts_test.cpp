// Whether a difference is real: between files, between batches, and after a recheck.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/comparison.h"
#include "analysis/recheck.h"
#include "analysis/synthetic.h"
#include "plan/plan.h"

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

CellTimes draw_cell_times(std::uint64_t seed, const SyntheticCell& truth, std::size_t count = 1000) {
  return {truth.draw_times(RandomKey{seed}, count)};
}

ComparisonVerdict compute_cell_verdict(const CellTimes& before, const CellTimes& after,
                                       const SmallestEffect& effect = {}) {
  return compare_cell(before, after, effect, compute_corrected_confidence(50)).verdict;
}

TEST(Compare, ProducesEachVerdict) {
  const CellTimes before = draw_cell_times(1, {0, 2, 100});
  EXPECT_EQ(compute_cell_verdict(before, draw_cell_times(2, {0, 2, 100.5})), ComparisonVerdict::same);
  EXPECT_EQ(compute_cell_verdict(before, draw_cell_times(2, {0, 2, 102})), ComparisonVerdict::slower);
  EXPECT_EQ(compute_cell_verdict(before, draw_cell_times(2, {0, 2, 98})), ComparisonVerdict::faster);
  EXPECT_EQ(compute_cell_verdict(before, draw_cell_times(2, {0, 2, 100}, 5)), ComparisonVerdict::inconclusive);
  EXPECT_EQ(compute_cell_verdict(before, draw_cell_times(2, {0, 2, 100}, 0)), ComparisonVerdict::inconclusive);
  EXPECT_EQ(compute_cell_verdict(before, draw_cell_times(2, {0, 2, 102}), {Probability{0.05}}),
            ComparisonVerdict::same);
  EXPECT_EQ(compute_cell_verdict(before, draw_cell_times(2, {0, 2, 100.5}), {Duration{100us}}),
            ComparisonVerdict::slower);
}

TEST(Compare, DetectsSmallShiftUnderLossAndTailOnlyChange) {
  EXPECT_EQ(compute_cell_verdict(draw_cell_times(1, {0.1, 10, 1200}), draw_cell_times(2, {0.1, 10, 1210})),
            ComparisonVerdict::slower);
  EXPECT_EQ(compute_cell_verdict(draw_cell_times(1, {0.001, 2}), draw_cell_times(2, {0.06, 2})),
            ComparisonVerdict::slower);
}

TEST(Compare, BoundsFalsePositivesOverFiftyEqualCells) {
  int false_positive_count = 0;
  for (std::uint64_t seed = 0; seed < 20 * 50; ++seed) {
    const SyntheticCell truth{0.002 * static_cast<double>(seed % 50), 10};
    const ComparisonVerdict verdict =
        compute_cell_verdict(draw_cell_times(2 * seed, truth, 300), draw_cell_times(2 * seed + 1, truth, 300));
    false_positive_count += verdict == ComparisonVerdict::slower || verdict == ComparisonVerdict::faster ? 1 : 0;
  }
  EXPECT_LE(false_positive_count, 2);
}

std::vector<Cell> make_cells(plan::SettingTexts flags) { return plan::make_plan({.flags = std::move(flags)}).cells; }

TEST(CellMatching, PairsEqualCellsInAnyOrderAndLeavesTheRest) {
  const CellMatching matching = match_cells(make_cells({{"group", "x25519,hqc1,hqc3"}, {"samples", "10"}}),
                                            make_cells({{"group", "hqc3,hqc5,x25519"}, {"samples", "20"}}));
  EXPECT_THAT(matching.pairs, ElementsAre(CellPair{0, 2}, CellPair{2, 0}));
  EXPECT_THAT(matching.only_before, ElementsAre(1));
  EXPECT_THAT(matching.only_after, ElementsAre(1));
  EXPECT_THAT(matching.settings, ElementsAre());
}

TEST(CellMatching, ReportsChangedSettingAndEnvironment) {
  const CellMatching matching = match_cells(make_cells({{"group", "x25519"}, {"rtt", "10ms,50ms"}}),
                                            make_cells({{"group", "x25519"}, {"rtt", "15ms,55ms"}}));
  EXPECT_THAT(matching.pairs, ElementsAre(CellPair{0, 0}, CellPair{1, 1}));
  EXPECT_THAT(matching.settings, ElementsAre(ValueChange{"rtt", "10ms, 50ms", "15ms, 55ms"}));

  const std::array before{RunSession{.environment = {{"kernel", "6.1"}, {"cpu", "A72"}}}};
  const std::array after{RunSession{.environment = {{"kernel", "6.12"}, {"cpu", "A72"}}}};
  EXPECT_THAT(find_environment_changes(before, after), ElementsAre(ValueChange{"kernel", "6.1", "6.12"}));
}

/// Ten batches of 100 at 3% loss. Those in `slowed` take 5 ms longer.
CellOutcomes draw_batches(std::uint64_t seed, const std::vector<int>& slowed = {}) {
  CellOutcomes outcomes;
  for (const SampleCauses& sample : SyntheticCell{0.03, 4}.draw_samples(RandomKey{seed}, 1000)) {
    const auto batch = static_cast<std::uint16_t>(outcomes.samples.size() / 100);
    const Duration total = sample.causes.get_total() + std::ranges::count(slowed, batch) * 5ms;
    outcomes.samples.push_back({.total = total, .batch = batch, .status = sample.status});
  }
  return outcomes;
}

std::vector<BatchFit> find_outliers(const std::vector<CellOutcomes>& outcomes) {
  auto fits = fit_batches(std::vector<Cell>(outcomes.size()), outcomes);
  std::erase_if(fits, [](const BatchFit& fit) { return !fit.flagged; });
  return fits;
}

TEST(Batches, BoundsFalsePositivesPerFile) {
  int files_flagged = 0;
  for (std::uint64_t file = 0; file < 100; ++file) {
    std::vector<CellOutcomes> outcomes(20);
    for (std::size_t cell = 0; cell < outcomes.size(); ++cell) outcomes[cell] = draw_batches(file * 20 + cell);
    files_flagged += find_outliers(outcomes).empty() ? 0 : 1;
  }
  EXPECT_LE(files_flagged, 5);
}

TEST(Batches, FlagsInjectedOutlierAndEvaluatesRecurrence) {
  const std::vector<BatchFit> outliers = find_outliers({draw_batches(1), draw_batches(2, {7}), draw_batches(3)});
  ASSERT_EQ(outliers.size(), 1);
  EXPECT_EQ(outliers[0].cell, 1);
  EXPECT_EQ(outliers[0].batch, 7);

  EXPECT_EQ(evaluate_outlier_batch(outliers[0], {}, draw_batches(4)).verdict, Recurrence::does_not_recur);
  EXPECT_EQ(evaluate_outlier_batch(outliers[0], {}, draw_batches(4, {2})).verdict, Recurrence::recurs);
  EXPECT_EQ(evaluate_outlier_batch(outliers[0], {}, draw_batches(4, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9})).verdict,
            Recurrence::recurs);
  CellOutcomes few = draw_batches(4);
  few.samples.resize(2);
  EXPECT_EQ(evaluate_outlier_batch(outliers[0], {}, few).verdict, Recurrence::inconclusive);
}

TEST(Recheck, EvaluatesRecurrenceOfMedianDifference) {
  const MeasurementPair baseline{draw_cell_times(1, {0, 2}), draw_cell_times(2, {0, 2})};
  const auto evaluate_median = [&](CellTimes fresh) {
    return evaluate_differences({draw_cell_times(3, {0, 2, 150}), std::move(fresh)}, baseline).at(0).verdict;
  };
  EXPECT_EQ(evaluate_median(draw_cell_times(4, {0, 2, 140})), Recurrence::recurs);
  EXPECT_EQ(evaluate_median(draw_cell_times(4, {0, 2, 105})), Recurrence::does_not_recur);
  EXPECT_EQ(evaluate_median(draw_cell_times(4, {0, 2, 150}, 3)), Recurrence::inconclusive);
  EXPECT_THAT(evaluate_differences(baseline, baseline), ElementsAre());
}

}  // namespace
}  // namespace pqshake::analysis
