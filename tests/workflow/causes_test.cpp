// Real handshakes, and what `explain` and `drops` make of them. Waits are asserted in round trips.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <utility>

#include "analysis/ladder.h"
#include "base/random.h"
#include "plan/plan.h"
#include "workflow/drop_map.h"
#include "workflow/recovery_counts.h"
#include "workflow/sources.h"

namespace pqshake::workflow {
namespace {

using namespace std::chrono_literals;
using namespace analysis;
using enum Cause;
using testing::ElementsAre;

constexpr Duration rtt = 100ms;

std::vector<Cell> make_cells(plan::SettingTexts flags) {
  flags.insert({{"group", "X25519MLKEM768"}, {"rtt", "100ms"}, {"samples", "3"}, {"batches", "1"}, {"seed", "1"}});
  return plan::make_plan({.flags = std::move(flags)}).cells;
}

Breakdown measure_causes(plan::SettingTexts flags) {
  const auto cells = make_cells(std::move(flags));
  return trace_critical_path(find_median_sample(workflow::measure_in_memory(cells, {})), cells.front()).causes;
}

double count_round_trips(Duration time) { return to_ms(time) / to_ms(rtt); }

TEST(Causes, EachExtraRoundTripGoesToWhatCausedIt) {
  const auto expect_one = [](Cause cause, plan::SettingTexts flags, int plain_round_trips = 2) {
    const Breakdown causes = measure_causes(std::move(flags));
    EXPECT_NEAR(count_round_trips(causes[cause]), 1, 0.3) << get_key(cause);
    EXPECT_EQ(causes[propagation], plain_round_trips * rtt) << get_key(cause);
    EXPECT_EQ(causes[unattributed], 0ms) << get_key(cause);
  };
  expect_one(hello_retry, {{"group", "x25519"}, {"also_offer", "MLKEM768"}, {"server_groups", "MLKEM768"}});
  expect_one(window_stall, {{"group", "hqc5"}});
  expect_one(window_stall, {{"response", "100KB"}, {"until", "first-byte"}}, 3);
  expect_one(refused_by_path, {{"group", "MLKEM1024"}, {"path_mtu", "1200"}, {"icmp", "on"}});
}

TEST(Causes, ABlackHoleTakesAllUpToTheDeadline) {
  const Breakdown causes = measure_causes({{"path_mtu", "1200"}, {"timeout", "600ms"}});
  EXPECT_EQ(causes.get_total(), 600ms);
  EXPECT_EQ(causes[propagation], rtt);
  EXPECT_NEAR(count_round_trips(causes[refused_by_path]), 5, 0.1);
}

/// Seeded losses, in handshakes of many shapes.
class LossyHandshakes : public testing::Test {
 protected:
  std::vector<Cell> cells = make_cells({{"group", "x25519,hqc3"},
                                        {"mode", "full,resume"},
                                        {"rate", "5Mbit,unlimited"},
                                        {"rtt", "20ms"},
                                        {"loss", "10%"},
                                        {"timeout", "1500ms"},
                                        {"samples", "40"}});
};

TEST_F(LossyHandshakes, LegsRunEndToEndAndOnlyLossesAreChargedAsSuch) {
  Breakdown all;
  for (const Sample& sample : workflow::measure_in_memory(cells, {})) {
    const CriticalPath path = trace_critical_path(sample, cells[sample.cell]);
    Duration reached{};
    for (const Leg& leg : path.legs) ASSERT_EQ(std::exchange(reached, leg.end), leg.begin);
    ASSERT_EQ(reached, sample.total);
    ASSERT_EQ(path.causes.get_total(), sample.total);
    for (const Cause cause : all_causes) all[cause] += path.causes[cause];
    if (sample.status != Status::ok || sample.disturbed) continue;
    EXPECT_EQ(path.causes[propagation], 40ms);
    if (std::ranges::count(sample.trace.packets, Fate::lost, &TracedPacket::fate) == 0) {
      EXPECT_EQ(path.causes.get_loss_time(), 0ms);
    }
  }
  EXPECT_LT(all[unattributed], all.get_total() / 100);
  for (const Cause cause : {serialization, syn_timer, tail_loss_probe, fast_retransmit, rto}) {
    EXPECT_GT(all[cause], 0ms) << get_key(cause);
  }
}

TEST_F(LossyHandshakes, DamagedTracesStillAddUp) {
  std::uint64_t draws = 0;
  const auto below = [&](std::size_t limit) {
    return static_cast<std::uint32_t>(RandomKey{++draws}.get_bits() % limit);
  };
  for (Sample sample : workflow::measure_in_memory(cells, {})) {
    for (int damage = 0; damage < 20; ++damage) {
      TracedPacket& packet = sample.trace.packets[below(sample.trace.packets.size())];
      const std::array<std::function<void()>, 6> harms{
          [&] { packet.cause = below(sample.trace.packets.size()); },
          [&] { packet.trigger = static_cast<Trigger>(below(5)); },
          [&] { packet.fate = static_cast<Fate>(below(5)); },
          [&] { packet.sent = below(2000) * 1ms; },
          [&] { packet.seq = below(20'000); },
          [&] { sample.trace.steps.resize(sample.trace.steps.size() * below(2)); }};
      harms.at(below(harms.size()))();
      const CriticalPath path = trace_critical_path(sample, cells[sample.cell]);
      ASSERT_EQ(path.causes.get_total(), sample.total);
      ASSERT_EQ(make_ladder_arrows(sample.trace, path).size(), path.packets.size());
    }
  }
}

TEST(DropMap, EachLossHasItsRecoveryAndTheKernelCountsTheSame) {
  const auto cells = make_cells({{"group", "hqc3"}});
  const DropMap map = measure_drop_maps(cells, 3).at(0);
  const auto losing = [&](std::string_view carries) {
    const auto found = std::ranges::find(map.drops, carries, &Drop::carries);
    return found == map.drops.end() ? Drop{.recovery = {unattributed}} : *found;
  };
  EXPECT_THAT(losing("SYN-ACK").recovery, ElementsAre(syn_timer));
  EXPECT_GT(losing("SYN-ACK").penalty_ms, 950);
  EXPECT_THAT(losing("ServerHello 1/7").recovery, ElementsAre(fast_retransmit));
  EXPECT_NEAR(losing("ServerHello 1/7").penalty_ms, 100, 20);
  EXPECT_THAT(losing("ClientHello 4/4").recovery, ElementsAre(tail_loss_probe));
  EXPECT_THAT(losing("ACK").recovery, ElementsAre());
  EXPECT_FALSE(losing("ChangeCipherSpec, Finished").delays);
  EXPECT_GT(losing("ChangeCipherSpec, Finished").server_penalty_ms, 200);

  std::vector<Cell> trials;
  trials.reserve(map.drops.size());
  for (const Drop& drop : map.drops) trials.push_back(drop_trial(cells.front(), drop.packet, 1));
  const auto [explained, kernel] = count_recoveries(trials);
  EXPECT_EQ(explained, kernel);
  EXPECT_GE(kernel.at("fast"), 10);
}

}  // namespace
}  // namespace pqshake::workflow
