#include "link/poisson_traffic.h"

#include <algorithm>

namespace pqshake::link {

// The relaxation time of an M/D/1 queue is at most 2 / (1 - load)^2 service times. A block has three of them.
PoissonTraffic::PoissonTraffic(const QueueSpec& queue, Probability load, RandomKey key)
    : key_{key},
      load_{load.value},
      packet_time_{queue.compute_packet_time()},
      max_accepting_backlog_{std::max(Duration{}, queue.compute_capacity_time() - packet_time_)},
      block_duration_{scale_duration(packet_time_, 6 / ((1 - load_) * (1 - load_)))} {
  restart_in_steady_state(0);
}

Duration PoissonTraffic::compute_backlog(Duration time) {
  const std::int64_t block_index = time / block_duration_;
  if ((block_index - 1) * block_duration_ >= influence_end_time_) restart_in_steady_state(block_index);
  influence_end_time_ = std::max(influence_end_time_, time);
  while (next_arrival_time_ <= time) {
    if (next_arrival_time_ == (block_index_ + 1) * block_duration_) {
      start_block(block_index_ + 1);
      continue;
    }
    if (idle_time_ - next_arrival_time_ <= max_accepting_backlog_)
      idle_time_ = std::max(idle_time_, next_arrival_time_) + packet_time_;
    draw_next_arrival();
  }
  return std::max(Duration{}, idle_time_ - time);
}

void PoissonTraffic::add_datagram(const QueuedDatagram& datagram) {
  idle_time_ = datagram.departure_time;
  influence_end_time_ += scale_duration(datagram.serialization_time, 2 / (1 - load_));
}

void PoissonTraffic::restart_in_steady_state(std::int64_t block_index) {
  const RandomSequence random{key_.derive_key(block_index).derive_key(0)};
  idle_time_ = block_index * block_duration_ + draw_stationary_backlog(random);
  start_block(block_index);
}

void PoissonTraffic::start_block(std::int64_t block_index) {
  block_index_ = block_index;
  arrivals_ = RandomSequence{key_.derive_key(block_index).derive_key(1)};
  next_arrival_time_ = block_index * block_duration_;
  draw_next_arrival();
}

void PoissonTraffic::draw_next_arrival() {
  const Duration remaining = (block_index_ + 1) * block_duration_ - next_arrival_time_;
  const auto gap = packet_time_ * (arrivals_.draw_exponential() / load_);
  next_arrival_time_ += gap < remaining ? std::min(remaining, std::chrono::round<Duration>(gap)) : remaining;
}

// By the Pollaczek-Khinchine formula, the backlog is the sum of a geometric number of residual service times. A finite
// queue has the same distribution, given that no term is added to a backlog at which it would drop the packet.
Duration PoissonTraffic::draw_stationary_backlog(RandomSequence random) const {
  Duration backlog{};
  while (random.draw_uniform() < load_) {
    const bool is_rejected = backlog > max_accepting_backlog_;
    backlog = is_rejected ? Duration{} : backlog + scale_duration(packet_time_, random.draw_uniform());
  }
  return backlog;
}

}  // namespace pqshake::link
