#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/tcp/workload.h"

namespace pqshake::tcp {

/// For each cell, a moving average of the worker time that one sample takes. Each measurement also moves a factor that
/// all cells share, so a plan of many cells follows the host's speed as quickly as one cell does.
class SampleCosts {
 public:
  explicit SampleCosts(std::span<const Workload> workloads) {
    cell_costs_.reserve(workloads.size());
    for (const Workload& workload : workloads) {
      cell_costs_.push_back(scale_duration(workload.get_tls_cost(), initial_tls_factor) + 2 * workload.kernel_cost);
    }
  }

  [[nodiscard]] Duration get_cost(std::uint32_t cell) const { return scale_duration(cell_costs_[cell], host_factor_); }

  void add_measurement(std::uint32_t cell, Duration work_time) {
    const double error = std::min(to_seconds(work_time) / to_seconds(get_cost(cell)), max_measurement_factor) - 1;
    cell_costs_[cell] = scale_duration(cell_costs_[cell], 1 + error / cell_averaging_count);
    // Moving both factors of the product would let them drift apart without this bound.
    host_factor_ = std::clamp(host_factor_ * (1 + error / host_averaging_count), 1 / max_host_factor, max_host_factor);
  }

 private:
  // The first estimate errs high: the handshake's cost is the best of warm runs, and a low one overloads the worker.
  static constexpr double initial_tls_factor = 1.5;
  // Limits the effect of a sample during which the thread was preempted.
  static constexpr double max_measurement_factor = 3;
  static constexpr double cell_averaging_count = 24;
  static constexpr double host_averaging_count = 48;
  static constexpr double max_host_factor = 8;

  std::vector<Duration> cell_costs_;
  double host_factor_ = 1;
};

}  // namespace pqshake::tcp
