#pragma once

#include <algorithm>
#include <chrono>

#include "backend/tcp/connection_clock.h"
#include "protocol/packet.h"

namespace pqshake::tcp {

/// The clock of a connection that shares its worker with others. Waiting for them does not reach the trace.
///
/// An endpoint's time is the time at which the packet that woke it was due, plus the time that its kernel took to
/// receive that flight, plus the CPU time of its own TLS step. The kernel's time to send and to acknowledge, about
/// 0.1 ms per handshake, is not counted. bench/engine/agreement.py compares the results with those of `WallClock`.
class LogicalClock final : public ConnectionClock {
 public:
  using ConnectionClock::ConnectionClock;

  [[nodiscard]] Duration read_event_time(Duration planned_time) const override { return planned_time; }

  [[nodiscard]] Duration timestamp_packet(const TracedPacket& packet, Instant real_time) override {
    EndpointTimes& endpoint = get_sender_times(packet);
    const bool is_syn = (packet.flags & protocol::flag::syn) != 0;
    // A burst arrives faster than the kernel replies, so a reply leaves once the earlier packets have been processed.
    const bool is_reply = packet.trigger == Trigger::packet && !is_syn;
    const Duration time =
        std::max({endpoint.time, endpoint.last_send_time, is_reply ? endpoint.kernel_idle_time : Duration{}});
    endpoint.last_send_time = time;

    // A late bare ACK is absorbed: it is due when it would have been anyway. The kernel times the round trip of a SYN
    // or a data segment, and must never measure one shorter than the path's, so a late one shifts the schedule.
    if (packet.payload_bytes > 0 || is_syn) {
      // RACK ignores a retransmission that is acknowledged sooner than the minimum RTT, which may include lateness.
      const Duration excess = packet.retransmission ? endpoint.first_rtt_lateness + min_rtt_margin : Duration{};
      shift_schedule(time, real_time + excess);
    }
    return time;
  }

  /// A late ACK fires a loss probe, while a late step only looks like a slow program, so packets go first. Once timers
  /// are involved, a late step could let one fire too.
  [[nodiscard]] bool should_defer_step(bool are_timers_involved) const override { return !are_timers_involved; }
  [[nodiscard]] bool should_queue_write(bool /*may_be_ahead_of_schedule*/) const override { return true; }
  [[nodiscard]] bool absorbs_lateness() const override { return true; }
  [[nodiscard]] Duration compute_sample_lag(Duration excess_lateness, Duration /*stall_time*/) const override {
    return std::max(Duration{}, excess_lateness);
  }

 private:
  // Keeps a retransmission's round trip strictly above the kernel's minimum RTT.
  static constexpr Duration min_rtt_margin = std::chrono::microseconds{100};
  // A call that takes longer was interrupted or preempted, and the excess is not the kernel's work.
  static constexpr Duration max_kernel_call_time = std::chrono::microseconds{60};

  void add_kernel_time(EndpointTimes& endpoint, Duration time, Instant start) const override {
    endpoint.kernel_idle_time =
        std::max(endpoint.kernel_idle_time, time) + std::min(read_real_time() - start, max_kernel_call_time);
  }
};

}  // namespace pqshake::tcp
