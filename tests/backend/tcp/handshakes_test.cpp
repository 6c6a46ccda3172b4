// Real handshakes over real TCP. Round trips are counted from the causes in a trace, so no test depends on real time.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "backend/tcp/engine.h"
#include "base/error.h"
#include "model/blocks.h"
#include "model/sample_draws.h"
#include "model/settings.h"
#include "plan/plan.h"
#include "protocol/packet.h"
#include "workflow/sources.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

constexpr Duration rtt = 100ms;

std::vector<Cell> make_cells(plan::SettingTexts flags) {
  flags.insert({{"group", "X25519MLKEM768"}, {"rtt", "100ms"}, {"samples", "3"}, {"batches", "1"}, {"seed", "1"}});
  return plan::make_plan({.flags = std::move(flags)}).cells;
}

std::vector<Sample> measure_samples(plan::SettingTexts flags, EngineOptions options = {}) {
  return workflow::measure_in_memory(make_cells(std::move(flags)), options);
}

/// The round trips on the chain of causes that leads to the client's step in which `total` was reached.
int count_round_trips(const Sample& sample) {
  const Trace& trace = sample.trace;
  std::vector<int> crossing_counts;  // For each packet: the path crossings from connect() to its arrival.
  for (const TracedPacket& packet : trace.packets) {
    int cause_count = 0;
    if (packet.trigger == Trigger::write) {
      cause_count = crossing_counts.at(trace.steps.at(trace.writes.at(packet.cause).step).woken_by);
    } else if (packet.trigger == Trigger::timer) {
      // A timer follows the packets that have reached its sender.
      for (const auto& [earlier, count] : std::views::zip(trace.packets, crossing_counts)) {
        if (earlier.direction != packet.direction && earlier.fate == Fate::delivered &&
            earlier.arrived <= packet.sent) {
          cause_count = std::max(cause_count, count);
        }
      }
    } else if (packet.trigger != Trigger::connect) {
      cause_count = crossing_counts.at(packet.cause);
    }
    crossing_counts.push_back(cause_count + 1);
  }
  int crossing_count = 0;
  for (const TracedStep& step : trace.steps) {
    if (step.side == Side::client && step.start <= sample.total) crossing_count = crossing_counts.at(step.woken_by);
  }
  return crossing_count / 2;
}

/// Of the sample with the fewest.
int measure_round_trips(plan::SettingTexts flags, EngineOptions options = {}) {
  const auto samples = measure_samples(std::move(flags), options);
  for (const Sample& sample : samples) EXPECT_EQ(sample.status, Status::ok) << sample.reason;
  return std::ranges::min(samples | std::views::transform(count_round_trips));
}

std::int64_t count_retransmits(const Sample& sample) {
  const auto traffic = count_traffic(sample.trace);
  return traffic[Direction::up].retransmits + traffic[Direction::down].retransmits;
}

TEST(Engine, LosslessHandshakeTakesTwoRoundTrips) {
  const auto samples = measure_samples({{"samples", "200"}, {"ip", "4,6"}, {"timestamps", "on,off"}});
  ASSERT_EQ(samples.size(), 800);
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.status, Status::ok) << sample.reason;
    EXPECT_EQ(sample.connected, rtt);
    EXPECT_EQ(count_round_trips(sample), 2);
    EXPECT_TRUE(sample.server_done);
    EXPECT_EQ(sample.negotiated_group, "X25519MLKEM768");
    EXPECT_EQ(count_retransmits(sample), 0);
  }
}

TEST(Engine, TimerStartHelloExcludesTheTcpHandshakeFromTotalAndTimeout) {
  const auto cells = make_cells({{"timer_start", "hello"}, {"timeout", "150ms,90ms"}});
  for (const Sample& sample : workflow::measure_in_memory(cells, {})) {
    ASSERT_EQ(sample.connected, rtt);
    const bool has_enough_time = cells[sample.cell].timeout > rtt;
    EXPECT_EQ(sample.status, has_enough_time ? Status::ok : Status::timeout);
    EXPECT_EQ(sample.total, has_enough_time ? sample.client_done.value() - rtt : 90ms);
  }
}

TEST(Engine, EachSampleOfAMixTakesItsOwnPath) {
  auto cells = make_cells({{"samples", "40"}});
  cells[0].path_mix = {{"near", {0.5}, {.rtt = 20ms}}, {"far", {0.5}, {.rtt = rtt}}};
  std::set<Duration> connect_times;
  for (const Sample& sample : workflow::measure_in_memory(cells, {})) {
    EXPECT_EQ(sample.connected, get_sample_path(cells[0], get_stream_key(cells[0]), sample.index).rtt);
    connect_times.insert(sample.connected.value());
  }
  EXPECT_EQ(connect_times.size(), 2);
}

// A lone segment is probed after 2 RTT + `rto_min`, or at the RTO if that is sooner. A late timer only adds to that.
TEST(Engine, RtoMinDelaysTheRetransmissionsOfBothHosts) {
  auto cells =
      make_cells({{"group", "x25519"}, {"rtt", "10ms"}, {"rto_min", "400ms"}, {"ip", "4,6"}, {"samples", "1"}});
  cells[0].path.lose = {Direction::up, 2};
  cells[1].path.lose = {Direction::down, 2};
  for (const Sample& sample : workflow::measure_in_memory(cells, {})) {
    EXPECT_EQ(sample.status, Status::ok);
    EXPECT_GT(sample.total, 400ms) << "cell " << sample.cell;
  }
}

TEST(Engine, SerialModeSendsTheSameBytes) {
  const Sample fast = measure_samples({{"samples", "1"}, {"cert", "mldsa44"}}).at(0);
  const Sample serial = measure_samples({{"samples", "1"}, {"cert", "mldsa44"}}, {.serial = true}).at(0);
  for (const Direction direction : {Direction::up, Direction::down}) {
    EXPECT_EQ(count_traffic(serial.trace)[direction].payload_bytes, count_traffic(fast.trace)[direction].payload_bytes);
  }
}

TEST(Engine, SerialModeTakesTheSameRoundTrips) {
  const std::vector<std::pair<plan::SettingTexts, int>> cases{
      {{}, 2},
      {{{"group", "MLKEM1024"}, {"cert", "mldsa87"}}, 3},  // Above the initial window.
      {{{"group", "x25519"}, {"also_offer", "MLKEM768"}, {"server_groups", "MLKEM768"}}, 3},  // HelloRetryRequest.
      {{{"mode", "early-data"}, {"until", "first-byte"}}, 2},
      {{{"response", "30KB"}, {"until", "last-byte"}}, 4},  // Two windows.
  };
  for (auto [flags, expected_count] : cases) {
    SCOPED_TRACE(testing::PrintToString(flags));
    flags.insert({{"rtt", "40ms"}, {"samples", "2"}});
    EXPECT_EQ(measure_round_trips(flags), expected_count);
    EXPECT_EQ(measure_round_trips(flags, {.serial = true}), expected_count);
  }
}

TEST(Engine, NoPacketExceedsTheMtuAndEachHasItsCause) {
  const Sample sample = measure_samples({{"mtu", "576"}}, {.capture = true}).at(0);
  const Trace& trace = sample.trace;
  ASSERT_EQ(sample.capture.packets.size(), trace.packets.size());
  EXPECT_EQ(std::ranges::max(trace.packets, {}, &TracedPacket::ip_bytes).ip_bytes, 576);
  EXPECT_EQ(trace.packets[0].trigger, Trigger::connect);
  for (const TracedPacket& packet : std::span{trace.packets}.subspan(1)) {
    ASSERT_TRUE(packet.trigger == Trigger::packet || packet.trigger == Trigger::write);
    // The kernel's processing time is added.
    EXPECT_GE(packet.sent, packet.trigger == Trigger::write ? trace.writes.at(packet.cause).at
                                                            : trace.packets.at(packet.cause).arrived);
  }
  EXPECT_TRUE(sample.capture.key_log.contains("CLIENT_HANDSHAKE_TRAFFIC_SECRET"));
}

TEST(Engine, BottleneckAddsSerializationTime) {
  const Sample sample = measure_samples({{"rate", "1Mbit"}}).at(0);
  EXPECT_EQ(sample.connected, rtt + 2 * compute_serialization_time(60, Rate{1'000'000}));
  EXPECT_GT(sample.total, 2 * rtt + compute_serialization_time(1400 + 1850, Rate{1'000'000}));
}

TEST(Engine, ShareWithoutLossesMatchesTheLossRate) {
  // SYN, SYN-ACK, one segment up and two down. The timeout ends the samples that wait for a retransmission.
  const auto samples =
      measure_samples({{"hello", "tls13"}, {"loss", "10%"}, {"samples", "1500"}, {"timeout", "290ms"}});
  const auto is_needed_packet_lost = [](const TracedPacket& packet) {
    const bool is_finished_message = packet.direction == Direction::up && packet.seq > 1;
    return packet.fate == Fate::lost && !is_finished_message &&
           (packet.payload_bytes > 0 || (packet.flags & protocol::flag::syn) != 0);
  };
  int lossless_count = 0;
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.total == 290ms, sample.status == Status::timeout);
    if (std::ranges::any_of(sample.trace.packets, is_needed_packet_lost)) continue;
    ++lossless_count;
    EXPECT_EQ(count_round_trips(sample), 2);
  }
  EXPECT_NEAR(lossless_count / 1500.0, std::pow(0.9, 5), 0.04);
}

TEST(Engine, SameSeedLosesTheSamePackets) {
  const plan::SettingTexts flags{{"loss", "20%"}, {"samples", "100"}, {"timeout", "190ms"}};
  const auto get_syn_outcome = [](const Sample& sample) {
    return std::pair{sample.connected.has_value(), sample.trace.packets[0].fate};
  };
  EXPECT_TRUE(std::ranges::equal(measure_samples(flags, {.jobs = 1}), measure_samples(flags, {.jobs = 2}), {},
                                 get_syn_outcome, get_syn_outcome));
}

TEST(Engine, LostSynWaitsForTheKernelsTimer) {
  auto cells = make_cells({{"samples", "1"}});
  cells[0].path.lose = {Direction::up, 0};
  const Sample sample = workflow::measure_in_memory(cells, {}).at(0);
  EXPECT_EQ(sample.trace.packets[1].trigger, Trigger::timer);
  EXPECT_TRUE(sample.trace.packets[1].retransmission);
  EXPECT_EQ(sample.status, Status::ok) << sample.reason;
}

TEST(Engine, FlightsBeyondTheInitialWindowCostARoundTrip) {
  EXPECT_EQ(measure_round_trips({{"group", "MLKEM768"}, {"cert", "mldsa65"}}), 2);
  EXPECT_EQ(measure_round_trips({{"group", "MLKEM1024"}, {"cert", "mldsa87"}}), 3);
  EXPECT_EQ(measure_round_trips({{"group", "MLKEM1024"}, {"cert", "mldsa87"}, {"initcwnd", "20"}}), 2);
}

TEST(Engine, RetryAddsARoundTripAndEarlyDataSavesOne) {
  EXPECT_EQ(measure_round_trips({{"group", "x25519"}, {"also_offer", "MLKEM768"}, {"server_groups", "MLKEM768"}}), 3);
  EXPECT_EQ(measure_round_trips({{"mode", "resume"}, {"until", "first-byte"}}), 3);
  EXPECT_EQ(measure_round_trips({{"mode", "early-data"}, {"until", "first-byte"}}), 2);
}

TEST(Engine, LongResponseArrivesWhole) {
  const Sample sample = measure_samples({{"response", "5MB"}, {"until", "last-byte"}, {"samples", "1"}}).at(0);
  EXPECT_EQ(sample.status, Status::ok) << sample.reason;
  EXPECT_GT(count_traffic(sample.trace)[Direction::down].payload_bytes, 5'000'000);
  EXPECT_GT(count_round_trips(sample), 8);
}

TEST(Engine, SlowSignatureCausesNoRetransmission) {
  const Sample sample = measure_samples({{"cert", "slhdsa-sha2-128s"}, {"rtt", "20ms"}, {"samples", "1"}}).at(0);
  EXPECT_EQ(sample.status, Status::ok) << sample.reason;
  EXPECT_EQ(count_retransmits(sample), 0);
}

TEST(Engine, SlowCpuModelCausesNoRetransmission) {
  const Sample sample = measure_samples({{"server_cpu", "1000x"}, {"samples", "1"}}).at(0);
  EXPECT_EQ(sample.status, Status::ok) << sample.reason;
  EXPECT_EQ(count_round_trips(sample), 2);
  EXPECT_EQ(count_retransmits(sample), 0);
}

TEST(Engine, LowMtuHopDropsALargeHelloWithoutIcmpOrMssClamp) {
  const plan::SettingTexts low_mtu_flags{
      {"hello", "browser"}, {"path_mtu", "1400"}, {"timeout", "900ms"}, {"ip", "4,6"}};
  const auto measure_with = [&](const char* key, const char* value) {
    auto flags = low_mtu_flags;
    flags[key] = value;
    return measure_samples(flags, {.jobs = 1});
  };
  for (const Sample& sample : measure_with("icmp", "off")) {
    EXPECT_EQ(sample.status, Status::timeout);
    EXPECT_TRUE(sample.reason.contains("path MTU")) << sample.reason;
  }
  for (const Sample& sample : measure_with("mss_clamp", "1340")) {
    EXPECT_EQ(sample.status, Status::ok) << sample.reason;
    EXPECT_EQ(count_traffic(sample.trace)[Direction::up].drops, 0);
  }
  for (const Sample& sample : measure_with("icmp", "on")) EXPECT_EQ(sample.status, Status::ok) << sample.reason;
}

TEST(Engine, EachConnectionLearnsThePathMtuForItself) {
  // More than one subnet's worth, and most start after others have ended.
  for (const Sample& sample :
       measure_samples({{"path_mtu", "1400"}, {"icmp", "on"}, {"samples", "600"}, {"rtt", "4ms"}}, {.jobs = 1})) {
    EXPECT_EQ(sample.status, Status::ok) << sample.reason;
    EXPECT_GT(count_traffic(sample.trace)[Direction::up].drops, 0);
  }
}

TEST(Engine, MiddleboxStopsASplitFirstHelloOnly) {
  EXPECT_EQ(measure_round_trips({{"middlebox", "reset"}, {"hello", "openssl"}, {"group", "x25519"}}), 2);
  EXPECT_EQ(measure_round_trips({{"middlebox", "reset"},
                                 {"mtu", "1280"},
                                 {"group", "x25519"},
                                 {"also_offer", "X25519MLKEM768"},
                                 {"server_groups", "X25519MLKEM768"}}),
            3);
  const Sample reset = measure_samples({{"middlebox", "reset"}, {"hello", "browser"}}).at(0);
  EXPECT_EQ(reset.status, Status::failed);
  EXPECT_TRUE(reset.reason.contains("reset") && reset.reason.contains("middlebox")) << reset.reason;
  EXPECT_EQ(measure_samples({{"middlebox", "drop"}, {"hello", "browser"}, {"timeout", "400ms"}}).at(0).status,
            Status::timeout);
}

TEST(Engine, StoppingLetsStartedSamplesFinish) {
  const auto cells = make_cells({{"samples", "1000000"}});
  std::vector<std::uint32_t> indices;
  run_job({cells, list_all_blocks(cells)}, [&](const std::vector<Sample>& samples) {
    for (const Sample& sample : samples) {
      if (!sample.superseded) indices.push_back(sample.index);
    }
    return indices.empty() ? RunControl::proceed : RunControl::drain;
  });
  std::ranges::sort(indices);
  EXPECT_LT(indices.size(), 1'000'000);
  EXPECT_EQ(indices.back() + 1, indices.size());
}

TEST(Engine, ExceptionFromTheReceiverEndsTheRun) {
  const auto cells = make_cells({{"samples", "1000000"}});
  EXPECT_THROW(run_job({cells, list_all_blocks(cells)},
                       [](const std::vector<Sample>&) -> RunControl { throw Error{"disk full"}; }),
               Error);
}

TEST(Engine, RefusesACongestionControlThatTheKernelLacks) {
  auto cells = make_cells({});
  cells[0].tcp.cc = "cubix";
  EXPECT_THROW(check_cells(cells), InputError);
}

}  // namespace
}  // namespace pqshake::tcp
