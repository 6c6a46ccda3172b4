#include "backend/quic/quic_source.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <tuple>
#include <utility>

#include "backend/quic/library_version.h"
#include "backend/quic/simulation.h"
#include "base/clock.h"
#include "model/schedule.h"
#include "tls/environment.h"

namespace pqshake::quic {
namespace {

constexpr std::chrono::milliseconds forwarding_interval{100};
constexpr std::size_t max_pending_packet_count = 200'000;  // Some 40 MB of traces.

/// What the workers share with the thread that calls the receiver.
class SampleQueue {
 public:
  SampleQueue(Schedule schedule, unsigned worker_count)
      : schedule_{std::move(schedule)}, active_worker_count_{worker_count} {}

  /// Waits while the receiver is behind. Empty when no more samples are to start.
  std::optional<Assignment> take_assignment(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    records_taken_.wait(lock, stop, [&] { return pending_packet_count_ <= max_pending_packet_count; });
    return is_closed_ || stop.stop_requested() ? std::nullopt : schedule_.take_assignment();
  }

  void submit_sample(Sample sample) {
    const SampleFacts facts = get_sample_facts(sample);
    const std::scoped_lock lock{mutex_};
    pending_packet_count_ += sample.trace.packets.size();
    records_.push_back({std::move(sample), facts});
  }

  void finish_worker(std::exception_ptr error) {
    const std::scoped_lock lock{mutex_};
    if (error) error_ = std::move(error);
    --active_worker_count_;
    worker_finished_.notify_one();
  }

  /// Returns when all workers have finished or `receiver` aborts. Rethrows a worker's exception.
  void forward_records(const SampleReceiver& receiver) {
    for (RunControl control = RunControl::proceed; control != RunControl::abort;) {
      std::unique_lock lock{mutex_};
      is_closed_ |= control == RunControl::drain;
      const bool is_last =
          worker_finished_.wait_for(lock, forwarding_interval, [&] { return active_worker_count_ == 0; });
      if (error_) std::rethrow_exception(error_);
      std::vector<SampleRecord> records = std::exchange(records_, {});
      pending_packet_count_ = 0;
      lock.unlock();
      records_taken_.notify_all();
      control = receiver(std::move(records));
      if (is_last) return;
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable worker_finished_;
  std::condition_variable_any records_taken_;
  Schedule schedule_;
  std::vector<SampleRecord> records_;
  std::size_t pending_packet_count_ = 0;
  unsigned active_worker_count_;
  bool is_closed_ = false;
  std::exception_ptr error_;
};

/// Samples per second of wall time on this thread, so that a busy host shows.
double measure_sample_rate(const Workload& workload, Duration min_time) {
  std::ignore = workload.simulate_sample({});  // The first sample is cold.
  const Instant start = get_monotonic_time();
  std::uint32_t count = 0;
  while (count == 0 || get_monotonic_time() - start < min_time)
    std::ignore = workload.simulate_sample({.index = count++});
  return count / to_seconds(get_monotonic_time() - start);
}

}  // namespace

QuicSource::QuicSource(std::span<const Cell> cells, QuicOptions options)
    : cells_{cells}, options_{options}, workloads_(cells.begin(), cells.end()) {}

QuicSource::~QuicSource() = default;

Environment QuicSource::describe_environment() const {
  Environment environment = tls::describe_environment(cells_);
  environment.emplace_back("ngtcp2", get_library_version());
  return environment;
}

void QuicSource::measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) {
  SampleQueue queue{Schedule{cells_, {blocks.begin(), blocks.end()}}, options_.worker_count};
  const auto run_worker = [&](const std::stop_token& stop) {
    try {
      for (bool is_warm = false; const auto assignment = queue.take_assignment(stop);) {
        const Workload& workload = workloads_[assignment->cell];
        // A thread's first handshake also sets up OpenSSL's state for that thread.
        if (!std::exchange(is_warm, true)) std::ignore = workload.simulate_sample(*assignment);
        queue.submit_sample(workload.simulate_sample(*assignment, options_.capture));
      }
      queue.finish_worker(nullptr);
    } catch (...) {
      queue.finish_worker(std::current_exception());
    }
  };
  std::vector<std::jthread> workers;
  workers.reserve(options_.worker_count);
  for (unsigned i = 0; i < options_.worker_count; ++i) workers.emplace_back(run_worker);
  queue.forward_records(receiver);
}

Duration QuicSource::estimate_duration(std::span<const Block> blocks) const {
  constexpr Duration total_pilot_time = std::chrono::milliseconds{500};
  std::map<HandshakeSpec, Block> totals;
  for (const Block& block : blocks) {
    totals.try_emplace(cells_[block.cell].handshake, Block{.cell = block.cell}).first->second.count += block.count;
  }
  double seconds = 0;
  for (const auto& [spec, total] : totals) {
    std::vector<std::future<double>> rates(options_.worker_count);
    for (auto& rate : rates) {
      rate = std::async(std::launch::async, measure_sample_rate, std::cref(workloads_[total.cell]),
                        total_pilot_time / std::ssize(totals));
    }
    double total_rate = 0;
    for (auto& rate : rates) total_rate += rate.get();
    seconds += total.count / total_rate;
  }
  return from_ms(1000 * seconds);
}

}  // namespace pqshake::quic
