#include "report/numbers.h"

#include <gtest/gtest.h>

#include "report/table_cell.h"

namespace pqshake::report {
namespace {

TEST(Numbers, OnlyZeroIsZeroPercentAndOnlyOneIsHundredPercent) {
  EXPECT_EQ(format_share(0), "0%");
  EXPECT_EQ(format_share(0.00003), "0.003%");
  EXPECT_EQ(format_share(0.012), "1.2%");
  EXPECT_EQ(format_share(0.9997), "99.97%");
  EXPECT_EQ(format_count(1'002'003, "sample"), "1,002,003 samples");
}

TEST(TableCell, FormatsEachQuantity) {
  using analysis::unbounded;
  EXPECT_EQ(format_cell(quantity::Count{12'345}), "12,345");
  EXPECT_EQ(format_cell(quantity::Milliseconds{0.4123}), "0.412");
  EXPECT_EQ(format_cell(quantity::Milliseconds{unbounded}), "timed out");
  EXPECT_EQ(format_cell(quantity::MillisecondsDelta{-12.34}), "-12.3");
  EXPECT_EQ(format_cell(quantity::Decimal{1.5, 2, true}), "+1.50");
  EXPECT_EQ(format_cell(quantity::Ratio{12.54}), "12.5×");
  EXPECT_EQ(format_cell(quantity::RatioInterval{{3, 2, unbounded}}), "(≥ 2.00)");
  EXPECT_EQ(format_cell(quantity::MillisecondsInterval{{101, 100, unbounded}}), "(100.0 or more)");
  EXPECT_EQ(format_cell(quantity::MillisecondsDeltaInterval{{0, -0.1, 0.42}}), "(-0.10 to +0.42)");
  EXPECT_EQ(format_cell(quantity::ShareInterval{{0.02, 0.012, 0.034}}), "(1.2–3.4%)");
  EXPECT_EQ(format_cell(TableCell{quantity::Share{0.5}}.with_prefix("≈ ").with_suffix(" lost")), "≈ 50% lost");
}

}  // namespace
}  // namespace pqshake::report
