#include "analysis/advice.h"

#include <gmock/gmock.h>

#include <random>

namespace pqshake::analysis {
namespace {

using AdviceKind = Change::Kind;
using AdviceVerdict = Gain::Verdict;

/// 400 times around `median_ms`. The first `slow_count` take `slow_ms` more.
AdviceMeasurement make_advice_measurement(double median_ms, int slow_count = 0, double slow_ms = 0) {
  std::mt19937 random{7};
  std::normal_distribution noise{0.0, 0.2};
  AdviceMeasurement measurement;
  for (int index = 0; index < 400; ++index)
    measurement.times_ms.push_back(median_ms + noise(random) + (index < slow_count ? slow_ms : 0));
  return measurement;
}

MitigationResult make_mitigation(std::initializer_list<AdviceKind> kinds, double gain_ms) {
  MitigationResult mitigation{.gain =
                                  estimate_gain(make_advice_measurement(200 - gain_ms), make_advice_measurement(200))};
  for (const AdviceKind kind : kinds) mitigation.changes.push_back({kind, std::to_string(static_cast<int>(kind)), ""});
  return mitigation;
}

std::vector<MitigationResult> make_ranked_mitigations(std::vector<MitigationResult> mitigations) {
  rank_mitigations(mitigations);
  return mitigations;
}

TEST(AdviceGain, IsTheTimeSaved) {
  const Gain gain = estimate_gain(make_advice_measurement(140), make_advice_measurement(200));
  EXPECT_NEAR(gain.p50_ms.value, 60, 0.01);
  EXPECT_NEAR(gain.mean_ms.value, 60, 0.01);
  EXPECT_TRUE(gain.p50_ms.contains_value(60));
  EXPECT_EQ(gain.verdict, AdviceVerdict::helps);
  EXPECT_EQ(estimate_gain(make_advice_measurement(200), make_advice_measurement(140)).verdict, AdviceVerdict::harms);
}

TEST(AdviceGain, BelowTwoPercentIsNegligible) {
  EXPECT_EQ(estimate_gain(make_advice_measurement(198), make_advice_measurement(200)).verdict,
            AdviceVerdict::negligible);
}

TEST(AdviceGain, ForAMinorityOfUsersCountsThroughTheMean) {
  const Gain gain = estimate_gain(make_advice_measurement(50, 120, 300), make_advice_measurement(50, 120, 500));
  EXPECT_NEAR(gain.p50_ms.value, 0, 0.01);
  EXPECT_EQ(gain.verdict, AdviceVerdict::helps);
}

TEST(AdviceGain, AtTheMedianDoesNotOutweighALargerLossInTheTail) {
  EXPECT_EQ(estimate_gain(make_advice_measurement(150, 160, 1000), make_advice_measurement(200)).verdict,
            AdviceVerdict::harms);
}

TEST(AdviceRecommendation, WorksForEveryClientToday) {
  using enum Change::Kind;
  const auto mitigations =
      make_ranked_mitigations({make_mitigation({initial_window}, 50), make_mitigation({resumption}, 70),
                               make_mitigation({merkle_certificate}, 65), make_mitigation({without_intermediate}, 60)});
  EXPECT_EQ(mitigations.front().changes.front().kind, resumption);
  EXPECT_EQ(select_recommendation(mitigations), &mitigations.back());
  EXPECT_EQ(select_recommendation(std::span{mitigations}.first(3)), nullptr);
}

TEST(AdviceRecommendation, IsACombinationOnlyIfThatGainsClearlyMore) {
  using enum Change::Kind;
  for (const auto& [combined_ms, expected_count] : {std::pair{53, 1U}, std::pair{90, 2U}}) {
    const auto mitigations = make_ranked_mitigations(
        {make_mitigation({initial_window}, 50), make_mitigation({initial_window, without_root}, combined_ms)});
    EXPECT_EQ(select_recommendation(mitigations)->changes.size(), expected_count);
  }
}

TEST(AdviceRecommendation, HasTheLeastDrawbackAmongSimilarGains) {
  using enum Change::Kind;
  for (const auto& [root_gain_ms, expected_kind] : {std::pair{48, without_root}, std::pair{20, initial_window}}) {
    const auto mitigations =
        make_ranked_mitigations({make_mitigation({smaller_chain}, 50), make_mitigation({initial_window}, 49),
                                 make_mitigation({without_root}, root_gain_ms)});
    EXPECT_EQ(select_recommendation(mitigations)->changes.front().kind, expected_kind);
  }
}

TEST(AdviceCombination, TakesWhatHelpsOrElseTheTwoBest) {
  using enum Change::Kind;
  const auto list_kinds = [](std::vector<MitigationResult> mitigations) {
    std::vector<AdviceKind> kinds;
    for (const Change& change : select_combination(make_ranked_mitigations(std::move(mitigations))))
      kinds.emplace_back(change.kind);
    return kinds;
  };
  EXPECT_THAT(list_kinds({make_mitigation({resumption}, 70), make_mitigation({compression}, 0),
                          make_mitigation({initial_window}, 50), make_mitigation({without_root}, 20)}),
              testing::ElementsAre(initial_window, without_root));
  EXPECT_THAT(list_kinds({make_mitigation({compression}, 1), make_mitigation({initial_window}, 50)}),
              testing::ElementsAre(initial_window, compression));
  EXPECT_THAT(list_kinds({make_mitigation({resumption}, 70), make_mitigation({initial_window}, 50)}),
              testing::IsEmpty());
}

}  // namespace
}  // namespace pqshake::analysis
