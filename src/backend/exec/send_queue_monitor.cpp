#include "backend/exec/send_queue_monitor.h"

#include <algorithm>
#include <utility>

namespace pqshake::exec {
namespace {

// A write is dated by the first poll that sees it. The interval grows with the time since the last segment, which
// bounds the error by an eighth of that time, within these limits.
constexpr Duration min_poll_interval = std::chrono::microseconds{200};
constexpr Duration max_poll_interval = std::chrono::milliseconds{1};
constexpr int poll_interval_divisor = 8;

}  // namespace

void SendQueueMonitor::record_departure(const TracedPacket& packet) {
  if (packet.payload_bytes == 0 || packet.retransmission) return;
  sent_bytes_ = packet.seq - 1 + packet.payload_bytes;
  last_departure_time_ = packet.sent;
}

void SendQueueMonitor::record_arrival(const TracedPacket& packet) {
  if (packet.ack > 0) acknowledged_bytes_ = std::max(acknowledged_bytes_, packet.ack - 1);
}

void SendQueueMonitor::record_poll(Duration time, const os::SendQueue& queue, std::vector<SendQueueEvent>& events) {
  last_poll_time_ = time;
  if (queue.unsent_bytes == 0) return;
  if (const std::uint32_t end = queue.sent_bytes + queue.unsent_bytes; end > written_bytes_) {
    written_bytes_ = end;
    if (const auto index = std::exchange(blocked_write_index_, std::nullopt)) {
      events[*index].offset = end;  // The program was waiting for buffer space, not computing.
    } else {
      last_write_index_ = events.size();
      events.push_back({SendQueueEvent::Kind::write, side_, time, end});
    }
  }
  if (queue.is_buffer_full) blocked_write_index_ = last_write_index_;
  if (queue.is_held_by_nagle && std::exchange(nagle_offset_, queue.sent_bytes) != queue.sent_bytes) {
    events.push_back({SendQueueEvent::Kind::nagle_hold, side_, time, queue.sent_bytes});
  }
}

std::optional<Duration> SendQueueMonitor::get_next_poll_time() const {
  if (acknowledged_bytes_ >= sent_bytes_) return std::nullopt;
  if (last_poll_time_ <= last_departure_time_) return last_departure_time_ + min_poll_interval / 2;
  const Duration interval = (last_poll_time_ - last_departure_time_) / poll_interval_divisor;
  return last_poll_time_ + std::clamp(interval, min_poll_interval, max_poll_interval);
}

bool SendQueueMonitor::needs_poll_before_arrival(Duration time) const {
  return acknowledged_bytes_ < sent_bytes_ && time - last_poll_time_ > min_poll_interval;
}

}  // namespace pqshake::exec
