// Real TLS over fake sockets in fake time. At an RTT of 50 ms and no CPU time, the SYN arrives at 25 ms, the SYN-ACK at
// 50, the ClientHello at 75, the server's flight at 100 and the client's Finished at 125.

#include "backend/tcp/emulated_connection.h"

#include <gtest/gtest.h>

#include "backend/tcp/fake_sockets.h"
#include "backend/tcp/logical_clock.h"
#include "backend/tcp/wall_clock.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

/// Stands in for the worker. Real time advances only to due events, and by the delays that a test sets.
class FakeWire : public testing::Test, private WorkerContext {
 protected:
  FakeWire() {
    // Replaces this host's measurements, which select limits and the background thread.
    handshake.cost = 1ms;
    for (tls::TimedTurns& turns : handshake.turns.values) {
      for (tls::TimedTurn& turn : turns) turn.total = 250us;
    }
  }

  template <class Clock>
  void start_connection(Assignment assignment = {}) {
    real_time = {};
    auto owned_sockets = std::make_unique<FakeSockets>();
    sockets = owned_sockets.get();
    connection_.emplace(static_cast<WorkerContext&>(*this), workload_, assignment, std::move(owned_sockets),
                        make_fresh_sessions(handshake.pairing, tls::KeyLogging::discard),
                        std::make_unique<Clock>(time_source_), false);
    connection_->send_syn();
  }

  /// Handles all that is due before `limit`, and then sets the time to `limit` unless the connection has finished.
  void run_until(Duration limit) {
    while (!connection_->is_finished()) {
      if (background_step_) {
        real_time += background_delay;
        std::exchange(background_step_, {})();
      } else if (connection_->has_deferred_step()) {
        real_time += step_delay;
        connection_->run_deferred_step();
      } else if (const Duration due_time = connection_->get_due_time().time_since_epoch(); due_time < limit) {
        real_time = std::max(real_time, due_time);
        connection_->handle_next_event();
      } else {
        real_time = limit;
        return;
      }
    }
  }

  /// The worker handles nothing from `start` to `end`.
  void stall_worker(Duration start, Duration end) {
    run_until(start);
    real_time = end;
  }

  void fire_retransmission_timer(Side side) {
    sockets->retransmit_segment(side);
    collect_packets();
  }

  Sample finish_connection() {
    run_until(Duration::max());
    return connection_->take_sample();
  }

  Cell cell{.handshake = {.shares = {"x25519"}}, .path = {.rtt = 50ms}, .cpu = {{CpuModel{0}, CpuModel{0}}}};
  PreparedHandshake handshake{cell.handshake};
  FakeSockets* sockets = nullptr;
  Duration real_time{};
  Duration step_delay{};
  Duration background_delay{};

 private:
  void collect_packets() override {
    for (auto& [side, bytes] : std::exchange(sockets->sent_datagrams, {})) {
      const protocol::TcpSegment segment = protocol::parse_segment(bytes).value();
      connection_->handle_sent_packet(side, std::move(bytes), Instant{real_time}, segment);
    }
  }

  void run_background_step(EmulatedConnection& connection, Side side, SessionPair& sessions,
                           ByteBuffer input) override {
    background_step_ = [&connection, side, &sessions, input = std::move(input)] {
      sessions.run_step(side, input,
                        [&](tls::StepOutput output) { connection.handle_background_output(side, std::move(output)); });
    };
  }

  Workload workload_{cell, handshake, RandomKey{1}};
  std::function<Instant()> time_source_ = [this] { return Instant{real_time}; };
  std::function<void()> background_step_;
  std::optional<EmulatedConnection> connection_;
};

TEST_F(FakeWire, BothClocksGiveTheSameTraceOnAnIdleHost) {
  start_connection<LogicalClock>();
  const Sample logical = finish_connection();
  EXPECT_EQ(logical.status, Status::ok) << logical.reason;
  EXPECT_EQ(logical.connected, 50ms);
  EXPECT_EQ(logical.total, 100ms);
  EXPECT_EQ(logical.server_done, 125ms);
  EXPECT_FALSE(logical.disturbed);

  start_connection<WallClock>();
  const Sample wall = finish_connection();
  const auto get_timing = [](const TracedPacket& packet) {
    return std::tuple{packet.direction, packet.sent, packet.arrived, packet.trigger, packet.cause};
  };
  EXPECT_TRUE(std::ranges::equal(logical.trace.packets, wall.trace.packets, {}, get_timing, get_timing));
  EXPECT_EQ(logical.trace.steps, wall.trace.steps);
}

TEST_F(FakeWire, LateDeliveryReachesOnlyTheWallClocksResult) {
  start_connection<LogicalClock>();
  stall_worker(20ms, 30ms);
  const Sample sample = finish_connection();
  EXPECT_EQ(sample.total, 100ms);
  EXPECT_FALSE(sample.disturbed);
  EXPECT_EQ(real_time, 130ms);  // The late SYN-ACK shifted the rest, so no round trip was shorter than 50 ms.

  start_connection<WallClock>();
  stall_worker(20ms, 30ms);
  EXPECT_EQ(finish_connection().total, 105ms);
}

TEST_F(FakeWire, DeliveryBeyondTheLatenessLimitSupersedesTheAttemptAtOnce) {
  start_connection<LogicalClock>();
  stall_worker(20ms, 56ms);
  const Sample sample = finish_connection();
  EXPECT_TRUE(sample.superseded);
  EXPECT_EQ(sample.disturbance, "late-packet");
  EXPECT_EQ(sample.lag, 31ms - 25ms);
  EXPECT_EQ(real_time, 56ms);
}

TEST_F(FakeWire, LastAttemptCompletesAlthoughItIsDisturbed) {
  start_connection<LogicalClock>({.attempt = Assignment::max_attempts - 1});
  stall_worker(20ms, 56ms);
  const Sample sample = finish_connection();
  EXPECT_TRUE(sample.disturbed);
  EXPECT_FALSE(sample.superseded);
  EXPECT_EQ(sample.total, 100ms);
}

TEST_F(FakeWire, DeferredStepIsAbsorbedUpToTheLatenessLimit) {
  step_delay = 30ms;
  start_connection<LogicalClock>();
  const Sample sample = finish_connection();
  EXPECT_EQ(sample.total, 100ms);
  EXPECT_FALSE(sample.disturbed) << sample.disturbance;

  step_delay = 31ms;
  start_connection<LogicalClock>();
  EXPECT_EQ(finish_connection().disturbance, "late-write");
}

TEST_F(FakeWire, LostSynCostsTheRetransmissionTimeout) {
  cell.path.lose = {Direction::up, 0};
  start_connection<LogicalClock>();
  run_until(1s);
  fire_retransmission_timer(Side::client);
  const Sample sample = finish_connection();
  EXPECT_EQ(sample.trace.packets.at(0).fate, Fate::lost);
  EXPECT_EQ(sample.trace.packets.at(1).trigger, Trigger::timer);
  EXPECT_EQ(sample.total, 1100ms);
  EXPECT_FALSE(sample.disturbed);
}

TEST_F(FakeWire, TimerIsSpuriousOnlyIfAnOverdueEventCouldHaveCancelledIt) {
  // The ACK of the ClientHello is due at 100 ms.
  start_connection<LogicalClock>();
  stall_worker(70ms, 80ms);
  fire_retransmission_timer(Side::client);
  EXPECT_FALSE(finish_connection().disturbed);

  start_connection<LogicalClock>();
  stall_worker(70ms, 102ms);
  fire_retransmission_timer(Side::client);
  EXPECT_EQ(finish_connection().disturbance, "spurious-timer");
}

TEST_F(FakeWire, UnansweredSynEndsAtTheTimeout) {
  cell.path.lose = {Direction::up, 0};
  start_connection<LogicalClock>();
  EXPECT_EQ(finish_connection().status, Status::timeout);
  EXPECT_EQ(real_time, cell.timeout);
}

TEST_F(FakeWire, CpuProfileDelaysTheWritesButNotTheAck) {
  cell.cpu[Side::server].turns = {{10ms}, {0ms}};
  const auto check_sample = [](const Sample& sample) {
    EXPECT_EQ(sample.total, 110ms);
    EXPECT_EQ(sample.cpu[Side::server], 10ms);
    const TracedPacket& hello_ack = sample.trace.packets.at(4);
    EXPECT_EQ(hello_ack.direction, Direction::down);
    EXPECT_EQ(hello_ack.sent, 75ms);
  };
  start_connection<LogicalClock>();
  check_sample(finish_connection());
  start_connection<WallClock>();
  check_sample(finish_connection());
}

TEST_F(FakeWire, SlowBackgroundThreadPausesTheLogicalClock) {
  handshake.turns[Side::server][0].total = 5ms;
  background_delay = 40ms;
  start_connection<LogicalClock>();
  const Sample sample = finish_connection();
  EXPECT_EQ(sample.total, 100ms);
  EXPECT_FALSE(sample.disturbed) << sample.disturbance;

  start_connection<WallClock>();
  EXPECT_EQ(finish_connection().total, 140ms);
}

}  // namespace
}  // namespace pqshake::tcp
