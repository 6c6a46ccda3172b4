#include "analysis/mtu_scan.h"

#include <gtest/gtest.h>

#include <array>
#include <functional>

#include "base/error.h"

namespace pqshake::analysis {
namespace {

using capture::FlightKind;

/// A handshake that is only a hello of `bytes` in one write, which crossed in `segments`.
HandshakeAnatomy make_hello_anatomy(int mtu, std::size_t bytes, int segments) {
  capture::Flight flight{.kind = FlightKind::client_hello, .range = {0, bytes}, .ended = true, .writes = {bytes}};
  flight.wire.resize(segments, {.ip_header_bytes = 20, .transport_header_bytes = 32});
  return {.cell = {.tcp = {.mtu = mtu}}, .connection = {.flights = {flight}}};
}

std::vector<Threshold> run_scan(const std::function<HandshakeAnatomy(int)>& measure_handshake) {
  MtuScan scan{{576, 1500}, MtuScan::Scope::all_flights};
  while (!scan.get_pending_trials().empty()) {
    for (const auto& [mtu, trials] : scan.get_pending_trials()) scan.record_handshake(measure_handshake(mtu));
  }
  return scan.find_thresholds();
}

TEST(PredictSegments, EachWriteEndsASegmentUntilTheWindowIsFull) {
  const std::array<std::size_t, 3> writes{1500, 1500, 1500};
  EXPECT_EQ(predict_segments(writes, 1000, 10), 6);
  EXPECT_EQ(predict_segments(writes, 1000, 2), 5);
}

TEST(MtuScan, ReportsMeasuredThresholdsWhenPredictionIsWrong) {
  // 1000 bytes would fit from MTU 1052, but the measurements differ.
  const auto found = run_scan([](int mtu) {
    return make_hello_anatomy(mtu, 1000, mtu < 700 ? 4 : mtu < 1333 ? 2 : 1);
  });
  const std::vector<Threshold> expected{{.mtu = 700, .segments = 2, .segments_below = 4},
                                        {.mtu = 1333, .segments = 1, .segments_below = 2}};
  EXPECT_EQ(found, expected);
}

TEST(MtuScan, RejectsAFlightOfUnexplainedLength) {
  EXPECT_THROW(run_scan([](int mtu) { return make_hello_anatomy(mtu, mtu, 1); }), Error);
}

TEST(CountAckWaits, SegmentsThatAnAckReleasesHaveWaitedOnceMore) {
  const auto make_data = [](std::uint32_t seq, Trigger trigger, std::uint32_t cause) {
    return TracedPacket{.trigger = trigger, .cause = cause, .payload_bytes = 100, .seq = seq};
  };
  const auto make_ack = [](std::uint32_t up_to) { return TracedPacket{.direction = Direction::down, .ack = up_to}; };
  const Trace trace{.packets = {make_data(1, Trigger::write, 0), make_data(101, Trigger::write, 0), make_ack(101),
                                make_data(201, Trigger::packet, 2), make_ack(201), make_data(301, Trigger::packet, 4),
                                make_ack(301), make_data(401, Trigger::packet, 6)}};
  EXPECT_EQ(count_ack_waits(trace, Side::client, {0, 200}), 0);
  EXPECT_EQ(count_ack_waits(trace, Side::client, {0, 400}), 1);
  EXPECT_EQ(count_ack_waits(trace, Side::client, {0, 500}), 2);
}

}  // namespace
}  // namespace pqshake::analysis
