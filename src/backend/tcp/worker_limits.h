#pragma once

#include <cstddef>

#include "backend/tcp/engine.h"

namespace pqshake::tcp {

/// How many workers there are, and how many connections each may have open.
struct WorkerLimits {
  unsigned worker_count = 1;
  std::size_t max_connection_count = 1;
  std::size_t descriptor_count = 0;
};

[[nodiscard]] WorkerLimits compute_worker_limits(const Job& job);

}  // namespace pqshake::tcp
