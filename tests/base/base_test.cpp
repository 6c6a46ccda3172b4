#include <gtest/gtest.h>

#include <array>
#include <set>

#include "base/bytes.h"
#include "base/groups.h"
#include "base/random.h"
#include "base/text.h"

namespace pqshake {
namespace {

TEST(Reader, NamesTheFieldThatIsCutOff) {
  const std::array<std::uint8_t, 5> input{0x01, 0x02, 0x00, 0x04, 0xff};
  ByteReader in{input};
  EXPECT_EQ(in.read_u16("type").value(), 0x0102);
  const auto body = in.read_u16_prefixed("body");
  ASSERT_FALSE(body);
  EXPECT_EQ(body.error().field, "body");
  EXPECT_EQ(body.error().missing, 3U);
}

TEST(Groups, AreFoundHoweverTheyAreSpelled) {
  for (const auto* name : {"X25519MLKEM768", "x25519-ml-kem-768", "4588", "0x11EC"}) {
    ASSERT_NE(find_group(name), nullptr) << name;
    EXPECT_EQ(find_group(name)->get_client_share_bytes(), 1216U);
  }
  EXPECT_EQ(find_group("p256")->name, "secp256r1");
  EXPECT_EQ(find_group("-"), nullptr);
  EXPECT_EQ(get_group_name(GroupId{0x3a3a}), "GREASE");
  EXPECT_EQ(get_group_name(GroupId{0x1234}), "0x1234");
}

TEST(Groups, ShareNoNameOrCodePoint) {
  for (const Group& group : get_all_groups()) {
    EXPECT_EQ(find_group(group.name), &group);
    EXPECT_EQ(find_group(group.id), &group);
  }
}

TEST(Text, SuggestsTheNearestSpelling) {
  const std::array<std::string_view, 3> keys{"loss_up", "rtt", "rate_up"};
  EXPECT_EQ(find_nearest_spelling("Los-Up", keys), "loss_up");
}

TEST(Text, KeepsLettersAndDefusesControls) {
  EXPECT_EQ(escape_control_characters("Zürich µs"), "Zürich µs");
  EXPECT_EQ(escape_control_characters("a\x1b[2J\xc2\x9b\xff"), "a\\x1b[2J\\xc2\\x9b\\xff");
}

TEST(RandomKey, BranchesNeverCoincide) {
  std::set<std::uint64_t> seen;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    for (std::uint64_t a = 0; a < 30; ++a) {
      for (std::uint64_t b = 0; b < 30; ++b) seen.insert(RandomKey{seed}.derive_key(a).derive_key(b).get_bits());
    }
  }
  EXPECT_EQ(seen.size(), 27'000U);
}

TEST(Text, DecimalsHaveAnExponentOnlyAtTheExtremes) {
  EXPECT_EQ(format_decimal(0), "0");
  EXPECT_EQ(format_decimal(100'000), "100000");
  EXPECT_EQ(format_decimal(0.0001), "0.0001");
  EXPECT_EQ(format_decimal(-12.125), "-12.125");
  EXPECT_EQ(format_decimal(0.00001), "1e-05");
  EXPECT_EQ(format_decimal(1e16), "1e+16");
}

}  // namespace
}  // namespace pqshake
