#include "model/values.h"

#include <gtest/gtest.h>

#include <random>

#include "store/temporary_directory.h"

namespace pqshake {
namespace {

using namespace std::chrono_literals;

TEST(Values, UnitsMayBeSpelledAsPeopleDo) {
  for (const char* text : {"600ms", "0.6s", " .6 S ", "600 msec", "6e5us", "600000µs", "600\u00a0ms"}) {
    EXPECT_EQ(parse_duration(text), 600ms) << text;
  }
  for (const char* text : {"1Mbit", "1 Mbps", "1000kbit/s", "1mbit", "0.001 Gb/s"}) {
    EXPECT_EQ(parse_rate(text), Rate{1'000'000}) << text;
  }
  EXPECT_EQ(parse_probability("7 %").value, 0.07);
  EXPECT_EQ(parse_size("50kb"), 50'000);
  EXPECT_EQ(parse_size("50KiB"), 51'200);
  EXPECT_EQ(parse_integer("10_000", 1, 10'000), 10'000);
  EXPECT_TRUE(parse_switch("Yes"));
}

TEST(Values, OnlyZeroNeedsNoUnit) {
  EXPECT_EQ(parse_duration("0"), 0s);
  EXPECT_EQ(parse_probability("0").value, 0);
  EXPECT_REFUSED(parse_duration("50"), "50ms or 50s");
  EXPECT_REFUSED(parse_probability("0.05"), "5% or 0.05%");
  EXPECT_REFUSED(parse_rate("10"), "10Mbit");
}

TEST(Values, DoubtfulOnesAreRefusedWithTheCause) {
  EXPECT_REFUSED(parse_rate("1MB/s"), "bytes or bits");
  EXPECT_REFUSED(parse_rate("1MBPS"), "bytes or bits");
  EXPECT_REFUSED(parse_rate("0"), "unlimited");
  EXPECT_REFUSED(parse_rate("1Mbiit"), "did you mean 'Mbit'");
  EXPECT_REFUSED(parse_probability("101%"), "over 100%");
  EXPECT_REFUSED(parse_duration("-5ms"), "negative");
  EXPECT_REFUSED(parse_duration("nan ms"), "not a value");
  EXPECT_REFUSED(parse_integer("000", 0, 9), "commas");
  EXPECT_REFUSED(parse_integer("99999999999999999999", 0, 9), "from 0 to 9");
}

TEST(Values, WhatIsPrintedReadsBackExactly) {
  std::mt19937_64 random{1};
  for (int i = 0; i < 5000; ++i) {
    const auto count = static_cast<std::int64_t>(random() >> (24 + random() % 40)) + 1;
    ASSERT_EQ(parse_duration(to_text(Duration{count})), Duration{count});
    ASSERT_EQ(parse_rate(to_text(Rate{count})), Rate{count});
    ASSERT_EQ(parse_size(format_size(count)), count);
    const Probability share{static_cast<double>(count % 1'000'000'000) / 1e9};
    ASSERT_EQ(parse_probability(to_text(share)), share);
  }
}

}  // namespace
}  // namespace pqshake
