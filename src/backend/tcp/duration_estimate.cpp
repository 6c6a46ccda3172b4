// `estimate_duration`: a model of the engine, which a short pilot run corrects for the host's speed and load.

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "backend/tcp/cpu_budget.h"
#include "backend/tcp/engine.h"
#include "backend/tcp/pacer.h"
#include "backend/tcp/recording_pool.h"
#include "backend/tcp/sample_costs.h"
#include "backend/tcp/worker_limits.h"
#include "base/clock.h"
#include "base/error.h"
#include "link/queue_spec.h"
#include "os/priority.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

// A shorter run takes seconds even on a busy host, where it can be twenty times slower.
constexpr Duration min_work_time_for_pilot = 400ms;
// From the first finished sample on, the workers adapt their rate. The rate is measured after that.
constexpr Duration pilot_settling_time = 700ms;
constexpr Duration pilot_measuring_time = 1s;
constexpr Duration max_pilot_time = 4s;
constexpr int min_pilot_sample_count = 8;
// These shorten the pilot's samples, and hardly change their cost.
constexpr Duration max_pilot_rtt = 50ms;
constexpr Duration pilot_timeout = 400ms;

/// The mean wait behind cross traffic: that of an M/D/1 queue, or most of the queue that a bulk transfer fills.
Duration estimate_queueing_time(const PathSpec& path, Direction direction) {
  const auto [model, load] = path.cross_traffic[direction];
  if (!path.rate[direction] || model == CrossTraffic::Model::none) return {};
  const link::QueueSpec queue{*path.rate[direction], path.queue_bytes};
  return model == CrossTraffic::Model::bulk
             ? scale_duration(queue.compute_capacity_time(), 0.8)
             : scale_duration(queue.compute_packet_time(), load.value / (2 - 2 * load.value));
}

/// At the downlink's mean rate.
Duration estimate_transfer_time(const PathSpec& path, std::int64_t byte_count) {
  if (const auto& times = path.recorded_link[Direction::down].delivery_times) {
    constexpr double bytes_per_delivery = 1500;
    return scale_duration(times->back() / std::ssize(*times), static_cast<double>(byte_count) / bytes_per_delivery);
  }
  const auto rate = path.rate[Direction::down];
  return rate ? compute_serialization_time(byte_count, *rate) : Duration{};
}

/// Roughly how long a typical sample keeps its sockets open, and how long the slowest of the cell does.
std::pair<Duration, Duration> estimate_lifetime(const Workload& workload, const PathSpec& path) {
  const auto bytes = workload.handshake.byte_count;
  const double windows =
      std::log2(1 + static_cast<double>(bytes) / (workload.cell.tcp.mtu * workload.cell.tcp.initcwnd));
  const Duration rtt =
      path.rtt + estimate_queueing_time(path, Direction::up) + estimate_queueing_time(path, Direction::down);
  const Duration time =
      scale_duration(rtt, 2.5 + std::floor(windows)) + workload.handshake.cost + estimate_transfer_time(path, bytes);
  const double loss = path.loss[Direction::up].value + path.loss[Direction::down].value;
  // A lost SYN waits a second, and each further loss doubles that.
  const double doublings = loss > 0 ? std::log(workload.cell.samples) / -std::log(std::min(loss, 0.9)) : 0;
  const Duration timeout = workload.cell.timeout;
  return {std::min(timeout, time + scale_duration(2s, loss)),
          std::min(timeout, time + scale_duration(1s, std::exp2(std::min(doublings, 8.0)) - 1))};
}

std::pair<Duration, Duration> estimate_lifetime(const Workload& workload) {
  if (workload.cell.path_mix.empty()) return estimate_lifetime(workload, workload.cell.path);
  std::pair<Duration, Duration> lifetime{};
  for (const WeightedPath& member : workload.cell.path_mix) {
    const auto [typical, slowest] = estimate_lifetime(workload, member.path);
    lifetime = {lifetime.first + scale_duration(typical, member.weight.value), std::max(lifetime.second, slowest)};
  }
  return lifetime;
}

/// By how much the workers start samples more slowly than `start_intervals`, which has an entry for each cell, says.
/// Empty if too few samples finish, or if the host refuses namespaces.
std::optional<double> measure_slowdown(const Job& job, std::span<const Duration> start_intervals) {
  std::vector<Cell> cells{job.cells.begin(), job.cells.end()};
  for (Cell& cell : cells) {
    for_each_path(cell, [](PathSpec& path) { path.rtt = std::min(path.rtt, max_pilot_rtt); });
    cell.timeout = pilot_timeout;
    cell.timer_start = TimerStart::connect;
    cell.samples = 1;  // Limits the recordings for a replay. The blocks decide how many samples run.
  }
  const Instant deadline = get_monotonic_time() + max_pilot_time;
  std::optional<Instant> first_finish;
  std::optional<Instant> window_start;
  Duration window{};
  Duration modelled_time{};
  int sample_count = 0;
  const auto receive_samples = [&](const std::vector<Sample>& samples) {
    const Instant time = get_monotonic_time();
    if (window >= pilot_measuring_time || time > deadline) return RunControl::abort;
    if (!first_finish && !samples.empty()) first_finish = time;
    if (window_start) {
      window = time - *window_start;
      for (const Sample& sample : samples) {
        if (sample.superseded) continue;
        modelled_time += start_intervals[sample.cell];
        ++sample_count;
      }
    } else if (first_finish && time - *first_finish >= pilot_settling_time) {
      window_start = time;
    }
    return RunControl::proceed;
  };
  try {
    run_job({cells, job.blocks, job.options}, receive_samples);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (sample_count < min_pilot_sample_count) return std::nullopt;
  return to_seconds(window) / to_seconds(modelled_time);
}

}  // namespace

Duration estimate_duration(const Job& job) {
  const std::vector<Workload> workloads = prepare_workloads(job.cells, job.options.capture);
  const WorkerLimits limits = compute_worker_limits(job);
  const CpuBudget budget{os::get_binding_cpu_quota(), limits.worker_count};
  const SampleCosts costs{workloads};
  const unsigned core_count = std::min(limits.worker_count, os::count_usable_cores());
  std::vector<Duration> start_intervals(workloads.size());
  Duration work{};
  Duration occupancy{};
  Duration tail{};
  for (const Block& block : job.blocks) {
    const auto [typical, slowest] = estimate_lifetime(workloads[block.cell]);
    const Duration cost = costs.get_cost(block.cell);
    start_intervals[block.cell] =
        std::max(Pacer::compute_start_interval(cost), budget.compute_start_interval(cost)) / core_count;
    work += start_intervals[block.cell] * block.count;
    occupancy += typical / limits.max_connection_count * block.count;
    tail = std::max(tail, slowest);
  }
  if (!job.options.serial && work > min_work_time_for_pilot) {
    work = scale_duration(work, measure_slowdown(job, start_intervals).value_or(1));
  }
  return RecordingPool{workloads, limits.worker_count}.estimate_recording_time() +
         std::max(work, occupancy / limits.worker_count) + tail;
}

}  // namespace pqshake::tcp
