#include "tls/processor_clock.h"

#include <gtest/gtest.h>

#include <random>

namespace pqshake::tls {
namespace {

using namespace std::chrono_literals;
using enum Progress;

/// Writes its certificate after 100 us, signs until 900 us, and later reads the client's Finished.
TimedTurns make_reference_turns() { return {{{100us, 900us}, 1100us}, {{40us}, 50us}}; }

TEST(ProcessorClock, FactorScalesMeasuredTime) {
  const CpuModel model{.factor = 8};
  const auto reference = make_reference_turns();
  ProcessorClock clock{model, reference};
  EXPECT_EQ(clock.record_output(125us), 1ms);
  EXPECT_EQ(clock.end_step(250us, needs_input), 2ms);
}

TEST(ProcessorClock, ProfileFixesWriteTimesRegardlessOfMeasuredTime) {
  const CpuModel model{.turns = {{5ms, 10ms}, {1ms}}};
  const auto reference = make_reference_turns();
  ProcessorClock clock{model, reference};
  EXPECT_EQ(clock.record_output(700us), 5ms);
  EXPECT_EQ(clock.record_output(3ms), 13ms);  // Four fifths of the rest, as in the reference.
  EXPECT_EQ(clock.end_step(3ms, needs_input), 15ms);
  EXPECT_EQ(clock.record_output(1us), 1ms);
  EXPECT_EQ(clock.end_step(2us, done), 1ms);
}

TEST(ProcessorClock, WorkOnPartOfAFlightCountsTowardsTheTurnAndStoringItDoesNot) {
  const CpuModel model{.turns = {{10ms}}};
  const TimedTurns reference{{{1ms}, 1ms}};
  ProcessorClock clock{model, reference};
  EXPECT_EQ(clock.end_step(5us, needs_input), 0ms);
  EXPECT_EQ(clock.end_step(400us, needs_input), 4ms);
  EXPECT_EQ(clock.record_output(2ms), 6ms);
}

TEST(ProcessorClock, OmittedTurnHasTheSlowdownOfTheProfilesLast) {
  const CpuModel model{.turns = {{11ms}}};
  const auto reference = make_reference_turns();
  ProcessorClock clock{model, reference};
  EXPECT_EQ(clock.end_step(1ms, done), 11ms + 500us);
}

TEST(ProcessorClock, StepsAddUpToTheProfileForAnySplit) {
  const CpuModel model{.turns = {{5ms, 10ms}, {1ms}}};
  const auto reference = make_reference_turns();
  std::mt19937 random{1};
  for (int trial = 0; trial < 1000; ++trial) {
    ProcessorClock clock{model, reference};
    Duration total{};
    for (auto steps = 1 + random() % 6; steps-- > 0;) {
      Duration measured{};
      Duration modelled{};
      for (auto outputs = random() % 3; outputs-- > 0;) {
        const Duration next = clock.record_output(measured += random() % 2000 * 1us);
        ASSERT_GE(next, std::exchange(modelled, next));
      }
      const Duration step = clock.end_step(measured + random() % 2000 * 1us, steps == 0 ? done : needs_input);
      ASSERT_GE(step, modelled);
      total += step;
    }
    ASSERT_EQ(total, 16ms);
  }
}

}  // namespace
}  // namespace pqshake::tls
