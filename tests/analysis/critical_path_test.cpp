// Traces written by hand, on a path of 25 ms each way.

#include "analysis/critical_path.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "analysis/ladder.h"
#include "protocol/packet.h"

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;
using enum Cause;
using enum Direction;
namespace flag = protocol::flag;

/// TCP's handshake, and a ClientHello that takes 1 ms to make. The server answers from 76 to 78 ms.
class CriticalPathTest : public testing::Test {
 protected:
  CriticalPathTest() {
    send_packet({.sent = 0ms, .direction = up, .flags = flag::syn});
    send_packet({.sent = 25ms, .direction = down, .trigger = Trigger::packet, .flags = flag::syn | flag::ack});
    trace.steps = {{Side::client, 50ms, 51ms, 1}, {Side::server, 76ms, 78ms, 2}};
    trace.writes = {{0, 51ms, 200}, {1, 78ms, 2000}};
    send_packet({.sent = 51ms, .direction = up, .trigger = Trigger::write, .payload_bytes = 200, .seq = 1, .ack = 1});
    trace.messages[Side::client] = {{MessageKind::client_hello, 200}};
    trace.messages[Side::server] = {{MessageKind::server_hello, 1900}, {MessageKind::finished, 2000}};
  }

  void send_packet(TracedPacket packet) {
    if (packet.flags == 0) packet.flags = flag::ack;
    packet.ip_bytes = packet.payload_bytes + 52;
    if (packet.fate == Fate::delivered) packet.arrived = packet.sent + packet.at_bottleneck + 25ms;
    trace.packets.push_back(std::move(packet));
  }

  /// One of the server's two segments, as it wrote them.
  static TracedPacket make_segment(int number, Fate fate = Fate::delivered) {
    return {.sent = 78ms,
            .direction = down,
            .fate = fate,
            .trigger = Trigger::write,
            .cause = 1,
            .payload_bytes = static_cast<std::uint16_t>(number == 0 ? 1448 : 552),
            .seq = number == 0 ? 1U : 1449U,
            .ack = 201};
  }

  void send_later(TracedPacket packet, Duration at, Trigger trigger, CongestionState state = CongestionState::open) {
    packet.retransmission = std::ranges::count(trace.packets, Fate::lost, &TracedPacket::fate) > 0;
    packet.sent = at;
    packet.trigger = trigger;
    packet.cause = trigger == Trigger::packet ? static_cast<std::uint32_t>(trace.packets.size() - 1) : 0;
    packet.state = state;
    send_packet(std::move(packet));
  }

  /// The last packet wakes the client, which finishes 3 ms later.
  CriticalPath finish_handshake() {
    const Duration woken = trace.packets.back().arrived;
    sample.total = woken + 3ms;
    trace.steps.push_back({Side::client, woken, sample.total, static_cast<std::uint32_t>(trace.packets.size() - 1)});
    return trace_critical_path(sample, cell);
  }

  static void expect_causes(const CriticalPath& path, std::map<Cause, Duration> expected) {
    expected.insert({{propagation, 100ms}, {client_cpu, 4ms}, {server_cpu, 2ms}});
    for (const Cause cause : all_causes) EXPECT_EQ(to_ms(path.causes[cause]), to_ms(expected[cause])) << get_key(cause);
  }

  Cell cell{.path = {.rtt = 50ms}};
  Sample sample;
  Trace& trace = sample.trace;
};

TEST_F(CriticalPathTest, BytesQueueBehindEachOther) {
  for (const int number : {0, 1}) {
    TracedPacket packet = make_segment(number);
    packet.at_bottleneck = number == 0 ? 12ms : 17ms;
    send_packet(packet);
  }
  const CriticalPath path = finish_handshake();
  expect_causes(path, {{serialization, 17ms}});
  const std::vector<Arrow> arrows = make_ladder_arrows(trace, path);
  EXPECT_EQ(arrows.at(3).carries, "ServerHello 1/2");
  EXPECT_EQ(arrows.at(4).carries, "ServerHello 2/2, Finished");
  EXPECT_FALSE(arrows.at(3).critical);
  EXPECT_TRUE(arrows.at(4).critical);
}

TEST_F(CriticalPathTest, EachWaitGoesToTheRecoveryThatEndedIt) {
  send_packet(make_segment(0, Fate::lost));
  send_packet(make_segment(1, Fate::lost));
  send_later(make_segment(1, Fate::lost), 378ms, Trigger::timer);
  send_later(make_segment(1), 778ms, Trigger::timer, CongestionState::loss);
  send_later(make_segment(0), 828ms, Trigger::timer, CongestionState::recovery);
  expect_causes(finish_handshake(), {{tail_loss_probe, 300ms}, {rto, 400ms}, {fast_retransmit, 50ms}});
}

TEST_F(CriticalPathTest, AFullWindowWaitsForAnAckAndTheAckForItsTimer) {
  cell.tcp.initcwnd = 1;
  send_packet(make_segment(0));
  send_packet({.sent = 143ms, .direction = up, .trigger = Trigger::timer, .seq = 201, .ack = 1449});
  send_later(make_segment(1), 168ms, Trigger::packet);
  expect_causes(finish_handshake(), {{window_stall, 50ms}, {delayed_ack_or_nagle, 40ms}});
}

TEST_F(CriticalPathTest, ATimeOutEndsInTheWaitForATimer) {
  send_packet(make_segment(0));
  send_packet(make_segment(1, Fate::lost));
  sample.status = Status::timeout;
  sample.total = 200ms;
  expect_causes(trace_critical_path(sample, cell), {{propagation, 75ms}, {client_cpu, 1ms}, {rto, 122ms}});
}

TEST_F(CriticalPathTest, TimeThatTheTraceDoesNotAccountForIsUnattributed) {
  send_packet(make_segment(0));
  send_packet(make_segment(1));
  finish_handshake();
  sample.total += 7ms;
  expect_causes(trace_critical_path(sample, cell), {{unattributed, 7ms}});

  trace = {};
  const CriticalPath path = trace_critical_path(sample, cell);
  EXPECT_EQ(path.evidence, TraceCoverage::none);
  EXPECT_EQ(path.causes[unattributed], sample.total);
}

TEST_F(CriticalPathTest, PacketsAloneGiveTheSameCauses) {
  send_packet(make_segment(0));
  send_packet(make_segment(1, Fate::lost));
  send_later(make_segment(1), 378ms, Trigger::timer);
  finish_handshake();
  trace.steps.clear();
  trace.writes.clear();
  const CriticalPath path = trace_critical_path(sample, cell);
  EXPECT_EQ(path.evidence, TraceCoverage::wire);
  expect_causes(path, {{tail_loss_probe, 300ms}});
}

}  // namespace
}  // namespace pqshake::analysis
