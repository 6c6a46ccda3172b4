// Generated plans with one planted effect, or none.

#include "analysis/setting_effects.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/setting_axes.h"
#include "plan/plan.h"

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;

struct GeneratedAxis {
  std::string key;
  std::string values;
  std::string planted_value;
};

const std::vector<GeneratedAxis> generated_axes{{"group", "x25519,MLKEM768,hqc3", "hqc3"},
                                                {"cert", "ecdsa-p256,mldsa65", "mldsa65"},
                                                {"initcwnd", "10,4", "4"},
                                                {"nodelay", "on,off", "on"},
                                                {"mtu", "1500,1400,1280", "1400"},
                                                {"rtt", "50ms,51ms", "51ms"}};

/// Draws independent times with a heavy tail. `added` delays the cells with the planted value of the first axis.
SettingEffects find_generated_effects(std::span<const GeneratedAxis> axes, Duration added, std::mt19937_64& random) {
  constexpr std::uint32_t sample_count = 100;
  plan::SettingTexts flags{{"group", "x25519"}, {"loss", "2%"}, {"seed", "1"}, {"samples", "100"}};
  for (const GeneratedAxis& axis : axes) flags[axis.key] = axis.values;
  const RunHeader header{plan::make_plan({.flags = flags})};
  std::vector<CellOutcomes> outcomes;
  outcomes.reserve(header.plan.cells.size());
  for (const Cell& cell : header.plan.cells) {
    const bool is_planted = find_setting(axes.front().key)->print(cell) == axes.front().planted_value;
    std::vector<SampleOutcome>& samples = outcomes.emplace_back().samples;
    samples.reserve(sample_count);
    for (std::uint32_t index = 0; index < sample_count; ++index) {
      const Duration noise = 1us * static_cast<int>(random() % 10'000) + (random() % 25 == 0 ? 1s : 0s);
      samples.push_back({.total = 100ms + noise + (is_planted ? added : Duration{}), .index = index});
    }
  }
  const Summary summary = summarize_cells(header, {}, outcomes);
  return find_setting_effects(header, {summary.selected_cells, std::vector<ExplainedCell>(outcomes.size()), summary});
}

TEST(SettingEffects, NameAPlantedEffectFirstAndNoOther) {
  std::mt19937_64 random{1};
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<GeneratedAxis> axes = generated_axes;
    std::ranges::shuffle(axes, random);
    axes.resize(2 + random() % 2);
    const Duration added = 1ms * static_cast<int>(30 + random() % 300);
    const auto planted = find_generated_effects(axes, added, random).effects;
    ASSERT_EQ(planted.size(), 1U) << "trial " << trial;
    EXPECT_EQ(planted[0].setting->key, axes.front().key) << "trial " << trial;
    EXPECT_NEAR(planted[0].contrast.get_size_ms(), to_ms(added), 3) << "trial " << trial;
    EXPECT_TRUE(find_generated_effects(axes, {}, random).effects.empty()) << "trial " << trial;
  }
}

std::vector<AxisLine> find_plan_lines(plan::SettingTexts flags, std::string_view key) {
  const Plan plan = plan::make_plan({.flags = std::move(flags), .defaults = {{"group", "x25519"}}});
  return SettingMatrix{plan.cells, RunKind::emulated}.find_lines(make_setting_axis(*find_setting(key)),
                                                                 plan.experiments.front().cells);
}

TEST(SettingMatrix, ComparesNamedPathsWithEqualOverrides) {
  // 0.5% is the loss of lte, and so no override there.
  const plan::SettingTexts flags{{"path", "lte,3g"}, {"loss", "0.5%,2%"}};
  const std::vector<AxisLine> by_path = find_plan_lines(flags, "path");
  const std::vector<AxisLine> by_loss = find_plan_lines(flags, "loss");
  ASSERT_EQ(by_path.size(), 2U);
  ASSERT_EQ(by_loss.size(), 2U);
  EXPECT_EQ(by_path[0].size(), 2U);
  EXPECT_NE(by_path[0], by_loss[0]);
}

TEST(SettingMatrix, IgnoresASettingWhereItDoesNotApply) {
  EXPECT_EQ(find_plan_lines({{"loss", "0%,5%"}, {"burst", "3"}}, "loss"), (std::vector<AxisLine>{{0, 1}}));
}

}  // namespace
}  // namespace pqshake::analysis
