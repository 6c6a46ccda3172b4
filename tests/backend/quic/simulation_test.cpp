// Real QUIC handshakes in virtual time, against the arithmetic of RFC 9000 and RFC 9002.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <random>
#include <set>

#include "backend/quic/cells.h"
#include "base/error.h"
#include "protocol/packet.h"

namespace pqshake::quic {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr double tolerance = 0.02;  // Round trips. Before its first RTT sample, ngtcp2 paces by up to 1 ms a burst.

/// From message sizes alone. A datagram of handshake data spends about `overhead_bytes` on headers and its tag.
int compute_round_trips(const Cell& cell, int hello_bytes, int flight_bytes, int overhead_bytes) {
  const auto datagram_bytes = static_cast<int>(cell.quic.datagram_bytes);
  const auto count_datagrams = [&](int bytes) { return (bytes - 1) / (datagram_bytes - overhead_bytes) + 1; };
  const int wire_bytes = flight_bytes + (count_datagrams(flight_bytes) + 1) * overhead_bytes;
  // RFC 9002, section 7.2. RFC 9000, section 8.1: each of the client's datagrams is padded, and counts three times.
  int window = std::min(10 * datagram_bytes, std::max(14'720, 2 * datagram_bytes));
  const bool is_validated = cell.quic.address_validation != AddressValidation::none;
  int burst = is_validated ? window : std::min(window, 3 * count_datagrams(hello_bytes) * datagram_bytes);
  int round_trips = cell.quic.address_validation == AddressValidation::retry ? 2 : 1;
  for (int sent = burst; sent < wire_bytes; sent += burst, ++round_trips) burst = window += burst;
  return round_trips;
}

/// The whole round trips before the last datagram that the client's handshake read.
int count_round_trips(const Sample& sample) {
  std::set<std::int64_t> rounds;
  for (const TracedStep& step : sample.trace.steps) {
    if (step.side != Side::client || step.start > sample.total || step.wakeup != Wakeup::packet) continue;
    rounds.insert(step.start / test_rtt);
  }
  return static_cast<int>(*rounds.rbegin());
}

TEST(QuicSimulation, RoundTripsEqualTheArithmeticForGeneratedSizes) {
  std::mt19937 random{19};
  const auto pick = [&](const auto& values) { return values[random() % values.size()]; };
  std::set<int> seen_counts;
  for (int checked_count = 0; checked_count < 50;) {
    Cell cell = make_test_cell(pick(std::array{"x25519", "MLKEM768", "X25519MLKEM768", "MLKEM1024", "hqc1"}),
                               pick(std::array{"ed25519", "ecdsa-p256", "mldsa44", "mldsa44", "mldsa65", "mldsa87"}),
                               1 + static_cast<int>(random() % 3));
    if (random() % 2 == 0) cell.handshake.hello.padded_to = 500 + random() % 5000;
    cell.quic.datagram_bytes = pick(std::array{1200, 1200, 1250, 1350, 1452});
    cell.quic.address_validation = static_cast<AddressValidation>(pick(std::array{0, 0, 0, 1, 2}));
    const Sample sample = simulate_one(cell);
    ASSERT_EQ(sample.status, Status::ok) << sample.reason;
    const auto hello_bytes = static_cast<int>(sample.trace.messages[Side::client].front().end);
    const auto flight_bytes = static_cast<int>(sample.trace.messages[Side::server].back().end);
    // The RFC leaves a few bytes of each header to the implementation. Skip sizes at which those decide.
    const int expected = compute_round_trips(cell, hello_bytes, flight_bytes, 45);
    if (expected != compute_round_trips(cell, hello_bytes, flight_bytes, 55)) continue;
    EXPECT_EQ(count_round_trips(sample), expected)
        << std::format("hello={} flight={} datagram={} validation={} total={}", hello_bytes, flight_bytes,
                       cell.quic.datagram_bytes, std::to_underlying(cell.quic.address_validation), to_ms(sample.total));
    seen_counts.insert(expected);
    ++checked_count;
  }
  EXPECT_THAT(seen_counts, testing::IsSupersetOf({1, 2, 3}));
}

TEST(QuicSimulation, ServerNeverSendsMoreThanThreeTimesWhatItReceivedFromAnUnvalidatedAddress) {
  const Sample sample = simulate_one(make_test_cell("X25519MLKEM768", "mldsa65"));
  std::int64_t first_flight_bytes = 0;
  for (const TracedPacket& packet : sample.trace.packets) {
    if (packet.direction == Direction::down && packet.sent < test_rtt) first_flight_bytes += packet.ip_bytes - 28;
  }
  EXPECT_EQ(first_flight_bytes, 3 * 2 * 1200);
}

TEST(QuicSimulation, ServerHelloObeysTheWindowAndTheAmplificationLimit) {
  Cell cell = make_test_cell("kem-100-20000");
  // Each datagram from the client, a hello or an acknowledgment, allows 3600 bytes.
  EXPECT_EQ(count_round_trips(simulate_one(cell)), 6);
  cell.quic.address_validation = AddressValidation::token;
  EXPECT_EQ(count_round_trips(simulate_one(cell)), 2);
}

TEST(QuicSimulation, ShareThatWaitsForTheFirstProbeTimerEqualsTheLossRate) {
  // The hello is one datagram, and only the client's first probe timer repairs its loss: 3 × 333 ms.
  Cell cell = make_test_cell("x25519");
  cell.path.loss[Direction::up] = {0.1};
  const Workload workload{cell};
  constexpr int sample_count = 1000;
  int waiting_count = 0;
  for (std::uint32_t index = 0; index < sample_count; ++index) {
    const Sample sample = workload.simulate_sample({.index = index});
    const bool has_waited = sample.total >= 999ms + test_rtt;
    EXPECT_EQ(has_waited, sample.trace.packets.front().fate == Fate::lost);
    waiting_count += has_waited ? 1 : 0;
  }
  EXPECT_NEAR(waiting_count, sample_count * 0.1, 3 * std::sqrt(sample_count * 0.1 * 0.9));
}

TEST(QuicSimulation, InitialRttSetsTheFirstProbeTimer) {
  Cell cell = make_test_cell("x25519");
  cell.path.lose = {Direction::up, 0};
  cell.quic.initial_rtt = 100ms;
  EXPECT_NEAR(to_round_trips(simulate_one(cell).total), 3 + 1, tolerance);
}

TEST(QuicSimulation, SeedAndProfileFixEveryTimeAndSize) {
  Cell cell = make_test_cell("X25519MLKEM768", "ecdsa-p256");
  cell.handshake.client_cert = "ecdsa-p384";
  cell.path.loss = {{Probability{0.15}, Probability{0.15}}};
  cell.path.rate = {{Rate{1'000'000}, Rate{1'000'000}}};
  cell.path.jitter = 10ms;
  cell.until = Milestone::server_done;
  for (std::uint32_t index = 0; index < 20; ++index) {
    EXPECT_EQ(simulate_one(cell, index).trace, simulate_one(cell, index).trace) << index;
  }
}

TEST(QuicSimulation, ChargesEachTurnOfAProfileOnce) {
  Cell cell = make_test_cell("X25519MLKEM768", "mldsa44");
  cell.cpu[Side::client].turns = {{2ms}, {3ms, 1ms}};
  cell.cpu[Side::server].turns = {{5ms, 2ms}, {1ms}};
  const Sample sample = simulate_one(cell);
  EXPECT_EQ(sample.cpu[Side::client], 6ms);
  EXPECT_EQ(sample.cpu[Side::server], 8ms);
  EXPECT_EQ(sample.total, 2 * test_rtt + 13ms);
}

TEST(QuicSimulation, EachModeTakesItsRoundTripsToTheFirstByte) {
  for (const auto& [mode, expected] :
       {std::pair{Mode::full, 2}, {Mode::resume, 2}, {Mode::resume_psk, 2}, {Mode::early_data, 1}}) {
    Cell cell = make_test_cell();
    cell.handshake.mode = mode;
    cell.handshake.response_bytes = 1000;
    cell.until = Milestone::first_byte;
    const Sample sample = simulate_one(cell);
    ASSERT_EQ(sample.status, Status::ok) << sample.reason;
    EXPECT_EQ(sample.resumed, mode != Mode::full);
    EXPECT_NEAR(to_round_trips(sample.total), expected, tolerance);
  }
}

TEST(QuicSimulation, HelloRetryRequestAndRetryEachAddARoundTrip) {
  Cell cell = make_test_cell("x25519");
  cell.handshake.also_offer = {"X25519MLKEM768"};
  cell.handshake.server_groups = {{"X25519MLKEM768"}};
  const Sample sample = simulate_one(cell);
  EXPECT_TRUE(sample.hello_retry);
  EXPECT_EQ(sample.negotiated_group, "X25519MLKEM768");
  EXPECT_NEAR(to_round_trips(sample.total), 2, tolerance);
  cell.quic.address_validation = AddressValidation::retry;
  EXPECT_NEAR(to_round_trips(simulate_one(cell).total), 3, tolerance);
}

TEST(QuicSimulation, PadsTheHelloToTheExactSize) {
  for (const Mode mode : {Mode::full, Mode::early_data}) {
    Cell cell = make_test_cell("x25519");
    cell.handshake.mode = mode;
    cell.handshake.hello.padded_to = 1800;
    EXPECT_EQ(simulate_one(cell).trace.messages[Side::client].front().end, 1800U);
  }
}

TEST(QuicSimulation, SaysWhenAnMtuIsBelowTheDatagram) {
  Cell cell = make_test_cell();
  cell.path.path_mtu = 1227;
  for (const bool icmp : {false, true}) {
    cell.path.icmp = icmp;
    const Sample sample = simulate_one(cell);
    EXPECT_EQ(sample.status, Status::failed);
    EXPECT_THAT(sample.reason,
                HasSubstr("path_mtu=1227 carries UDP payloads of at most 1199 bytes, but QUIC needs at least 1200"));
  }
  cell.path.path_mtu = 1228;
  EXPECT_EQ(simulate_one(cell).status, Status::ok);
  cell.quic.datagram_bytes = 1250;
  EXPECT_THAT(simulate_one(cell).reason, HasSubstr("datagram_size is 1250 bytes"));
  cell.tcp.mtu = 1000;
  EXPECT_THAT(simulate_one(cell).reason, testing::StartsWith("mtu=1000"));
}

TEST(QuicSimulation, CompletesTheLargestHelloAndTimesOutUnderTotalLoss) {
  Cell cell = make_test_cell();
  cell.handshake.hello.padded_to = 60'000;
  EXPECT_EQ(simulate_one(cell).status, Status::ok);
  cell.path.loss[Direction::down] = {1};
  EXPECT_EQ(simulate_one(cell).status, Status::timeout);
}

TEST(QuicSimulation, RefusesACongestionControlThatNgtcp2Lacks) {
  Cell cell = make_test_cell();
  cell.tcp.cc = "vegas";
  EXPECT_THROW(Workload{cell}, InputError);
}

TEST(QuicSimulation, CapturesAWholeIpPacketForEachTracedOne) {
  Cell cell = make_test_cell();
  cell.tcp.ip = IpVersion::v6;
  const Sample sample = Workload{cell}.simulate_sample({}, true);
  ASSERT_EQ(sample.capture.packets.size(), sample.trace.packets.size());
  for (std::size_t i = 0; i < sample.trace.packets.size(); ++i) {
    std::size_t expected_bytes = 40 + 8;
    for (const TracedQuicPacket& packet : sample.trace.packets[i].quic) expected_bytes += packet.bytes;
    EXPECT_EQ(sample.capture.packets[i].size(), expected_bytes);
    EXPECT_EQ(sample.trace.packets[i].ip_bytes, expected_bytes);
  }
  EXPECT_THAT(sample.capture.key_log, HasSubstr("SERVER_HANDSHAKE_TRAFFIC_SECRET"));
  EXPECT_EQ(count_traffic(sample.trace)[Direction::down].payload_bytes, sample.trace.messages[Side::server].back().end);
}

}  // namespace
}  // namespace pqshake::quic
