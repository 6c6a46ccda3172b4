#include "backend/tcp/work_queue.h"

#include <utility>

namespace pqshake::tcp {
namespace {

constexpr std::chrono::milliseconds forwarding_interval{100};
constexpr std::size_t max_pending_packet_count = 300'000;  // Some 30 MB of traces.

}  // namespace

std::optional<Assignment> WorkQueue::take_assignment() {
  const std::scoped_lock lock{mutex_};
  return is_closed_ ? std::nullopt : schedule_.take_assignment();
}

void WorkQueue::submit_sample(Sample sample) {
  const std::scoped_lock lock{mutex_};
  pending_packet_count_ += sample.trace.packets.size();
  is_congested_ = pending_packet_count_ > max_pending_packet_count;
  samples_.push_back(std::move(sample));
}

void WorkQueue::finish_worker(const KernelCounters& counters) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, count] : counters) counters_[name] += count;
  --active_worker_count_;
  worker_finished_.notify_one();
}

void WorkQueue::finish_worker(std::exception_ptr error) {
  record_error(std::move(error));
  finish_worker(KernelCounters{});
}

void WorkQueue::record_error(std::exception_ptr error) {
  const std::scoped_lock lock{mutex_};
  if (!error_) error_ = std::move(error);
  is_aborted_ = true;
}

KernelCounters WorkQueue::forward_samples(const Receiver& receiver) {
  std::unique_lock lock{mutex_};
  for (bool is_last = false; !is_last;) {
    is_last = worker_finished_.wait_for(lock, forwarding_interval, [&] { return active_worker_count_ == 0; });
    std::vector<Sample> samples = std::exchange(samples_, {});
    pending_packet_count_ = 0;
    is_congested_ = false;
    lock.unlock();
    RunControl control = RunControl::abort;
    try {
      control = receiver(std::move(samples));
    } catch (...) {
      record_error(std::current_exception());
      is_last = true;
    }
    lock.lock();
    is_closed_ |= control != RunControl::proceed;
    if (control == RunControl::abort) is_aborted_ = true;
  }
  if (error_) std::rethrow_exception(error_);
  return counters_;
}

}  // namespace pqshake::tcp
