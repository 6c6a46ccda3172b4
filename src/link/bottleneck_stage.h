#pragma once

#include <cstdint>
#include <optional>

#include "link/bulk_traffic.h"
#include "link/poisson_traffic.h"
#include "link/queue_spec.h"
#include "link/stage.h"

namespace pqshake::link {

/// A tail-drop FIFO queue in front of a transmitter with a fixed rate, which cross traffic may share. Both count IP
/// bytes, without link-layer headers.
class BottleneckStage {
 public:
  explicit BottleneckStage(const StageConfig& config);

  void process_datagram(Transit& transit);

 private:
  /// How long the transmitter needs for the rest of the current packet and for all that wait behind it.
  [[nodiscard]] Duration compute_backlog(Duration time);
  [[nodiscard]] bool would_overflow(Duration backlog, std::int64_t byte_count) const;

  std::optional<QueueSpec> queue_;
  std::optional<PoissonTraffic> poisson_traffic_;
  std::optional<BulkTraffic> bulk_traffic_;
  Duration last_departure_time_{};
  Duration last_unshared_departure_time_{};  // What that would be without cross traffic.
};

}  // namespace pqshake::link
