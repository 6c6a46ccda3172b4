#include "model/settings.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/text.h"
#include "model/named_paths.h"
#include "store/temporary_directory.h"

namespace pqshake {
namespace {

TEST(Settings, AnyMixOfTheExamplesComesBackFromItsText) {
  std::mt19937 random{1};
  for (int i = 0; i < 500; ++i) {
    Cell cell;
    for (const Setting& setting : get_all_settings()) {
      const auto examples = split_text(setting.examples, ',');
      const std::string_view example = examples[random() % examples.size()];
      if (random() % 2 == 0 && !example.contains("..")) setting.parse(cell, example);
    }
    ASSERT_EQ(parse_cell(format_canonical_text(cell)), cell) << format_canonical_text(cell);
  }
}

TEST(Settings, MangledValuesAreRefusedOrComeBackFromTheirText) {
  constexpr std::string_view letters = "0123456789.+-:/ %eExB";
  std::mt19937 random{2};
  for (const Setting& setting : get_all_settings()) {
    for (int i = 0; i < 200; ++i) {
      std::string text{split_text(setting.examples, ',').back()};
      text.replace(random() % text.size(), random() % 4, random() % 3, letters[random() % letters.size()]);
      Cell cell;
      const bool accepted = refusal([&] { setting.parse(cell, trim_whitespace(text)); }) == "(accepted)";
      ASSERT_TRUE(!accepted || parse_cell(format_canonical_text(cell)) == cell) << setting.key << " = " << text;
    }
  }
}

TEST(Settings, GroupsGoByAnyOfTheirNames) {
  EXPECT_EQ(parse_cell("group=x25519-ml-kem-768+P_256+0x1d").handshake.shares,
            (std::vector<std::string>{"X25519MLKEM768", "secp256r1", "x25519"}));
  EXPECT_REFUSED(parse_cell("group=mlkem786"), "did you mean 'MLKEM768'");
  EXPECT_REFUSED(parse_cell("group=HQC-192"), "older, different scheme");
  EXPECT_REFUSED(parse_cell("group=x25519+X25519"), "twice");
  EXPECT_EQ(parse_cell("provider=oqsprovider\ngroup=frodo640aes").handshake.shares[0], "frodo640aes");
}

TEST(Settings, AHelloIsAnOfferAndPerhapsASize) {
  EXPECT_EQ(parse_cell("hello=1800B+openssl").handshake.hello, (HelloStyle{HelloStyle::Offer::openssl, 1800}));
  EXPECT_EQ(parse_cell("hello=1800B+openssl"), parse_cell("hello=browser+1800B"));
  EXPECT_EQ(parse_cell("hello=openssl"), Cell{});
  EXPECT_EQ(parse_cell("hello=1800B").handshake.hello, (HelloStyle{HelloStyle::Offer::tls13, 1800}));
}

TEST(Settings, ANamedPathIsKnownByItsSettings) {
  for (const NamedPath& named : get_all_named_paths()) {
    EXPECT_EQ(get_path_name(parse_cell(format_canonical_text({.path = named.path})).path), named.name);
  }
  EXPECT_EQ(get_path_name(parse_cell("path=lte\nloss=9%").path), "");
}

TEST(Settings, NamedPathKeepsItsNameUnderAnOverride) {
  const Cell cell = parse_cell(format_canonical_text(parse_cell("path=LTE\nloss_up=9%")));
  EXPECT_EQ(format_path_name(cell), "lte");
  EXPECT_EQ(list_path_overrides(cell), (std::vector<SettingText>{{find_setting("loss_up"), "9%"}}));
}

TEST(Settings, PathSettingOverridesEveryMemberOfAMix) {
  const Cell cell = parse_cell(format_canonical_text(parse_cell("path=LTE:40% + wifi:55%+3g:5%\nloss=0%")));
  EXPECT_EQ(format_path_name(cell), "lte:40%+wifi:55%+3g:5%");
  EXPECT_EQ(cell.path, cell.path_mix.at(1).path);
  EXPECT_FALSE(is_lossy(cell));
  EXPECT_EQ(find_setting("rtt")->print(cell), "as path");
  EXPECT_EQ(list_path_overrides(cell).size(), 2U);
  EXPECT_TRUE(is_lossy(parse_cell("path=fiber:99%+3g:1%")));
  EXPECT_EQ(parse_cell("path=lte:100%+3g:0%"), parse_cell("path=lte"));
}

TEST(Settings, InvalidMixesAreRefused) {
  EXPECT_REFUSED(parse_cell("path=lte:40%+wifi:55%"), "add up to 95%, not 100%");
  EXPECT_REFUSED(parse_cell("path=lte:60%+wifi:55%"), "add up to 115%");
  EXPECT_REFUSED(parse_cell("path=lte+wifi"), "with a weight");
  EXPECT_REFUSED(parse_cell("path=lte:50%+lte:50%"), "twice");
  EXPECT_REFUSED(parse_cell("path=lte:50+wifi:50"), "needs a unit");
}

}  // namespace
}  // namespace pqshake
