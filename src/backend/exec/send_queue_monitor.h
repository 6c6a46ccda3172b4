#pragma once

#include <optional>
#include <vector>

#include "model/send_queue_event.h"
#include "os/socket_table.h"

namespace pqshake::exec {

/// Schedules the polls of one socket's send queue, and converts their results into events. Packets alone cannot show
/// whether a segment that follows an ACK was written just then or long before.
class SendQueueMonitor {
 public:
  explicit SendQueueMonitor(Side side) : side_{side} {}

  /// Takes a packet that the socket has sent.
  void record_departure(const TracedPacket& packet);
  /// Takes a packet that was delivered to the socket.
  void record_arrival(const TracedPacket& packet);
  /// Appends to `events` what is new in `queue`.
  void record_poll(Duration time, const os::SendQueue& queue, std::vector<SendQueueEvent>& events);

  /// Empty while all sent data is acknowledged, since TCP then sends a write at once.
  [[nodiscard]] std::optional<Duration> get_next_poll_time() const;
  /// Whether a packet delivered at `time` could release data that no poll has seen.
  [[nodiscard]] bool needs_poll_before_arrival(Duration time) const;
  /// Whether a poll has seen the first byte of `packet` in the queue.
  [[nodiscard]] bool was_queued(const TracedPacket& packet) const { return packet.seq <= written_bytes_; }

 private:
  Side side_;
  std::uint32_t sent_bytes_ = 0;
  std::uint32_t acknowledged_bytes_ = 0;
  std::uint32_t written_bytes_ = 0;
  std::optional<std::uint32_t> nagle_offset_;
  std::optional<std::size_t> blocked_write_index_;  // The event of a write that filled the send buffer.
  std::size_t last_write_index_ = 0;
  Duration last_departure_time_{};
  Duration last_poll_time_{};
};

}  // namespace pqshake::exec
