#include "model/recorded_link.h"

#include <gtest/gtest.h>

#include "store/temporary_directory.h"

namespace pqshake {
namespace {

TEST(RecordedLink, ReadsTheSameWithCrlfBlankLinesAndByteOrderMark) {
  EXPECT_EQ(format_delivery_times(*parse_delivery_times("\xef\xbb\xbf"
                                                        "0\r\n\r\n 5 \r\n5\r\n\n12")),
            "0\n5\n5\n12\n");
}

TEST(RecordedLink, ErrorsNameTheLine) {
  EXPECT_REFUSED(parse_delivery_times("\n\r\n"), "empty");
  EXPECT_REFUSED(parse_delivery_times("1\n\nfast\n"), "line 3: 'fast' is not");
  EXPECT_REFUSED(parse_delivery_times("1.5\n"), "line 1");
  EXPECT_REFUSED(parse_delivery_times("1\n-2\n"), "line 2");
  EXPECT_REFUSED(parse_delivery_times("1\n99999999999\n"), "line 2");
  EXPECT_REFUSED(parse_delivery_times("1\n7\n6\n"), "line 3: the time goes back from 7 to 6 ms");
  EXPECT_REFUSED(parse_delivery_times("0\n0\n"), "line 2: the last time");
}

TEST(RecordedLink, DescriptionHasTheMeanRateAndTellsTracesApart) {
  const std::string description = describe_delivery_times(*parse_delivery_times("1\n4"));
  EXPECT_TRUE(description.starts_with("4ms at a mean of 6.000 Mbit/s")) << description;
  EXPECT_NE(description, describe_delivery_times(*parse_delivery_times("2\n4")));
}

}  // namespace
}  // namespace pqshake
