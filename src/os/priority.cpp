#include "os/priority.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <thread>
#include <utility>

#include "os/cpu_quota.h"

namespace pqshake::os {
namespace {

// sched_setattr(2). glibc before 2.41 declares neither the call nor this.
struct SchedulerAttributes {
  std::uint32_t size = sizeof(SchedulerAttributes);
  std::uint32_t policy = ::sched_getscheduler(0);
  std::uint64_t flags = 0;
  std::int32_t nice = ::getpriority(PRIO_PROCESS, 0);
  std::uint32_t priority = 0;
  std::uint64_t slice_ns = 0;  // From Linux 6.12 on, a thread with a shorter slice preempts others when it wakes.
  std::uint64_t deadline = 0;
  std::uint64_t period = 0;
};

void set_scheduler_attributes(const SchedulerAttributes& attributes) {
  ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

void request_low_wakeup_latency() {
  ::prctl(PR_SET_TIMERSLACK, 1);
  set_scheduler_attributes({.slice_ns = 500'000});
}

void lower_thread_priority() {
  SchedulerAttributes attributes;
  attributes.nice += 2;
  set_scheduler_attributes(attributes);
}

ThreadPriority::ThreadPriority() : initial_nice_{::getpriority(PRIO_PROCESS, 0)} {}

void ThreadPriority::set_raised(bool is_raised) {
  constexpr int nice_decrement = 10;
  if (std::exchange(is_raised_, is_raised) == is_raised) return;
  ::setpriority(PRIO_PROCESS, 0, initial_nice_ - (is_raised ? nice_decrement : 0));
}

unsigned count_usable_cores() {
  cpu_set_t affinity_mask{};
  if (::sched_getaffinity(0, sizeof affinity_mask, &affinity_mask) != 0) return std::thread::hardware_concurrency();
  return CPU_COUNT(&affinity_mask);
}

std::optional<double> get_binding_cpu_quota() {
  const auto quota = read_cpu_quota();
  return quota && *quota < count_usable_cores() ? quota : std::nullopt;
}

}  // namespace pqshake::os
