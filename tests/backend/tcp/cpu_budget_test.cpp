#include "backend/tcp/cpu_budget.h"

#include <gtest/gtest.h>

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

TEST(CpuBudget, DoesNotLimitAWorkerThatHasAWholeCore) {
  EXPECT_EQ(CpuBudget(std::nullopt, 4).compute_start_interval(1ms), Duration{});
  EXPECT_EQ(CpuBudget(3, 2).compute_start_interval(1ms), Duration{});
}

TEST(CpuBudget, KeepsTheProcessBelowItsQuotaForAnyOverhead) {
  for (const unsigned worker_count : {1U, 3U}) {
    for (const double overhead : {1.0, 1.2, 2.0}) {
      CpuBudget budget{0.5, worker_count};
      Duration process_cpu_time{};
      for (int sample = 0; sample < 500; ++sample) {
        budget.add_work(1ms);
        process_cpu_time += scale_duration(1ms, overhead * worker_count);
        budget.update_overhead(process_cpu_time);
      }
      const double used_cores = overhead * worker_count / to_ms(budget.compute_start_interval(1ms));
      EXPECT_LT(used_cores, 0.5);
      EXPECT_GT(used_cores, 0.4);
    }
  }
}

}  // namespace
}  // namespace pqshake::tcp
