#include "link/recorded_link_stage.h"

#include <algorithm>

#include "model/recorded_link.h"

namespace pqshake::link {

RecordedLinkStage::RecordedLinkStage(const StageConfig& config)
    : delivery_times_{config.path.recorded_link[config.direction].delivery_times},
      capacity_bytes_{config.path.queue_bytes} {
  if (!delivery_times_) return;
  start_offset_ = scale_duration(delivery_times_->back(), config.trace_phase);
  queue_.emplace();
}

void RecordedLinkStage::process_datagram(Transit& transit) {
  if (!delivery_times_) return;
  LinkResult& result = transit.result;
  const Duration time = result.arrival_time;
  const auto byte_count = std::ssize(transit.datagram);
  if (would_overflow(time, byte_count)) return transit.drop_datagram(Fate::queue_full);

  consumed_bytes_ = std::max(consumed_bytes_, find_next_opportunity(time) * delivery_opportunity_bytes) + byte_count;
  result.arrival_time = get_opportunity_time((consumed_bytes_ - 1) / delivery_opportunity_bytes);
  result.queueing_time = queue_->empty() ? Duration{} : queue_->back().departure_time - time;
  result.serialization_time = result.arrival_time - time - result.queueing_time;
  queue_->push_back({byte_count, result.arrival_time});
  queued_bytes_ += byte_count;
}

// The last time of one repetition equals time 0 of the next, so the search is for the first time after `time` - 1 ns.
std::int64_t RecordedLinkStage::find_next_opportunity(Duration time) const {
  const std::vector<Duration>& times = *delivery_times_;
  const Duration previous_time = time + start_offset_ - Duration{1};
  const auto next = std::ranges::upper_bound(times, previous_time % times.back());
  return previous_time / times.back() * std::ssize(times) + (next - times.begin());
}

Duration RecordedLinkStage::get_opportunity_time(std::int64_t index) const {
  const std::vector<Duration>& times = *delivery_times_;
  return index / std::ssize(times) * times.back() + times[index % std::ssize(times)] - start_offset_;
}

// An empty queue accepts a datagram of any size.
bool RecordedLinkStage::would_overflow(Duration time, std::int64_t byte_count) {
  for (; !queue_->empty() && queue_->front().departure_time <= time; queue_->pop_front())
    queued_bytes_ -= queue_->front().byte_count;
  return capacity_bytes_ && !queue_->empty() && queued_bytes_ + byte_count > *capacity_bytes_;
}

}  // namespace pqshake::link
