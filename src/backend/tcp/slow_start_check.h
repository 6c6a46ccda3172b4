#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>

#include "base/units.h"

namespace pqshake::tcp {

/// Follows one sender's segments and ACKs in trace time, and determines whether CUBIC's HyStart could have left
/// slow start by now. The kernel decides that in real time, where a busy host looks like a queue.
/// The rules are those of hystart_update() in Linux's net/ipv4/tcp_cubic.c.
class SlowStartCheck {
 public:
  /// A segment of new data that ends before `end_sequence`.
  void add_segment(std::uint32_t end_sequence, Duration sent_at) {
    unacknowledged_.push_back({end_sequence, sent_at});
    next_sequence_ = end_sequence;
  }

  /// Call it before adding the segments that the ACK releases.
  void add_ack(std::uint32_t ack, Duration arrived_at) {
    std::optional<Duration> ack_rtt;
    for (; !unacknowledged_.empty() && unacknowledged_.front().end_sequence <= ack; unacknowledged_.pop_front()) {
      ack_rtt = arrived_at - unacknowledged_.front().sent_at;
    }
    if (!ack_rtt) return;
    min_rtt_ = std::min(min_rtt_, *ack_rtt);
    if (ack > round_end_sequence_) {
      round_end_sequence_ = next_sequence_;
      round_start_ = last_train_ack_ = arrived_at;
      round_start_ack_ = ack;
      round_min_rtt_ = Duration::max();
    }
    round_min_rtt_ = std::min(round_min_rtt_, *ack_rtt);
    if (arrived_at - last_train_ack_ <= max_train_gap + margin) last_train_ack_ = arrived_at;

    // Even on an idle host, the kernel's own work spreads a round's packets out.
    const Duration own_work = byte_cost * (ack - round_start_ack_);
    const bool has_long_train = last_train_ack_ - round_start_ + own_work + margin > min_rtt_ / 2;
    const Duration delay_threshold = std::clamp(min_rtt_ / 8, min_delay_threshold, max_delay_threshold);
    may_exit_ |= has_long_train || round_min_rtt_ + margin > min_rtt_ + delay_threshold;
  }

  [[nodiscard]] bool may_exit() const { return may_exit_; }

 private:
  struct SentSegment {
    std::uint32_t end_sequence;
    Duration sent_at;
  };

  // Linux's hystart_ack_delta_us, HYSTART_DELAY_MIN and HYSTART_DELAY_MAX.
  static constexpr Duration max_train_gap = std::chrono::milliseconds{2};
  static constexpr Duration min_delay_threshold = std::chrono::milliseconds{4};
  static constexpr Duration max_delay_threshold = std::chrono::milliseconds{16};
  // bench/engine/busy_host.py: with these two, serial mode's own exits count as explained.
  static constexpr Duration margin = std::chrono::microseconds{500};
  static constexpr Duration byte_cost = std::chrono::nanoseconds{10};

  std::deque<SentSegment> unacknowledged_;
  std::uint32_t next_sequence_ = 0;
  std::uint32_t round_end_sequence_ = 0;
  std::uint32_t round_start_ack_ = 0;
  Duration round_start_{};
  Duration last_train_ack_{};
  Duration round_min_rtt_ = Duration::max();
  Duration min_rtt_ = Duration::max();
  bool may_exit_ = false;
};

}  // namespace pqshake::tcp
