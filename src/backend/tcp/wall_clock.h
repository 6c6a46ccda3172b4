#pragma once

#include <algorithm>

#include "backend/tcp/connection_clock.h"

namespace pqshake::tcp {

/// The clock of serial mode. Trace time is elapsed real time, so it includes system calls and wake-up latency.
class WallClock final : public ConnectionClock {
 public:
  using ConnectionClock::ConnectionClock;

  [[nodiscard]] Duration read_event_time(Duration planned_time) const override {
    return std::max(planned_time, get_elapsed(read_real_time()));
  }

  [[nodiscard]] Duration timestamp_packet(const TracedPacket& packet, Instant real_time) override {
    EndpointTimes& endpoint = get_sender_times(packet);
    endpoint.time = std::max(endpoint.time, get_elapsed(real_time));
    return endpoint.time;
  }

  [[nodiscard]] bool should_defer_step(bool /*are_timers_involved*/) const override { return false; }
  /// With fresh cryptography and no slower CPU model, an endpoint writes from within its step, as an ordinary program
  /// does.
  [[nodiscard]] bool should_queue_write(bool may_be_ahead_of_schedule) const override {
    return may_be_ahead_of_schedule;
  }
  [[nodiscard]] bool absorbs_lateness() const override { return false; }
  [[nodiscard]] Duration compute_sample_lag(Duration /*excess_lateness*/, Duration stall_time) const override {
    return stall_time;
  }

 private:
  // Elapsed time already includes it.
  void add_kernel_time(EndpointTimes& /*endpoint*/, Duration /*time*/, Instant /*start*/) const override {}
};

}  // namespace pqshake::tcp
