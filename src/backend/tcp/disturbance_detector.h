#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "base/units.h"
#include "model/disturbance_reason.h"

namespace pqshake::tcp {

/// Decides whether the host delayed a connection enough to change what TCP did. Such a sample is rerun with the same
/// losses, because discarding it would censor the tail. The decision never depends on the sample's outcome.
class DisturbanceDetector {
 public:
  /// `own_work` is the worker time that the connection itself needs. Waiting for that is not a disturbance.
  explicit DisturbanceDetector(Duration own_work) : own_work_{own_work} {}

  /// Call it at the first drop, retransmission or timer packet. TCP's timers run in real time.
  void mark_timers_involved() { are_timers_involved_ = true; }
  [[nodiscard]] bool are_timers_involved() const { return are_timers_involved_; }

  void record_delivery(Duration lateness) { max_delivery_lateness_ = std::max(max_delivery_lateness_, lateness); }

  /// When a side starts its turn, all its earlier data has been acknowledged, so none of its timers is running.
  void record_write(Duration lateness, bool starts_turn) {
    if (lateness > get_lateness_limit(are_timers_involved_ && !starts_turn))
      mark_disturbed(DisturbanceReason::late_write);
  }

  /// A pacing sender keeps sending while its ACKs are late. `lateness` is the sender's time minus the ACK's arrival
  /// time. Only increases are summed, so that a stall counts once however many ACKs it delays.
  void record_paced_ack(Duration lateness) {
    paced_ack_lateness_ += std::max(Duration{}, lateness - std::exchange(previous_ack_lateness_, lateness));
  }

  /// Call it when the connection has ended, after `elapsed`.
  void check_pacing(Duration elapsed) {
    if (paced_ack_lateness_ > std::max(min_paced_ack_limit, scale_duration(elapsed, max_paced_ack_share))) {
      mark_disturbed(DisturbanceReason::late_packet);
    }
  }

  /// Real time during which the thread neither ran nor slept on purpose. Only serial mode measures it.
  void record_stall(Duration stall_time) {
    total_stall_time_ += stall_time;
    if (stall_time > max_stall_time) mark_disturbed(DisturbanceReason::stall);
  }

  void mark_disturbed(DisturbanceReason reason) { reason_ = get_reason().value_or(reason); }

  [[nodiscard]] Duration get_max_delivery_lateness() const { return max_delivery_lateness_; }
  [[nodiscard]] Duration get_total_stall_time() const { return total_stall_time_; }
  /// The first reason. Empty if the connection is undisturbed.
  [[nodiscard]] std::optional<DisturbanceReason> get_reason() const {
    const bool has_late_packet = max_delivery_lateness_ > get_lateness_limit(are_timers_involved_);
    if (!reason_ && !has_late_packet) return std::nullopt;
    return reason_.value_or(DisturbanceReason::late_packet);
  }
  [[nodiscard]] bool is_disturbed() const { return get_reason().has_value(); }

 private:
  // Lateness enters the smoothed RTT from which timers are set. At RTTs of 2 and 10 ms, spurious loss probes began
  // above this value.
  static constexpr Duration max_lateness_with_timers = std::chrono::milliseconds{8};
  // Without timers, lateness is harmless until it nears the 40 ms after which TCP leaves its interactive ("pingpong")
  // mode and acknowledges differently.
  static constexpr Duration max_lateness_without_timers = std::chrono::milliseconds{30};
  // bench/engine/busy_host.py: BBR's time moves by up to about 40% of the summed lateness. These limits keep that near
  // the benchmark's tolerance of 2% or 1.5 ms.
  static constexpr double max_paced_ack_share = 0.06;
  static constexpr Duration min_paced_ack_limit = std::chrono::milliseconds{3};
  // A stall adds to a serial sample's time in full. This is about the gap between the two clocks' medians in
  // bench/engine/agreement.py.
  static constexpr Duration max_stall_time = std::chrono::microseconds{300};

  [[nodiscard]] Duration get_lateness_limit(bool has_timers) const {
    return std::max(own_work_ + max_lateness_with_timers, has_timers ? Duration{} : max_lateness_without_timers);
  }

  Duration own_work_;
  Duration max_delivery_lateness_{};
  Duration paced_ack_lateness_{};
  Duration previous_ack_lateness_{};
  Duration total_stall_time_{};
  bool are_timers_involved_ = false;
  std::optional<DisturbanceReason> reason_;
};

}  // namespace pqshake::tcp
