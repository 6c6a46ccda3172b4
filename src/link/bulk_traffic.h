#pragma once

#include <array>
#include <deque>
#include <optional>

#include "base/random.h"
#include "link/queue_spec.h"

namespace pqshake::link {

/// The backlog of a queue that one long CUBIC transfer with the path's RTT keeps filling, as a fluid model.
///
/// The transfer's window grows until the queue overflows, and then shrinks (RFC 9438). Whatever exceeds the
/// bandwidth-delay product waits in the queue. The connection starts at a random phase of that cycle.
class BulkTraffic {
 public:
  /// `queue` must have a capacity.
  BulkTraffic(const QueueSpec& queue, Duration rtt, RandomKey key);

  /// `time` must not decrease from one call to the next.
  [[nodiscard]] Duration compute_backlog(Duration time);
  void add_datagram(const QueuedDatagram& datagram);

 private:
  /// The time between two congestion events. Windows count packets.
  struct Epoch {
    double plateau_window;   // W_max of the RFC.
    double plateau_seconds;  // K of the RFC.
    double seconds;
  };

  [[nodiscard]] Epoch make_epoch(double plateau_window) const;
  [[nodiscard]] double compute_window(Duration time) const;

  Duration rtt_;
  Duration packet_time_;
  Duration capacity_time_;
  double max_window_;        // The queue overflows above it.
  double reno_growth_rate_;  // Packets per second.
  std::array<Epoch, 2> epochs_;
  double cycle_start_seconds_;
  double ack_phase_;
  std::optional<Duration> backoff_time_;  // When the transfer detects a loss that the connection has caused.
  std::deque<QueuedDatagram> displacing_datagrams_;
  Duration displaced_time_{};  // The serialization time of those.
};

}  // namespace pqshake::link
