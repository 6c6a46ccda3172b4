#pragma once

#include <algorithm>
#include <functional>

#include "base/units.h"
#include "model/trace.h"

namespace pqshake::tcp {

/// Returns real time. Tests substitute their own.
using TimeSource = std::function_ref<Instant()>;

/// Assigns the times in one connection's trace, and maps them to the real time in which the kernel's timers run.
///
/// A `Duration` here is trace time, which starts just before connect(); an `Instant` is real time. `LogicalClock`
/// removes the time spent waiting for the worker. `WallClock`, for serial mode, does not.
class ConnectionClock {
 public:
  explicit ConnectionClock(TimeSource time_source) : time_source_{time_source} {}
  virtual ~ConnectionClock() = default;

  /// Sets trace time 0 to the current real time.
  void reset_origin() { origin_ = read_real_time(); }

  [[nodiscard]] Instant read_real_time() const { return time_source_(); }
  /// When an event at trace time `time` is due.
  [[nodiscard]] Instant get_due_time(Duration time) const { return origin_ + shift_ + time; }
  [[nodiscard]] Duration measure_lateness(Duration time) const { return read_real_time() - get_due_time(time); }
  /// From now on, an event at `time` is due no earlier than `real_time`, and all other events move with it.
  void shift_schedule(Duration time, Instant real_time) { shift_ = std::max(shift_, get_elapsed(real_time) - time); }

  /// The time of the latest activity of that side's kernel.
  [[nodiscard]] Duration get_endpoint_time(Side side) const { return endpoints_[side].time; }
  /// When that side's kernel has processed all system calls so far.
  [[nodiscard]] Duration get_kernel_idle_time(Side side) const { return endpoints_[side].kernel_idle_time; }

  /// Advances the endpoint to `time`, and runs `call`, which enters its kernel.
  void run_kernel_call(Side side, Duration time, std::function_ref<void()> call) {
    EndpointTimes& endpoint = endpoints_[side];
    endpoint.time = std::max(endpoint.time, time);
    const Instant start = read_real_time();
    endpoint.lag = get_elapsed(start) - endpoint.time;
    call();
    add_kernel_time(endpoint, time, start);
  }

  /// Advances the endpoint to a kernel timer that fired at `real_time`. A timer inherits the lateness of the call that
  /// set it, so that lateness is subtracted.
  void advance_to_timer(Side side, Instant real_time) {
    EndpointTimes& endpoint = endpoints_[side];
    endpoint.time = std::max(endpoint.time, get_elapsed(real_time) - endpoint.lag);
  }

  /// `lateness` is that of the delivery from which the endpoint's kernel took its first RTT sample.
  void set_first_rtt_lateness(Side side, Duration lateness) { endpoints_[side].first_rtt_lateness = lateness; }

  /// The trace time of an event that was planned for `planned_time` and is being handled now.
  [[nodiscard]] virtual Duration read_event_time(Duration planned_time) const = 0;
  /// Returns the trace time of a packet that the kernel sent at `real_time`. It never decreases in one direction.
  [[nodiscard]] virtual Duration timestamp_packet(const TracedPacket& packet, Instant real_time) = 0;

  /// Whether a TLS step may wait until the worker has no packet due.
  [[nodiscard]] virtual bool should_defer_step(bool are_timers_involved) const = 0;
  /// Whether a step's write goes through the event queue, and not to the socket at once. A step is ahead of its
  /// schedule if it takes less real time than trace time.
  [[nodiscard]] virtual bool should_queue_write(bool may_be_ahead_of_schedule) const = 0;
  /// Whether trace time can fall behind real time. The connection must then check that the kernel, which reads real
  /// time, did not react to the difference.
  [[nodiscard]] virtual bool absorbs_lateness() const = 0;
  /// The value of `Sample::lag`. `excess_lateness` is the largest lateness of a delivery minus the one-way delay.
  [[nodiscard]] virtual Duration compute_sample_lag(Duration excess_lateness, Duration stall_time) const = 0;

 protected:
  struct EndpointTimes {
    Duration time{};
    Duration lag{};  // Elapsed real time minus `time`, at the latest kernel call.
    Duration kernel_idle_time{};
    Duration last_send_time{};
    Duration first_rtt_lateness{};
  };

  /// Accounts for a kernel call at trace time `time` that began at `start` and has just returned.
  virtual void add_kernel_time(EndpointTimes& endpoint, Duration time, Instant start) const = 0;

  [[nodiscard]] Duration get_elapsed(Instant real_time) const { return real_time - origin_; }
  [[nodiscard]] EndpointTimes& get_sender_times(const TracedPacket& packet) {
    return endpoints_[get_sender(packet.direction)];
  }

 private:
  TimeSource time_source_;
  Instant origin_{};
  Duration shift_{};
  PerSide<EndpointTimes> endpoints_;
};

}  // namespace pqshake::tcp
