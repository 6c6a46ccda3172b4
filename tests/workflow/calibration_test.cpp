#include "workflow/calibration.h"

#include <gtest/gtest.h>

namespace pqshake::workflow {
namespace {

using namespace std::chrono_literals;

PerSide<TurnCosts> make_turns(Duration hello, Duration finish, Duration server) {
  return {{TurnCosts{{hello}, {finish}}, TurnCosts{{server, hello}}}};
}

TEST(Calibration, MedianOfEachTurnIgnoresAnOutlier) {
  const std::vector runs{make_turns(1ms, 30ms, 5ms), make_turns(900ms, 10ms, 4ms), make_turns(2ms, 20ms, 700ms)};
  EXPECT_EQ(compute_median_turns(runs), make_turns(2ms, 20ms, 5ms));
}

}  // namespace
}  // namespace pqshake::workflow
