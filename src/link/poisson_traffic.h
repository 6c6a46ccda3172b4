#pragma once

#include <cstdint>

#include "link/queue_spec.h"
#include "link/random_sequence.h"

namespace pqshake::link {

/// The backlog of a queue that also receives Poisson arrivals of full-sized packets: an M/D/1 queue in its steady
/// state.
///
/// Arrivals are drawn per block of time, so they do not depend on the connection's own datagrams. A block is several
/// relaxation times of the queue long. After an idle block the backlog is drawn from its stationary distribution
/// again, which bounds the cost of a long pause on a fast link.
class PoissonTraffic {
 public:
  PoissonTraffic(const QueueSpec& queue, Probability load, RandomKey key);

  /// `time` must not decrease from one call to the next.
  [[nodiscard]] Duration compute_backlog(Duration time);
  void add_datagram(const QueuedDatagram& datagram);

 private:
  void restart_in_steady_state(std::int64_t block_index);
  void start_block(std::int64_t block_index);
  void draw_next_arrival();
  [[nodiscard]] Duration draw_stationary_backlog(RandomSequence random) const;

  RandomKey key_;
  double load_;
  Duration packet_time_;
  Duration max_accepting_backlog_;  // With a larger backlog, the queue drops a packet of this traffic.
  Duration block_duration_;
  std::int64_t block_index_ = 0;
  RandomSequence arrivals_{key_};
  Duration next_arrival_time_{};   // At the end of the block if the block has no more arrivals.
  Duration idle_time_{};           // When the transmitter will have sent all that it has accepted.
  Duration influence_end_time_{};  // When the effect of the connection's own datagrams has decayed.
};

}  // namespace pqshake::link
