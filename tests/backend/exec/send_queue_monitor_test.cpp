#include "backend/exec/send_queue_monitor.h"

#include <gtest/gtest.h>

namespace pqshake::exec {
namespace {

using namespace std::chrono_literals;

TEST(SendQueueMonitor, PollsOnlyWhileDataIsUnacknowledged) {
  SendQueueMonitor monitor{Side::client};
  std::vector<SendQueueEvent> events;
  EXPECT_FALSE(monitor.get_next_poll_time());
  monitor.record_departure({.sent = 10ms, .payload_bytes = 100, .seq = 1});
  EXPECT_EQ(monitor.get_next_poll_time(), 10100us);
  monitor.record_poll(30ms, {}, events);
  EXPECT_EQ(monitor.get_next_poll_time(), 31ms);
  EXPECT_TRUE(monitor.needs_poll_before_arrival(30500us));
  monitor.record_arrival({.ack = 101});
  EXPECT_FALSE(monitor.get_next_poll_time());
  EXPECT_TRUE(events.empty());
}

TEST(SendQueueMonitor, ReportsEachWriteAndHoldOnce) {
  SendQueueMonitor monitor{Side::server};
  std::vector<SendQueueEvent> events;
  for (const Duration time : {1ms, 2ms}) {
    monitor.record_poll(time, {.sent_bytes = 100, .unsent_bytes = 50, .is_held_by_nagle = true}, events);
  }
  const std::vector<SendQueueEvent> expected{{SendQueueEvent::Kind::write, Side::server, 1ms, 150},
                                             {SendQueueEvent::Kind::nagle_hold, Side::server, 1ms, 100}};
  EXPECT_EQ(events, expected);
  EXPECT_TRUE(monitor.was_queued({.seq = 150}));
  EXPECT_FALSE(monitor.was_queued({.seq = 151}));
}

TEST(SendQueueMonitor, DatesBlockedWriteFromItsStart) {
  SendQueueMonitor monitor{Side::server};
  std::vector<SendQueueEvent> events;
  monitor.record_poll(1ms, {.sent_bytes = 14'000, .unsent_bytes = 40'000, .is_buffer_full = true}, events);
  monitor.record_poll(51ms, {.sent_bytes = 42'000, .unsent_bytes = 30'000}, events);
  EXPECT_EQ(events, (std::vector<SendQueueEvent>{{SendQueueEvent::Kind::write, Side::server, 1ms, 72'000}}));
}

}  // namespace
}  // namespace pqshake::exec
