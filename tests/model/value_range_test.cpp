#include "model/value_range.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "model/values.h"
#include "store/temporary_directory.h"

namespace pqshake {
namespace {

std::string expand_to_text(std::string_view range) { return join_items(expand_range(range, 1000), " "); }

TEST(ValueRange, StepsExactlyInEachQuantity) {
  EXPECT_EQ(expand_to_text("3..9:3"), "3 6 9");
  EXPECT_EQ(expand_to_text("0%..0.3%:0.1%"), "0% 0.1% 0.2% 0.3%");
  EXPECT_EQ(expand_to_text("0 .. 2 %"), "0% 1% 2%");
  EXPECT_EQ(expand_to_text("0.5s..1.2s:250ms"), "500ms 750ms 1s");
  EXPECT_EQ(expand_to_text("998ms..1s"), "998ms 999ms 1s");
  EXPECT_EQ(expand_to_text("500kbit..1.5Mbit:500kbit"), "500kbit 1Mbit 1.5Mbit");
  EXPECT_EQ(expand_to_text("1KB..2KB:500B"), "1KB 1.5KB 2KB");
}

TEST(ValueRange, InvalidRangesAreRefused) {
  EXPECT_REFUSED(expand_to_text("5%..1%"), "write 1%..5%");
  EXPECT_REFUSED(expand_to_text("1ms..5ms:0ms"), "step of 0");
  EXPECT_REFUSED(expand_to_text("0.1%..0.5%"), "needs a step");
  EXPECT_REFUSED(expand_to_text("1..5ms"), "needs a unit");
  EXPECT_REFUSED(expand_to_text("1ms..5ms:2"), "needs a unit");
  EXPECT_REFUSED(expand_to_text("0..4:2%"), "write 0%..4%:2%");
  EXPECT_REFUSED(parse_probability("0%-4%"), "as in '0%..4%'");
  EXPECT_REFUSED(parse_integer("576-1500", 0, 9000), "as in '576..1500'");
  EXPECT_REFUSED(expand_to_text("1ms..5%"), "unknown unit");
  EXPECT_REFUSED(expand_to_text("1m..5m"), "unknown unit");
  EXPECT_REFUSED(expand_to_text("0s..60s:1ns"), "limit");
}

}  // namespace
}  // namespace pqshake
