#pragma once

#include <optional>

namespace pqshake::os {

// Hints to the scheduler for the calling thread. Errors are ignored: at worst, more samples are rerun.

/// Requests minimal timer slack and a short scheduler slice.
void request_low_wakeup_latency();
/// Lets worker threads preempt this one.
void lower_thread_priority();

/// Lowers the calling thread's nice value on request, if RLIMIT_NICE or CAP_SYS_NICE allows it.
class ThreadPriority {
 public:
  ThreadPriority();
  void set_raised(bool is_raised);

 private:
  int initial_nice_;
  bool is_raised_ = false;
};

/// The cores in the affinity mask.
[[nodiscard]] unsigned count_usable_cores();

/// The cgroup's CPU quota in cores, if it is less than the usable cores.
[[nodiscard]] std::optional<double> get_binding_cpu_quota();

}  // namespace pqshake::os
