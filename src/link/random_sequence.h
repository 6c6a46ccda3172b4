#pragma once

#include <cmath>
#include <cstdint>

#include "base/random.h"

namespace pqshake::link {

/// Successive draws from one key, for processes that run in time and not per datagram.
class RandomSequence {
 public:
  explicit RandomSequence(RandomKey key) : key_{key} {}

  /// In [0, 1).
  [[nodiscard]] double draw_uniform() { return key_.derive_key(draw_count_++).draw_uniform(); }
  /// With a mean of 1.
  [[nodiscard]] double draw_exponential() { return -std::log(1 - draw_uniform()); }

 private:
  RandomKey key_;
  std::uint64_t draw_count_ = 0;
};

}  // namespace pqshake::link
