#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "backend/tcp/engine.h"
#include "model/schedule.h"

namespace pqshake::tcp {

/// The workers' only shared state: the assignments to run, and the finished samples.
class WorkQueue {
 public:
  WorkQueue(Schedule schedule, unsigned worker_count)
      : schedule_{std::move(schedule)}, active_worker_count_{worker_count} {}

  // For the workers.
  [[nodiscard]] std::optional<Assignment> take_assignment();
  /// Whether finished samples accumulate because the receiver is slow.
  [[nodiscard]] bool is_congested() const { return is_congested_; }
  [[nodiscard]] bool is_aborted() const { return is_aborted_; }
  void submit_sample(Sample sample);
  void finish_worker(const KernelCounters& counters);
  void finish_worker(std::exception_ptr error);

  /// Passes samples to `receiver` until every worker has finished. Throws the first error of a worker or of `receiver`.
  KernelCounters forward_samples(const Receiver& receiver);

 private:
  void record_error(std::exception_ptr error);

  std::mutex mutex_;
  std::condition_variable worker_finished_;
  Schedule schedule_;
  unsigned active_worker_count_;
  bool is_closed_ = false;
  std::vector<Sample> samples_;
  std::size_t pending_packet_count_ = 0;
  KernelCounters counters_;
  std::exception_ptr error_;
  std::atomic<bool> is_congested_ = false;
  std::atomic<bool> is_aborted_ = false;
};

}  // namespace pqshake::tcp
