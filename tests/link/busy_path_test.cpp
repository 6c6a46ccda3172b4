// Cross traffic, recorded links, timed bursts and reordering, against arithmetic.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <ranges>
#include <vector>

#include "link/link.h"
#include "model/recorded_link.h"

namespace pqshake::link {
namespace {

using namespace std::chrono_literals;

constexpr Rate one_packet_per_ms{12'000'000};

Link make_uplink(const PathSpec& path, std::uint64_t seed) { return {path, Direction::up, RandomKey{seed}}; }

LinkResult send_zeros(Link& link, Duration send_time, std::size_t byte_count) {
  static ByteBuffer zeros(9000);
  return link.send_datagram(send_time, ByteSpan{zeros}.first(byte_count));
}

PathSpec make_poisson_path(double load) {
  return {.rate = {{one_packet_per_ms}}, .cross_traffic = {{CrossTraffic{CrossTraffic::Model::poisson, {load}}}}};
}

PathSpec make_recorded_path(std::string_view trace) {
  return {.recorded_link = {{RecordedLink{"trace", parse_delivery_times(trace)}}}};
}

// The times lie at the start, inside the simulated blocks, and after a pause that is skipped.
TEST(PoissonTraffic, MeanWaitIsThatOfTheMD1QueueAtAnyTime) {
  constexpr int sample_count = 20'000;
  for (const double load : {0.3, 0.6, 0.9}) {
    const std::vector<Duration> times{0ms, 3ms, 20ms, 700ms, 100s};
    std::vector<double> total_waits_ms(times.size());
    for (int seed = 0; seed < sample_count; ++seed) {
      Link link = make_uplink(make_poisson_path(load), seed);
      for (std::size_t i = 0; i < times.size(); ++i)
        total_waits_ms[i] += to_ms(send_zeros(link, times[i], 0).queueing_time);
    }
    const double expected_ms = load / (2 * (1 - load));
    for (const double total_ms : total_waits_ms)
      EXPECT_NEAR(total_ms / sample_count, expected_ms, 0.05 * expected_ms) << load;
  }
}

// The reference simulates every arrival from an empty queue on, with another generator.
TEST(PoissonTraffic, FiniteQueueStartsInItsSteadyState) {
  constexpr double load = 0.9;
  constexpr int arrival_count = 400'000;
  std::mt19937 random{1};
  double backlog_ms = 0;
  double total_backlog_ms = 0;
  int drop_count = 0;
  for (int i = 0; i < arrival_count; ++i) {
    backlog_ms = std::max(0.0, backlog_ms - std::exponential_distribution{load}(random));
    const bool is_dropped = backlog_ms + 1 > 4;
    drop_count += is_dropped ? 1 : 0;
    total_backlog_ms += is_dropped ? 0 : backlog_ms++;
  }

  PathSpec path = make_poisson_path(load);
  path.queue_bytes = 6000;
  constexpr int sample_count = 50'000;
  double drop_share = 0;
  double mean_wait_ms = 0;
  for (int seed = 0; seed < sample_count; ++seed) {
    Link link = make_uplink(path, seed);
    const LinkResult result = send_zeros(link, 0ms, 1500);
    drop_share += result.fate == Fate::queue_full ? 1.0 / sample_count : 0;
    mean_wait_ms += to_ms(result.queueing_time) / sample_count;
  }
  EXPECT_NEAR(drop_share, static_cast<double>(drop_count) / arrival_count, 0.007);
  EXPECT_NEAR(mean_wait_ms, total_backlog_ms / arrival_count, 0.03);
}

TEST(PoissonTraffic, OnlyTheExtraWaitCountsAsCrossTraffic) {
  for (int seed = 0; seed < 100; ++seed) {
    Link link = make_uplink(make_poisson_path(0.6), seed);
    const LinkResult first = send_zeros(link, 5ms, 1500);
    const LinkResult second = send_zeros(link, 5ms, 1500);
    EXPECT_EQ(first.cross_traffic_time, first.queueing_time);
    EXPECT_EQ(second.queueing_time, first.queueing_time + 1ms);
    EXPECT_EQ(second.cross_traffic_time, first.queueing_time);
  }
}

// The window cycles between 70% and 100% of 99 packets, and 20 of them are in flight.
TEST(BulkTraffic, KeepsADeepQueueOccupiedAndDropsTheTailOfABurst) {
  const PathSpec path{.rtt = 20ms,
                      .rate = {{one_packet_per_ms}},
                      .cross_traffic = {{CrossTraffic{CrossTraffic::Model::bulk}}},
                      .queue_bytes = 80 * 1500};
  std::vector<Duration> waits;
  for (int seed = 0; seed < 1000; ++seed) {
    Link link = make_uplink(path, seed);
    waits.push_back(send_zeros(link, 0ms, 0).queueing_time);
    int accepted_count = 0;
    for (int i = 0; i < 40; ++i) accepted_count += send_zeros(link, 0ms, 1500).fate == Fate::delivered ? 1 : 0;
    EXPECT_NEAR(accepted_count, 80 - to_ms(waits.back()), 2);
  }
  EXPECT_NEAR(to_ms(std::ranges::min(waits)), 48, 1.5);
  EXPECT_NEAR(to_ms(std::ranges::max(waits)), 78.5, 1);
}

TEST(BulkTraffic, FillsOneRoundTripIfNoQueueIsSet) {
  const PathSpec path{
      .rtt = 100ms, .rate = {{one_packet_per_ms}}, .cross_traffic = {{CrossTraffic{CrossTraffic::Model::bulk}}}};
  Duration max_wait{};
  for (int seed = 0; seed < 1000; ++seed) {
    Link link = make_uplink(path, seed);
    max_wait = std::max(max_wait, send_zeros(link, 0ms, 0).queueing_time);
  }
  EXPECT_NEAR(to_ms(max_wait), 98.5, 1);
}

TEST(RecordedLinkStage, ConstantTraceEqualsItsRate) {
  for (const auto& [trace, bits_per_second] : {std::pair{"1", 12e6}, {"4\n8\n12", 3e6}, {"0\n1\n1\n2", 24e6}}) {
    for (const std::size_t byte_count : {60, 1000, 1500, 9000}) {
      Link link = make_uplink(make_recorded_path(trace), byte_count);
      constexpr int datagram_count = 10'000;
      Duration end_time{};
      for (int i = 0; i < datagram_count; ++i) end_time = send_zeros(link, 0ms, byte_count).arrival_time;
      EXPECT_NEAR(datagram_count * 8.0 * static_cast<double>(byte_count) / to_seconds(end_time), bits_per_second,
                  0.01 * bits_per_second);
    }
  }
}

TEST(RecordedLinkStage, StartsAtAUniformTimeAndKeepsNoCredit) {
  const PathSpec path = make_recorded_path("10\n100");
  constexpr int sample_count = 20'000;
  double total_wait_ms = 0;
  for (int seed = 0; seed < sample_count; ++seed) {
    Link link = make_uplink(path, seed);
    const Duration wait = send_zeros(link, 0ms, 700).arrival_time;
    total_wait_ms += to_ms(wait);
    ASSERT_EQ(send_zeros(link, 0ms, 800).arrival_time, wait);
    ASSERT_GT(send_zeros(link, 0ms, 1).arrival_time, wait);
    ASSERT_EQ(send_zeros(link, 1s, 1500).arrival_time, 1s + wait);
  }
  EXPECT_NEAR(total_wait_ms / sample_count, 0.1 * 5 + 0.9 * 45, 1);
}

TEST(RecordedLinkStage, FullQueueDropsTheTail) {
  PathSpec path = make_recorded_path("10");
  path.queue_bytes = 3000;
  Link link = make_uplink(path, 1);
  const Duration first_departure = send_zeros(link, 0ms, 1500).arrival_time;
  EXPECT_EQ(send_zeros(link, 0ms, 1500).queueing_time, first_departure);
  EXPECT_EQ(send_zeros(link, 0ms, 1).fate, Fate::queue_full);
  EXPECT_EQ(send_zeros(link, first_departure, 1500).arrival_time, first_departure + 20ms);
}

TEST(TimedLossStage, HasTheConfiguredShareAndDuration) {
  Link link = make_uplink({.loss = {{Probability{0.1}}}, .burst_duration = 30ms}, 1);
  constexpr int probe_count = 3'000'000;  // One each 0.5 ms, over about 5000 bursts.
  double loss_count = 0;
  double burst_count = 0;
  bool was_lost = false;
  for (int i = 0; i < probe_count; ++i) {
    const bool is_lost = send_zeros(link, i * Duration{500us}, 0).fate == Fate::lost;
    loss_count += is_lost ? 1 : 0;
    burst_count += is_lost && !was_lost ? 1 : 0;
    was_lost = is_lost;
  }
  EXPECT_NEAR(loss_count / probe_count, 0.1, 0.007);
  EXPECT_NEAR(loss_count * 0.5 / burst_count, 30, 1.7);
}

// After a loss, the probability of another decays to the share p as exp(-t / (burst * (1 - p))).
TEST(TimedLossStage, StartsInItsSteadyStateAndSparesALaterRetransmission) {
  constexpr int sample_count = 200'000;
  double first_count = 0;
  double second_count = 0;
  double third_count = 0;
  for (int seed = 0; seed < sample_count; ++seed) {
    Link link = make_uplink({.loss = {{Probability{0.1}}}, .burst_duration = 30ms}, seed);
    if (send_zeros(link, 0ms, 60).fate != Fate::lost) continue;
    ++first_count;
    second_count += send_zeros(link, 27ms, 60).fate == Fate::lost ? 1 : 0;
    third_count += send_zeros(link, 1s, 60).fate == Fate::lost ? 1 : 0;
  }
  EXPECT_NEAR(first_count / sample_count, 0.1, 0.003);
  EXPECT_NEAR(second_count / first_count, 0.1 + 0.9 * std::exp(-1), 0.015);
  EXPECT_NEAR(third_count / first_count, 0.1, 0.01);

  Link dead_link = make_uplink({.loss = {{Probability{1}}}, .burst_duration = 30ms}, 1);
  EXPECT_EQ(send_zeros(dead_link, 100s, 60).fate, Fate::lost);
}

TEST(ReorderStage, ConfiguredShareOfAStreamIsOvertaken) {
  Link link = make_uplink({.rtt = 40ms, .rate = {{one_packet_per_ms}}, .reorder = {0.05}}, 1);
  constexpr int datagram_count = 100'000;
  std::vector<Duration> arrivals(datagram_count);
  for (Duration& arrival : arrivals) arrival = send_zeros(link, 0ms, 1500).arrival_time;
  double overtaken_count = 0;
  Duration earliest_later_arrival = Duration::max();
  for (const Duration arrival : arrivals | std::views::reverse) {
    overtaken_count += arrival > earliest_later_arrival ? 1 : 0;
    earliest_later_arrival = std::min(earliest_later_arrival, arrival);
  }
  EXPECT_NEAR(overtaken_count / datagram_count, 0.05, 0.003);
}

}  // namespace
}  // namespace pqshake::link
