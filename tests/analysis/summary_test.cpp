#include "analysis/summary.h"

#include <gtest/gtest.h>

#include "plan/plan.h"

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;

CellOutcomes make_constant_outcomes(Duration time) {
  return {.samples = std::vector<SampleOutcome>(100, {.total = time})};
}

TEST(Summary, ComparesWithTheFirstGroupAndWithTheFullHandshake) {
  const RunHeader header{
      plan::make_plan({.flags = {{"group", "x25519,hqc1"}, {"mode", "full,early-data"}, {"samples", "100"}}})};
  std::vector outcomes{make_constant_outcomes(100ms), make_constant_outcomes(120ms), make_constant_outcomes(50ms),
                       make_constant_outcomes(60ms)};
  outcomes[1].samples[0] = {.total = 1ms, .status = Status::failed};
  outcomes[1].samples[1] = {.total = 10s, .status = Status::timeout};
  outcomes[2].superseded = 4;

  const Summary summary = summarize_cells(header, {}, outcomes);
  EXPECT_FALSE(summary.is_partial());
  EXPECT_EQ(summary.rerun_share, 0.01);
  EXPECT_EQ(summary.cells[0].baseline, std::nullopt);
  EXPECT_EQ(summary.cells[1].ok, 98);
  EXPECT_EQ(summary.cells[1].mean_ms, 120);
  EXPECT_EQ(summary.cells[1].percentiles_ms[2].value, unbounded);  // A quick failure is no fast success.
  EXPECT_EQ(summary.cells[3].baseline, 2U);
  EXPECT_EQ(summary.cells[3].added_ms[0].value, 10);
  EXPECT_EQ(summary.cells[3].full_handshake, 1U);
  EXPECT_EQ(summary.cells[3].speed_up.value, 2);
}

}  // namespace
}  // namespace pqshake::analysis
