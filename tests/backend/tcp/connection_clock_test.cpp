// Both clocks and the event queue on a fake time source.

#include <gtest/gtest.h>

#include "backend/tcp/event_queue.h"
#include "backend/tcp/logical_clock.h"
#include "backend/tcp/wall_clock.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

class Clocks : public testing::Test {
 protected:
  static constexpr Instant origin{100s};

  Clocks() {
    logical.reset_origin();
    wall.reset_origin();
  }

  /// The client's kernel is called at trace time `time`, and sends `packet` at the current real time.
  Duration send_client_packet(ConnectionClock& clock, Duration time, const TracedPacket& packet) const {
    clock.run_kernel_call(Side::client, time, [] {});
    return clock.timestamp_packet(packet, real_time);
  }

  Instant real_time = origin;
  std::function<Instant()> time_source = [this] { return real_time; };
  LogicalClock logical{time_source};
  WallClock wall{time_source};
};

TEST_F(Clocks, OnlyTheWallClockCountsLateness) {
  real_time = origin + 28ms;
  EXPECT_EQ(logical.read_event_time(25ms), 25ms);
  EXPECT_EQ(wall.read_event_time(25ms), 28ms);
  EXPECT_EQ(send_client_packet(logical, 25ms, {.payload_bytes = 100}), 25ms);
  EXPECT_EQ(send_client_packet(wall, 25ms, {.payload_bytes = 100}), 28ms);
  EXPECT_EQ(wall.get_due_time(53ms), origin + 53ms);
}

TEST_F(Clocks, LateAckIsAbsorbedAndLateDataShiftsTheSchedule) {
  real_time = origin + 28ms;
  send_client_packet(logical, 25ms, {.flags = protocol::flag::ack});
  EXPECT_EQ(logical.get_due_time(50ms), origin + 50ms);
  send_client_packet(logical, 25ms, {.payload_bytes = 100});
  EXPECT_EQ(logical.get_due_time(50ms), origin + 53ms);
}

TEST_F(Clocks, RetransmissionTakesLongerThanTheKernelsFirstRtt) {
  logical.set_first_rtt_lateness(Side::client, 2ms);
  real_time = origin + 300ms;
  EXPECT_EQ(send_client_packet(logical, 300ms, {.payload_bytes = 100, .retransmission = true}), 300ms);
  EXPECT_EQ(logical.get_due_time(325ms), origin + 327ms + 100us);
}

TEST_F(Clocks, TimerDoesNotInheritTheLatenessOfTheCallThatSetIt) {
  real_time = origin + 28ms;
  logical.run_kernel_call(Side::client, 25ms, [] {});
  logical.advance_to_timer(Side::client, real_time + 200ms);
  EXPECT_EQ(logical.get_endpoint_time(Side::client), 225ms);
}

TEST_F(Clocks, ReplyWaitsForTheKernelTimeOfEarlierPacketsWithoutPreemptions) {
  for (const Duration call_time : {10us, 5000us}) {
    logical.run_kernel_call(Side::client, 25ms, [&] { real_time += call_time; });
  }
  EXPECT_EQ(logical.timestamp_packet({.trigger = Trigger::packet}, real_time), 25ms + 10us + 60us);
}

TEST_F(Clocks, ShiftDelaysLaterEventsButNotQueuedOnes) {
  EventQueue events{logical};
  events.push_event({ConnectionEvent::Kind::deliver, Side::client, 25ms});
  logical.shift_schedule(1ms, origin + 4ms);
  events.push_event({ConnectionEvent::Kind::wake, Side::client, 26ms});
  events.push_event({ConnectionEvent::Kind::deliver, Side::client, 26ms});

  EXPECT_EQ(events.pop_event().due_time, origin + 25ms);
  const ConnectionEvent second = events.pop_event();
  EXPECT_EQ(second.kind, ConnectionEvent::Kind::deliver);
  EXPECT_EQ(second.due_time, origin + 29ms);
}

TEST_F(Clocks, EventIsOverdueForThePeerOneDelayLaterAndUntilItCompletes) {
  EventQueue events{wall};
  events.push_event({ConnectionEvent::Kind::deliver, Side::client, 25ms});
  EXPECT_FALSE(events.has_overdue_event(Side::server, 30ms, 25ms));
  EXPECT_TRUE(events.has_overdue_event(Side::server, 51ms, 25ms));
  events.pop_event();
  EXPECT_TRUE(events.has_overdue_event(Side::client, 30ms, 25ms));
  events.complete_event();
  EXPECT_FALSE(events.has_overdue_event(Side::client, 30ms, 25ms));
}

}  // namespace
}  // namespace pqshake::tcp
