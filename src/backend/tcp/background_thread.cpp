#include "backend/tcp/background_thread.h"

#include <sys/eventfd.h>

#include <utility>

#include "base/error.h"
#include "os/priority.h"

namespace pqshake::tcp {

BackgroundThread::BackgroundThread()
    : event_fd_{check_syscall(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event descriptor")},
      thread_{[this](const std::stop_token& stop) { run_tasks(stop); }} {}

void BackgroundThread::submit_task(Task task) {
  ++unfinished_task_count_;
  {
    const std::scoped_lock lock{mutex_};
    tasks_.push_back(std::move(task));
  }
  task_submitted_.notify_one();
}

void BackgroundThread::post_callback(Task task) {
  {
    const std::scoped_lock lock{mutex_};
    callbacks_.push_back(std::move(task));
    has_callbacks_ = true;
  }
  ::eventfd_write(get_event_fd(), 1);
}

void BackgroundThread::clear_event() {
  eventfd_t event_count = 0;
  ::eventfd_read(get_event_fd(), &event_count);
}

void BackgroundThread::run_callbacks() {
  if (!has_callbacks_) return;
  std::vector<Task> callbacks;
  {
    const std::scoped_lock lock{mutex_};
    callbacks.swap(callbacks_);
    has_callbacks_ = false;
  }
  for (const Task& task : callbacks) task();
}

void BackgroundThread::run_tasks(const std::stop_token& stop) {
  os::lower_thread_priority();
  std::unique_lock lock{mutex_};
  while (task_submitted_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    try {
      task();
    } catch (...) {
      post_callback([error = std::current_exception()] { std::rethrow_exception(error); });
    }
    --unfinished_task_count_;
    lock.lock();
  }
}

}  // namespace pqshake::tcp
