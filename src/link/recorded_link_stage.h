#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "link/stage.h"

namespace pqshake::link {

/// A tail-drop FIFO queue in front of a recorded link, which starts at a random time of its trace.
///
/// Each delivery opportunity carries 1500 bytes of the waiting datagrams, and a datagram leaves with its last byte.
/// Bytes for which nothing is waiting are lost.
class RecordedLinkStage {
 public:
  explicit RecordedLinkStage(const StageConfig& config);

  void process_datagram(Transit& transit);

 private:
  struct WaitingDatagram {
    std::int64_t byte_count;
    Duration departure_time;
  };

  // An index counts opportunities from the start of the trace, through its repetitions. Times are the connection's.
  [[nodiscard]] std::int64_t find_next_opportunity(Duration time) const;
  [[nodiscard]] Duration get_opportunity_time(std::int64_t index) const;
  [[nodiscard]] bool would_overflow(Duration time, std::int64_t byte_count);

  std::shared_ptr<const std::vector<Duration>> delivery_times_;
  std::optional<std::int64_t> capacity_bytes_;
  Duration start_offset_{};
  std::int64_t consumed_bytes_ = 0;                   // Of the opportunities' capacity, whether used or not.
  std::optional<std::deque<WaitingDatagram>> queue_;  // Only with a recorded link, because it allocates.
  std::int64_t queued_bytes_ = 0;
};

}  // namespace pqshake::link
