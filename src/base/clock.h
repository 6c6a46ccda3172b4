#pragma once

#include <ctime>

#include "base/units.h"

namespace pqshake {

[[nodiscard]] inline Instant get_monotonic_time() { return std::chrono::steady_clock::now(); }

[[nodiscard]] inline Duration read_clock(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

/// Processor time that the calling thread has used. It stands still while the thread waits for a core.
[[nodiscard]] inline Duration get_thread_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

}  // namespace pqshake
