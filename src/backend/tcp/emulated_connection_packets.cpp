// The part of `EmulatedConnection` between the sockets and the path.

#include <algorithm>
#include <utility>

#include "backend/tcp/emulated_connection.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

// Kernel timers tick far more coarsely, so an event that is less overdue could have lost the race on an idle host too.
constexpr Duration max_overdue_time = 1ms;
// The background thread can report a write after a later arrival has been handled. This much is normal thread latency.
constexpr Duration max_write_reordering = 250us;

bool contains_stream_offset(const TracedPacket& packet, std::uint32_t offset) {
  return packet.seq <= offset + 1 && offset + 1 < packet.seq + packet.payload_bytes;
}

}  // namespace

// The kernel sends all packets that a call causes before the call returns, so they get its trigger and its time.
void EmulatedConnection::call_kernel(KernelCall call, Duration time, std::function_ref<void()> function) {
  worker_.collect_packets();
  kernel_call_ = call;
  clock_->run_kernel_call(call.side, time, function);
  worker_.collect_packets();
  kernel_call_.reset();
}

void EmulatedConnection::deliver_packet(const ConnectionEvent& event) {
  const Side side = event.side;
  EndpointState& endpoint = endpoints_[side];
  const Duration time = clock_->read_event_time(event.time);

  TracedPacket& packet = sample_.trace.packets[event.index];
  packet.arrived = time;
  const bool is_reset = (packet.flags & protocol::flag::rst) != 0;
  const bool is_syn = (packet.flags & protocol::flag::syn) != 0;
  const bool completes_connect = side == Side::client && is_syn && !sample_.connected;
  const bool has_rtt_sample = side == Side::client ? sample_.connected.has_value() : sockets_->is_open(side);
  const bool is_readable = contains_stream_offset(packet, endpoint.read_byte_count);
  if (endpoint.has_paced && clock_->absorbs_lateness()) {
    disturbance_.record_paced_ack(std::max(Duration{}, clock_->get_endpoint_time(side) - time));
  }
  if (endpoint.slow_start_check) endpoint.slow_start_check->add_ack(packet.ack, time);

  call_kernel({side, Trigger::packet, event.index}, time, [&] {
    if (!sockets_->deliver_datagram(side, event.bytes)) mark_disturbed(DisturbanceReason::missed_packet);
    if (!sockets_->is_open(side) && !is_syn) sockets_->accept_connection();
    const bool is_open = sockets_->is_open(side);
    if (is_open) sockets_->flush_backlog(side);
    // Reads after each segment. Reading a whole burst at once would slow the growth of the receive window.
    const std::size_t byte_count =
        is_open && (is_readable || is_reset) ? sockets_->read_bytes(side, endpoint.input) : 0;
    endpoint.read_byte_count += byte_count;
    // The kernel has deferred the packet.
    if (is_readable && byte_count == 0) mark_disturbed(DisturbanceReason::missed_packet);
  });

  check_slow_start_exit(side);
  const Duration lateness = clock_->read_real_time() - event.due_time;
  disturbance_.record_delivery(lateness);
  if (completes_connect) sample_.connected = time;
  if (!has_rtt_sample) clock_->set_first_rtt_lateness(side, lateness);

  const bool can_write_more = endpoint.progress == tls::Progress::has_more_to_write && !sockets_->has_backlog(side);
  if (completes_connect || is_reset || is_readable || (can_write_more && !endpoint.is_wake_scheduled)) {
    endpoint.unhandled_packet_index = event.index;
    schedule_wake(side, time);
  }
}

void EmulatedConnection::check_slow_start_exit(Side side) {
  std::optional<SlowStartCheck>& slow_start_check = endpoints_[side].slow_start_check;
  if (!slow_start_check || !sockets_->is_open(side)) return;
  if (slow_start_check->may_exit()) return slow_start_check.reset();
  if (sockets_->has_left_slow_start(side)) mark_disturbed(DisturbanceReason::slow_start_exit);
}

void EmulatedConnection::write_to_socket(Side side, Duration time, std::uint32_t step_index, ByteView bytes) {
  const Duration endpoint_time = clock_->get_endpoint_time(side);
  const Duration lateness = clock_->measure_lateness(time);
  const bool is_reordered = endpoint_time - time > max_write_reordering;
  // Behind bytes that the kernel has yet to send, a late write changes nothing on the wire.
  const bool is_queued = (is_reordered || lateness > max_write_reordering) && sockets_->has_unsent_bytes(side);
  if (!is_queued && is_reordered) mark_disturbed(DisturbanceReason::reordered_write);
  if (!is_queued && has_write_deadlines()) {
    const Trace& trace = sample_.trace;
    const bool starts_turn = trace.writes.empty() || trace.steps[trace.writes.back().step].side != side;
    disturbance_.record_write(lateness, starts_turn);
  }
  const auto index = static_cast<std::uint32_t>(sample_.trace.writes.size());
  sample_.trace.writes.push_back({step_index, std::max(time, endpoint_time), static_cast<std::uint32_t>(bytes.size())});
  call_kernel({side, Trigger::write, index}, time, [&] { sockets_->write_bytes(side, bytes); });
}

void EmulatedConnection::handle_sent_packet(Side side, ByteBuffer datagram, Instant send_time,
                                            const protocol::TcpSegment& segment) {
  TracedPacket packet = tracer_.trace_segment(get_direction_from(side), segment);
  if (kernel_call_ && kernel_call_->side == side) {
    packet.trigger = kernel_call_->trigger;
    packet.cause = kernel_call_->cause_index;
  } else {
    handle_timer_packet(side, send_time, packet);
  }
  packet.sent = clock_->timestamp_packet(packet, send_time);

  std::optional<SlowStartCheck>& slow_start_check = endpoints_[side].slow_start_check;
  if (packet.retransmission) slow_start_check.reset();  // A loss sets the slow-start threshold too.
  if (slow_start_check && packet.payload_bytes > 0) {
    slow_start_check->add_segment(packet.seq + packet.payload_bytes, packet.sent);
  }
  // A SACK without a loss comes from reordering. It starts RACK's timer, and gives RTT samples that the check lacks.
  if (!packet.sacks.empty()) {
    disturbance_.mark_timers_involved();
    endpoints_[get_peer(side)].slow_start_check.reset();
  }
  if (packet.retransmission || packet.trigger == Trigger::timer) {
    disturbance_.mark_timers_involved();
    if (sockets_->is_open(side)) packet.state = sockets_->read_congestion_state(side);
  }

  link::LinkResult result = path_.send_datagram(packet.direction, packet.sent, datagram);
  link::record_link_result(packet, result);
  const auto index = static_cast<std::uint32_t>(sample_.trace.packets.size());
  forward_packet(std::move(packet), std::move(datagram));
  if (result.reply) {
    TracedPacket reply = link::trace_hop_reply(*result.reply, sample_.trace.packets[index], index);
    forward_packet(std::move(reply), std::move(result.reply->datagram));
  }
}

// A packet sent outside any call on its side comes from a timer. Unless it is paced data, the timer is spurious if an
// event that could have cancelled it is overdue, or if the connection is paused.
void EmulatedConnection::handle_timer_packet(Side side, Instant send_time, TracedPacket& packet) {
  packet.trigger = Trigger::timer;
  clock_->advance_to_timer(side, send_time);

  const bool is_paced = packet.payload_bytes > 0 && !packet.retransmission && cell_.tcp.cc.starts_with("bbr");
  endpoints_[side].has_paced |= is_paced;
  if (is_paced) return;
  const bool is_paused = std::ranges::any_of(endpoints_.values, [](const EndpointState& endpoint) {
    return endpoint.step && endpoint.step->buffered_outputs;
  });
  if (is_paused ||
      events_.has_overdue_event(side, clock_->get_endpoint_time(side) - max_overdue_time, path_spec_.rtt / 2)) {
    mark_disturbed(DisturbanceReason::spurious_timer);
  }
}

void EmulatedConnection::forward_packet(TracedPacket packet, ByteBuffer datagram) {
  if (should_capture_) sample_.capture.packets.push_back(datagram);
  if (packet.fate == Fate::delivered) {
    const auto index = static_cast<std::uint32_t>(sample_.trace.packets.size());
    events_.push_event(
        {ConnectionEvent::Kind::deliver, get_receiver(packet.direction), packet.arrived, index, std::move(datagram)});
  } else {
    disturbance_.mark_timers_involved();
    endpoints_[get_sender(packet.direction)].slow_start_check.reset();
  }
  sample_.trace.packets.push_back(std::move(packet));
}

}  // namespace pqshake::tcp
