#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/file_descriptor.h"

namespace pqshake::tcp {

/// Runs, in order and at a lower priority, the tasks that would delay a worker's packets.
class BackgroundThread {
 public:
  using Task = std::function<void()>;

  BackgroundThread();

  /// Called by the worker. `run_callbacks` rethrows the task's exception.
  void submit_task(Task task);
  /// Called by a task, to run `task` on the worker's thread.
  void post_callback(Task task);
  /// Called by the worker. Takes no lock if there are none.
  void run_callbacks();

  /// Whether a task is waiting behind the one that runs.
  [[nodiscard]] bool has_backlog() const { return unfinished_task_count_ > 1; }
  /// Readable from `post_callback` until `clear_event`.
  [[nodiscard]] int get_event_fd() const { return event_fd_.get_value(); }
  void clear_event();

 private:
  void run_tasks(const std::stop_token& stop);

  FileDescriptor event_fd_;
  std::mutex mutex_;
  std::condition_variable_any task_submitted_;
  std::deque<Task> tasks_;
  std::vector<Task> callbacks_;
  std::atomic<bool> has_callbacks_ = false;
  std::atomic<std::size_t> unfinished_task_count_ = 0;
  std::jthread thread_;  // Last, so that it is joined before the other members are destroyed.
};

}  // namespace pqshake::tcp
