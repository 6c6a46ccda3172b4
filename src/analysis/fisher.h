#pragma once

#include <cstdint>

namespace pqshake::analysis {

struct EventRate {
  std::int64_t event_count = 0;
  std::int64_t trial_count = 0;
};

/// Fisher's exact test, one-sided: the probability that `sample` has at least its `event_count` if it has the same
/// rate as `control`.
[[nodiscard]] double compute_fisher_p_value(EventRate sample, EventRate control);

}  // namespace pqshake::analysis
