#include "link/bottleneck_stage.h"

#include <algorithm>
#include <cmath>

namespace pqshake::link {
namespace {

/// A bulk transfer would fill an unlimited queue without end, so it gets the bandwidth-delay product.
std::int64_t compute_default_bulk_capacity(Rate rate, Duration rtt) {
  constexpr double min_capacity_bytes = 30'000;
  constexpr double max_capacity_bytes = 1'000'000'000;
  const double bytes = to_seconds(rtt) * static_cast<double>(rate.bits_per_second) / 8;
  return std::llround(std::clamp(bytes, min_capacity_bytes, max_capacity_bytes));
}

}  // namespace

BottleneckStage::BottleneckStage(const StageConfig& config) {
  const auto rate = config.path.rate[config.direction];
  if (!rate) return;
  queue_ = {*rate, config.path.queue_bytes};
  const auto [model, load] = config.path.cross_traffic[config.direction];
  if (model == CrossTraffic::Model::poisson) poisson_traffic_.emplace(*queue_, load, config.key.derive_key("poisson"));
  if (model != CrossTraffic::Model::bulk) return;
  if (!queue_->capacity_bytes) queue_->capacity_bytes = compute_default_bulk_capacity(*rate, config.path.rtt);
  bulk_traffic_.emplace(*queue_, config.path.rtt, config.key.derive_key("bulk"));
}

void BottleneckStage::process_datagram(Transit& transit) {
  if (!queue_) return;
  LinkResult& result = transit.result;
  const Duration time = result.arrival_time;
  const auto byte_count = std::ssize(transit.datagram);
  const Duration backlog = compute_backlog(time);
  if (would_overflow(backlog, byte_count)) return transit.drop_datagram(Fate::queue_full);

  result.queueing_time = backlog;
  result.serialization_time = compute_serialization_time(byte_count, queue_->rate);
  result.arrival_time += result.get_bottleneck_time();
  last_departure_time_ = result.arrival_time;
  last_unshared_departure_time_ = std::max(last_unshared_departure_time_, time) + result.serialization_time;
  result.cross_traffic_time = last_departure_time_ - last_unshared_departure_time_;

  const QueuedDatagram datagram{time, result.serialization_time, last_departure_time_};
  if (poisson_traffic_) poisson_traffic_->add_datagram(datagram);
  if (bulk_traffic_) bulk_traffic_->add_datagram(datagram);
}

Duration BottleneckStage::compute_backlog(Duration time) {
  Duration shared_backlog{};
  if (poisson_traffic_) shared_backlog = poisson_traffic_->compute_backlog(time);
  if (bulk_traffic_) shared_backlog = bulk_traffic_->compute_backlog(time);
  return std::max(shared_backlog, last_departure_time_ - time);
}

// An empty queue accepts a datagram of any size. The occupancy is derived from the backlog because the first packet
// counts only with its untransmitted bytes.
bool BottleneckStage::would_overflow(Duration backlog, std::int64_t byte_count) const {
  if (!queue_->capacity_bytes || backlog == Duration{}) return false;
  const double queued_bytes = to_seconds(backlog) * static_cast<double>(queue_->rate.bits_per_second) / 8;
  return std::llround(queued_bytes) + byte_count > *queue_->capacity_bytes;
}

}  // namespace pqshake::link
