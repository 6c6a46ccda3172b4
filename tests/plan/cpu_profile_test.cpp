#include "plan/cpu_profile.h"

#include <gtest/gtest.h>

#include "plan/plan.h"
#include "store/temporary_directory.h"

namespace pqshake::plan {
namespace {

using namespace std::chrono_literals;

class CpuProfileTest : public testing::Test {
 protected:
  CpuProfile profile{{{"cpu", "Cortex \"A72\"\n"}},
                     {{{.shares = {"x25519"}}, {{TurnCosts{{310us}, {1250us}}, TurnCosts{{900us, 7ms}, {41001ns}}}}},
                      {{.shares = {"x25519"}, .mode = Mode::resume}, {{TurnCosts{{1ms}}, TurnCosts{{2ms}}}}}}};
  TemporaryDirectory directory;
  std::string path = directory.write("pi.toml", to_toml(profile));
};

TEST_F(CpuProfileTest, RoundTripsThroughToml) {
  EXPECT_EQ(read_cpu_profile(path).entries, profile.entries);
  EXPECT_EQ(read_cpu_profile(path).device, profile.device);
}

TEST_F(CpuProfileTest, GivesEachCellTheTurnsOfItsSide) {
  const auto cells =
      make_plan({.flags = {{"group", "x25519"}, {"mode", "full,resume"}, {"sni", "none"}, {"server_cpu", path}}}).cells;
  EXPECT_EQ(cells[0].cpu[Side::server].turns, (TurnCosts{{900us, 7ms}, {41001ns}}));
  EXPECT_EQ(cells[1].cpu[Side::server].turns, TurnCosts{{2ms}});
  EXPECT_FALSE(cells[0].cpu[Side::client].is_modelled());
}

TEST_F(CpuProfileTest, MissingEntryErrorNamesTheCalibrateCommand) {
  EXPECT_REFUSED(make_plan({.flags = {{"group", "hqc1"}, {"client_cpu", path}}}),
                 "pqshake calibrate --group hqc1 --cert ecdsa-p256 --mode full");
}

TEST_F(CpuProfileTest, AnUpdateChangesOnlyTheTimesOfItsEntries) {
  const std::string before =
      "# Größe\r\n[device]\r\nowner = 'lab' # kept\r\n[[entry]]\r\ngroup = 'x25519'\r\nCLIENT = ";
  const auto file = directory.write("own.toml", before + "['5µs',\r\n '6µs'] # µ\r\nserver = ['7µs']");
  const std::string text = update_profile_text(file, profile.entries);
  EXPECT_TRUE(text.starts_with(before + "[\"310us\", \"1.25ms\"] # µ\r\n")) << text;
  EXPECT_EQ(read_cpu_profile(directory.write("new.toml", text)).entries, profile.entries);
}

TEST_F(CpuProfileTest, ErrorsNameTheLine) {
  const auto read_text = [&](std::string_view text) { return read_cpu_profile(directory.write("bad.toml", text)); };
  EXPECT_REFUSED(read_text("[[entry]]\ngroup = 'x25519'\nclient = [5]\nserver = ['1ms']"),
                 "bad.toml:3: 5 needs a unit");
  EXPECT_REFUSED(read_text("[[entry]]\ngroup = 'x25519'\nclient = ['1ms']"), "needs group, client and server");
  EXPECT_REFUSED(read_text("[[entry]]\nclient = ['1ms+1ms+1ms']"), "bad.toml:2: '1ms+1ms+1ms' has more than two times");
  EXPECT_REFUSED(read_text("[[entry]]\nclient = ['100s + 21s']"), "a turn takes at most");
  EXPECT_REFUSED(read_text("format = 2"), "format 1");
  EXPECT_REFUSED(read_text("rtt = '5ms'"), "unexpected 'rtt'");
}

}  // namespace
}  // namespace pqshake::plan
