#include "link/bulk_traffic.h"

#include <algorithm>
#include <cmath>

namespace pqshake::link {
namespace {

// RFC 9438, sections 4.2, 4.3 and 4.6.
constexpr double cubic_c = 0.4;
constexpr double cubic_beta = 0.7;
constexpr double cubic_alpha = 3 * (1 - cubic_beta) / (1 + cubic_beta);

constexpr double packets_per_ack = 2;

}  // namespace

// Each increment of the window sends one packet more than the ACK has freed, so the queue overflows when its usual
// peak is one packet below the capacity. Fast convergence (section 4.7) lowers the plateau of every second epoch.
BulkTraffic::BulkTraffic(const QueueSpec& queue, Duration rtt, RandomKey key)
    : rtt_{rtt},
      packet_time_{queue.compute_packet_time()},
      capacity_time_{std::max(packet_time_, queue.compute_capacity_time())},
      max_window_{std::max(1.0, to_seconds(rtt + capacity_time_) / to_seconds(packet_time_) - 1)},
      reno_growth_rate_{cubic_alpha /
                        std::max(to_seconds(rtt), to_seconds(rtt + capacity_time_) * (1 + cubic_beta) / 2)},
      epochs_{make_epoch(max_window_), make_epoch(max_window_ * (1 + cubic_beta) / 2)},
      cycle_start_seconds_{-key.derive_key(0).draw_uniform() * (epochs_[0].seconds + epochs_[1].seconds)},
      ack_phase_{key.derive_key(1).draw_uniform()} {}

BulkTraffic::Epoch BulkTraffic::make_epoch(double plateau_window) const {
  const double start_window = cubic_beta * max_window_;
  const double plateau_seconds = std::cbrt((plateau_window - start_window) / cubic_c);
  const double cubic_seconds = plateau_seconds + std::cbrt((max_window_ - plateau_window) / cubic_c);
  return {plateau_window, plateau_seconds, std::min(cubic_seconds, (max_window_ - start_window) / reno_growth_rate_)};
}

double BulkTraffic::compute_window(Duration time) const {
  double seconds = std::fmod(to_seconds(time) - cycle_start_seconds_, epochs_[0].seconds + epochs_[1].seconds);
  const bool is_second_epoch = seconds >= epochs_[0].seconds;
  if (is_second_epoch) seconds -= epochs_[0].seconds;
  const Epoch& epoch = is_second_epoch ? epochs_[1] : epochs_[0];
  const double offset = seconds - epoch.plateau_seconds;
  return std::max(epoch.plateau_window + cubic_c * offset * offset * offset,
                  cubic_beta * max_window_ + reno_growth_rate_ * seconds);
}

Duration BulkTraffic::compute_backlog(Duration time) {
  if (backoff_time_ && *backoff_time_ <= time) {
    cycle_start_seconds_ = to_seconds(*backoff_time_) - epochs_[0].seconds;
    backoff_time_.reset();
  }
  // ACKs clock the transfer, so a datagram adds to the backlog until the gap that it left in them returns.
  while (!displacing_datagrams_.empty() && displacing_datagrams_.front().departure_time + rtt_ <= time) {
    displaced_time_ -= displacing_datagrams_.front().serialization_time;
    displacing_datagrams_.pop_front();
  }
  const double ack_count = ack_phase_ + to_seconds(time) / (packets_per_ack * to_seconds(packet_time_));
  const double packets_since_ack = packets_per_ack * (ack_count - std::floor(ack_count));
  const Duration peak_backlog =
      std::min(scale_duration(packet_time_, compute_window(time)) + displaced_time_ - rtt_, capacity_time_);
  return std::max(Duration{}, peak_backlog - scale_duration(packet_time_, packets_since_ack));
}

void BulkTraffic::add_datagram(const QueuedDatagram& datagram) {
  displacing_datagrams_.push_back(datagram);
  displaced_time_ += datagram.serialization_time;
  const Duration peak_backlog =
      scale_duration(packet_time_, compute_window(datagram.enqueue_time)) + displaced_time_ - rtt_;
  if (!backoff_time_ && peak_backlog > capacity_time_) backoff_time_ = datagram.departure_time + rtt_;
}

}  // namespace pqshake::link
