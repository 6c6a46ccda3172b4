// Traces of external programs, on a path of 25 ms each way. The client's hello reaches the server at 76 ms.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "analysis/critical_path.h"
#include "model/send_queue_event.h"
#include "protocol/packet.h"

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;

class ExternalTrace : public testing::Test {
 protected:
  using enum Cause;
  using enum Side;
  static constexpr std::uint16_t segment_bytes = 1448;

  ExternalTrace() {
    add_packet(client, {.sent = 0ms, .flags = protocol::flag::syn});
    add_packet(server, {.sent = 25ms, .trigger = Trigger::packet, .flags = protocol::flag::syn | protocol::flag::ack});
    send_data(client, 51ms, 200);
    sample.trace.messages[client] = {{MessageKind::client_hello, 200}};
  }

  std::uint32_t add_packet(Side side, TracedPacket packet) {
    packet.direction = get_direction_from(side);
    packet.ip_bytes = packet.payload_bytes + 52;
    if (packet.flags == 0) packet.flags = protocol::flag::ack;
    packet.ack = sent_bytes[get_peer(side)] + 1;
    packet.arrived = packet.sent + 25ms;
    sample.trace.packets.push_back(std::move(packet));
    return sample.trace.packets.size() - 1;
  }

  std::uint32_t send_data(Side side, Duration time, std::uint16_t bytes, Trigger trigger = Trigger::write,
                          std::uint32_t cause = 0) {
    const std::uint32_t seq = sent_bytes[side] + 1;
    sent_bytes[side] += bytes;
    return add_packet(side, {.sent = time, .trigger = trigger, .cause = cause, .payload_bytes = bytes, .seq = seq});
  }

  std::uint32_t send_ack(Side side, Duration time, Trigger trigger = Trigger::packet) {
    return add_packet(side, {.sent = time, .trigger = trigger});
  }

  void queue_data(Side side, Duration time, std::uint32_t unsent_bytes) {
    sample.trace.writes.push_back(
        encode_send_queue_event({SendQueueEvent::Kind::write, side, time, sent_bytes[side] + unsent_bytes}));
  }

  void hold_data(Side side, Duration time) {
    sample.trace.writes.push_back(
        encode_send_queue_event({SendQueueEvent::Kind::nagle_hold, side, time, sent_bytes[side]}));
  }

  void end_flight(Side side) { sample.trace.messages[side].push_back({MessageKind::finished, sent_bytes[side]}); }

  void finish_client(Duration time) {
    end_flight(server);
    send_data(client, time, 80);
    end_flight(client);
  }

  /// The server answers at 78 ms, and the client writes ChangeCipherSpec at 104 ms.
  void start_client_flight() {
    send_data(server, 78ms, 1000);
    end_flight(server);
    send_data(client, 104ms, 6);
  }

  /// The sample ends when the last packet is sent. Propagation must be two round trips, and other causes zero.
  void expect_causes(std::map<Cause, Duration> expected) {
    sample.status = Status::ok;
    sample.total = sample.trace.packets.back().sent;
    expected[propagation] = 100ms;
    const CriticalPath path = trace_critical_path(sample, cell);
    for (const Cause cause : all_causes) EXPECT_EQ(path.causes[cause], expected[cause]) << get_key(cause);
    EXPECT_EQ(path.causes.get_total(), sample.total);
  }

  Sample sample;
  Cell cell{.path = {.rtt = 50ms}};
  PerSide<std::uint32_t> sent_bytes;
};

TEST_F(ExternalTrace, ChargesServerNagleFromTheWrite) {
  send_data(server, 78ms, 1000);
  queue_data(server, 88ms, 300);
  hold_data(server, 88ms);
  send_data(server, 128ms, 300, Trigger::packet, send_ack(client, 103ms));
  finish_client(154ms);
  expect_causes({{client_cpu, 2ms}, {server_cpu, 12ms}, {delayed_ack_or_nagle, 40ms}});
}

TEST_F(ExternalTrace, AppliesMinshallsRuleWithoutQueueEvents) {
  send_data(server, 78ms, 1000);
  send_data(server, 128ms, 300, Trigger::packet, send_ack(client, 103ms));
  finish_client(154ms);
  expect_causes({{client_cpu, 2ms}, {server_cpu, 2ms}, {delayed_ack_or_nagle, 50ms}});
  cell.tcp.initcwnd = 1;
  expect_causes({{client_cpu, 2ms}, {server_cpu, 2ms}, {window_stall, 50ms}});
}

TEST_F(ExternalTrace, ChargesShortSegmentBehindFullWindowAsStall) {
  cell.tcp.initcwnd = 2;
  send_data(server, 78ms, segment_bytes);
  send_data(server, 78ms, 500);
  queue_data(server, 79ms, 300);
  send_data(server, 128ms, 300, Trigger::packet, send_ack(client, 103ms));
  finish_client(154ms);
  expect_causes({{client_cpu, 2ms}, {server_cpu, 3ms}, {window_stall, 49ms}});
}

TEST_F(ExternalTrace, ChargesHeldFinishedToNagleDespiteLaterRequest) {
  start_client_flight();
  queue_data(client, 124ms, 80);
  hold_data(client, 124ms);
  sample.trace.messages[client].push_back({MessageKind::finished, 286});
  queue_data(client, 160ms, 180);
  send_data(client, 194ms, 180, Trigger::packet, send_ack(server, 169ms, Trigger::timer));
  expect_causes({{client_cpu, 22ms}, {server_cpu, 2ms}, {delayed_ack_or_nagle, 70ms}});
}

TEST_F(ExternalTrace, ChargesTimerWithoutLossToNagle) {
  start_client_flight();
  queue_data(client, 105ms, 80);
  hold_data(client, 105ms);
  send_data(client, 205ms, 80, Trigger::timer);
  end_flight(client);
  expect_causes({{client_cpu, 3ms}, {server_cpu, 2ms}, {delayed_ack_or_nagle, 100ms}});
  sample.trace.packets[4].fate = Fate::lost;
  expect_causes({{client_cpu, 3ms}, {server_cpu, 2ms}, {tail_loss_probe, 100ms}});
}

TEST_F(ExternalTrace, ChargesClientWindowStallAndDelayedAckSeparately) {
  cell.tcp.initcwnd = 1;
  start_client_flight();
  queue_data(client, 105ms, 80);
  send_data(client, 194ms, 80, Trigger::packet, send_ack(server, 169ms, Trigger::timer));
  end_flight(client);
  expect_causes({{client_cpu, 3ms}, {server_cpu, 2ms}, {window_stall, 49ms}, {delayed_ack_or_nagle, 40ms}});
}

TEST_F(ExternalTrace, KeepsPauseAsCpuWhenChangeCipherSpecArrives) {
  send_data(server, 78ms, 1000);
  send_data(client, 104ms, 6);
  sample.trace.messages[client].push_back({MessageKind::change_cipher_spec, 206});
  send_data(server, 278ms, 300);
  finish_client(304ms);
  expect_causes({{client_cpu, 2ms}, {server_cpu, 202ms}});
}

TEST_F(ExternalTrace, KeepsPauseAsCpuWhenTicketArrives) {
  send_data(server, 78ms, 1000);
  end_flight(server);
  send_data(server, 90ms, 200);
  send_data(client, 203ms, 80);
  end_flight(client);
  expect_causes({{client_cpu, 101ms}, {server_cpu, 2ms}});
}

}  // namespace
}  // namespace pqshake::analysis
