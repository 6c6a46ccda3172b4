#include "link/link.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace pqshake::link {
namespace {

using namespace std::chrono_literals;

constexpr RandomKey key{1};
constexpr std::size_t ten_ms_of_bytes = 1250;  // At 1 Mbit/s.

PathSpec make_path_with_slow_uplink() { return {.rtt = 50ms, .rate = {{Rate{1'000'000}, std::nullopt}}}; }

LinkResult send_bytes(auto& link, Duration send_time, std::size_t byte_count) {
  static ByteBuffer zeros(9000);
  return link.send_datagram(send_time, ByteSpan{zeros}.first(byte_count));
}

TEST(Link, SerializesBurstAndAccumulatesNoIdleCredit) {
  Link uplink{make_path_with_slow_uplink(), Direction::up, key};
  EXPECT_EQ(send_bytes(uplink, 0ms, ten_ms_of_bytes).arrival_time, 35ms);
  const LinkResult second = send_bytes(uplink, 4ms, ten_ms_of_bytes);
  EXPECT_EQ(second.queueing_time, 6ms);
  EXPECT_EQ(second.serialization_time, 10ms);
  EXPECT_EQ(second.arrival_time, 45ms);
  EXPECT_EQ(send_bytes(uplink, 1s, ten_ms_of_bytes).arrival_time, 1035ms);

  Link downlink{make_path_with_slow_uplink(), Direction::down, key};
  EXPECT_EQ(send_bytes(downlink, 0ms, ten_ms_of_bytes).arrival_time, 25ms);
}

TEST(Link, FullQueueDropsTheTailUntilItDrains) {
  PathSpec path = make_path_with_slow_uplink();
  path.queue_bytes = 2 * ten_ms_of_bytes;
  Link link{path, Direction::up, key};
  EXPECT_EQ(send_bytes(link, 0ms, ten_ms_of_bytes).fate, Fate::delivered);
  EXPECT_EQ(send_bytes(link, 0ms, ten_ms_of_bytes).fate, Fate::delivered);
  EXPECT_EQ(send_bytes(link, 9ms, ten_ms_of_bytes).fate, Fate::queue_full);
  EXPECT_EQ(send_bytes(link, 10ms, ten_ms_of_bytes).arrival_time, 55ms);
  EXPECT_EQ(send_bytes(link, 1s, 3 * ten_ms_of_bytes).fate, Fate::delivered);  // An empty queue accepts any size.
}

TEST(Link, ForcedLossTakesNoBottleneckTime) {
  PathSpec path = make_path_with_slow_uplink();
  path.lose = {Direction::up, 1};
  Link link{path, Direction::up, key};
  EXPECT_EQ(send_bytes(link, 0ms, ten_ms_of_bytes).arrival_time, 35ms);
  EXPECT_EQ(send_bytes(link, 0ms, ten_ms_of_bytes).fate, Fate::lost);
  EXPECT_EQ(send_bytes(link, 0ms, ten_ms_of_bytes).arrival_time, 45ms);
}

TEST(Link, JitterStaysInBoundsAndKeepsOrder) {
  Link link{{.rtt = 50ms, .jitter = 10ms}, Direction::down, key};
  Duration previous_arrival{};
  Duration min_delay = 1s;
  Duration max_delay{};
  for (Duration time{}; time < 10s; time += 3ms) {
    const Duration arrival = send_bytes(link, time, 100).arrival_time;
    EXPECT_GE(arrival, std::exchange(previous_arrival, arrival));
    min_delay = std::min(min_delay, arrival - time);
    max_delay = std::max(max_delay, arrival - time);
  }
  EXPECT_NEAR(to_ms(min_delay), 16, 1);
  EXPECT_NEAR(to_ms(max_delay), 34.5, 0.5);
}

TEST(Link, LossesByPositionDependNeitherOnTimeNorOnSize) {
  const PathSpec path{.loss = {{Probability{0.3}, Probability{0.3}}}, .draw_indexing = DrawIndexing::by_position};
  Link uplink{path, Direction::up, key};
  Link replay{path, Direction::up, key};
  Link downlink{path, Direction::down, key};
  int difference_count = 0;
  for (int index = 0; index < 1000; ++index) {
    const Fate fate = send_bytes(uplink, index * 1ms, 60).fate;
    EXPECT_EQ(send_bytes(replay, index * 7ms, 1500).fate, fate);
    difference_count += send_bytes(downlink, index * 1ms, 60).fate != fate ? 1 : 0;
  }
  EXPECT_NEAR(difference_count, 2 * 0.3 * 0.7 * 1000, 60);
}

/// Draws from the engine directly, because the standard's distributions differ between libraries.
PathSpec make_random_path(std::mt19937& random) {
  PathSpec path{.rtt = random() % 200 * 1ms, .jitter = random() % 3 * 4ms, .draw_indexing = DrawIndexing::by_position};
  path.loss[Direction::up] = {static_cast<double>(random() % 3) / 10};
  if (random() % 2 == 0) path.burst = 3;
  if (random() % 4 != 0) path.rate[Direction::up] = Rate{100'000 + static_cast<std::int64_t>(random() % 9'000'000)};
  if (random() % 4 != 0) path.queue_bytes = 1500 + random() % 9000;
  if (random() % 2 == 0) path.path_mtu = 1400;
  return path;
}

/// Calls `visit(path, send_time, byte_count, result)` for 200 random datagrams on one random path.
void send_random_datagrams(std::uint32_t seed, auto visit) {
  std::mt19937 random{seed};
  const PathSpec path = make_random_path(random);
  Link link{path, Direction::up, key.derive_key(seed)};
  Duration send_time{};
  for (int index = 0; index < 200; ++index) {
    if (random() % 2 == 0) send_time += random() % 8'000'000 * 1ns;
    const std::size_t byte_count = 40 + random() % 1461;
    visit(path, send_time, byte_count, send_bytes(link, send_time, byte_count));
  }
}

TEST(Link, StagesKeepTheirInvariantsOnRandomPaths) {
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Duration idle_time{};  // When the transmitter has sent all that it accepted.
    Duration last_arrival{};
    send_random_datagrams(seed, [&](const PathSpec& path, Duration time, std::int64_t bytes, const LinkResult& result) {
      const auto rate = path.rate[Direction::up];
      const Duration backlog = std::max(Duration{}, idle_time - time);
      if (result.fate != Fate::lost && backlog > 0ns && path.queue_bytes) {
        const double free_bytes = *path.queue_bytes - to_seconds(backlog) * rate.value().bits_per_second / 8;
        if (std::abs(free_bytes - bytes) > 1) {
          EXPECT_EQ(result.fate == Fate::queue_full, bytes > free_bytes);
        }
      } else {
        EXPECT_NE(result.fate, Fate::queue_full);
      }
      if (result.fate == Fate::lost || result.fate == Fate::queue_full) {
        EXPECT_EQ(result.get_bottleneck_time(), 0ns);
        return;
      }
      EXPECT_EQ(result.queueing_time, backlog);
      EXPECT_EQ(result.serialization_time, rate ? compute_serialization_time(bytes, *rate) : 0ns);
      idle_time = time + result.get_bottleneck_time();
      EXPECT_EQ(result.fate == Fate::too_big, path.path_mtu && bytes > *path.path_mtu);
      if (result.fate != Fate::delivered) return;
      EXPECT_GE(result.arrival_time, std::max({last_arrival, idle_time, idle_time + path.rtt / 2 - path.jitter}));
      EXPECT_LE(result.arrival_time, idle_time + path.rtt / 2 + path.jitter);
      last_arrival = result.arrival_time;
    });
  }
}

// The digest was computed with the link of version 0.2.0. If it changes, stored runs can no longer be replayed.
TEST(Link, SeedsGiveTheReleasedFatesAndTimes) {
  RandomKey digest{0};
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    send_random_datagrams(seed, [&](const PathSpec&, Duration, std::size_t, const LinkResult& result) {
      digest = digest.derive_key(std::to_underlying(result.fate))
                   .derive_key(result.get_bottleneck_time().count())
                   .derive_key(result.arrival_time.count());
    });
  }
  EXPECT_EQ(digest.get_bits(), 0x9c614c2d4ff149baU);
}

using LossOnlyLink = StagePipeline<LossStage>;

TEST(LossStage, HasTheConfiguredRateAndRunLength) {
  constexpr int datagram_count = 1'000'000;
  using LossCase = std::pair<double, std::optional<double>>;
  for (const auto& [mean, burst] : {LossCase{0.05, {}}, LossCase{0.05, 3}, LossCase{0.01, 8}, LossCase{0.3, 1}}) {
    LossOnlyLink link{{.loss = {{Probability{mean}}}, .burst = burst}, Direction::up, key};
    double loss_count = 0;
    double run_count = 0;
    bool was_lost = false;
    for (int index = 0; index < datagram_count; ++index) {
      const bool is_lost = link.send_datagram({}, {}).fate == Fate::lost;
      loss_count += is_lost ? 1 : 0;
      run_count += is_lost && !was_lost ? 1 : 0;
      was_lost = is_lost;
    }
    // Four standard errors. Run lengths are geometric.
    const double run_length = burst.value_or(1 / (1 - mean));
    EXPECT_NEAR(loss_count / datagram_count, mean, 4 * std::sqrt(mean * 2 * run_length / datagram_count));
    EXPECT_NEAR(loss_count / run_count, run_length, 4 * std::sqrt(run_length * (run_length - 1) / run_count));
  }
}

TEST(LossStage, BurstModelStartsInItsSteadyState) {
  constexpr int sample_count = 200'000;
  const PathSpec path{.loss = {{Probability{0.05}}}, .burst = 4};
  double loss_count = 0;
  for (int sample = 0; sample < sample_count; ++sample) {
    loss_count +=
        LossOnlyLink{path, Direction::up, key.derive_key(sample)}.send_datagram({}, {}).fate == Fate::lost ? 1 : 0;
  }
  EXPECT_NEAR(loss_count / sample_count, 0.05, 0.002);
}

}  // namespace
}  // namespace pqshake::link
