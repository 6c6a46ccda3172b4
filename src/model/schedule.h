#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "model/cell.h"
#include "model/sample.h"

namespace pqshake {

struct Assignment {
  std::uint32_t cell = 0;
  std::uint32_t batch = 0;
  std::uint32_t index = 0;
  std::uint32_t attempt = 0;

  /// The last attempt is kept even if it is disturbed.
  [[nodiscard]] bool may_run_again() const { return attempt + 1 < max_attempts; }

  static constexpr std::uint32_t max_attempts = 24;
};

/// The order of starts. Batches run in sequence. Within a batch the kinds of handshake rotate in seeded random order,
/// in bursts long enough to keep the caches warm and short enough that host drift affects all equally. The cells
/// of one kind rotate too, which keeps the mix of round-trip times, and so the load, even.
class Schedule {
 public:
  static constexpr int burst_length = 16;  // Starts.

  Schedule(std::span<const Cell> cells, const std::vector<Block>& blocks);

  [[nodiscard]] std::optional<Assignment> take_assignment();

 private:
  using HandshakeQueue = std::deque<Block>;
  using Batch = std::deque<HandshakeQueue>;

  std::deque<Batch> batches_;
  int burst_start_count_ = 0;
};

}  // namespace pqshake
