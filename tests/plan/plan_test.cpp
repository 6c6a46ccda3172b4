#include "plan/plan.h"

#include <gtest/gtest.h>

#include "model/applicability.h"
#include "store/temporary_directory.h"

namespace pqshake::plan {
namespace {

using namespace std::chrono_literals;

std::vector<Cell> make_cells(SettingTexts flags) {
  return make_plan({.flags = std::move(flags), .defaults = {{"group", "x25519"}}}).cells;
}

TEST(Plan, IsTheProductOfItsAxesWithTheGroupFastest) {
  const auto cells = make_cells({{"group", "x25519, hqc1"}, {"mtu", "1280..1500:110"}});
  ASSERT_EQ(cells.size(), 6U);
  EXPECT_EQ(cells[1].handshake.shares[0], "hqc1");
  EXPECT_EQ(cells[1].tcp.mtu, 1280);
  EXPECT_EQ(cells[5].tcp.mtu, 1500);
  EXPECT_EQ(cells[5].seed, cells[0].seed);
  EXPECT_EQ(make_plan({}).cells.size(), 3U);
}

TEST(Plan, NamedPathOverridesDefaultsButNotExplicitSettings) {
  const Cell cell =
      make_plan({.flags = {{"path", "GEO_satellite"}, {"loss_up", "9%"}}, .defaults = {{"rtt", "50ms"}}}).cells[0];
  EXPECT_EQ(cell.path.rtt, 600ms);
  EXPECT_EQ(cell.path.loss[Direction::up].value, 0.09);
  EXPECT_EQ(cell.path.loss[Direction::down].value, 0.005);
}

TEST(Plan, DeduplicatesEquivalentCells) {
  EXPECT_EQ(make_cells({{"group", "P-256,secp256r1,23"}, {"rtt", "600ms,0.6s"}}).size(), 1U);
  EXPECT_EQ(make_cells({{"loss", "0%,1%"}, {"burst", "2,3"}}).size(), 3U);
  EXPECT_EQ(make_cells({{"path_mtu", "none,1400"}, {"icmp", "on,off"}, {"mtu", "1280,1500"}}).size(), 4U);
}

TEST(Plan, EarlyDataAndFirstByteImplyAResponse) {
  EXPECT_EQ(make_cells({{"mode", "early-data"}})[0].handshake.response_bytes, 1000);
  EXPECT_EQ(make_cells({{"until", "last-byte"}, {"response", "50KB"}})[0].handshake.response_bytes, 50'000);
}

TEST(Plan, LeavesOutTheSettingsOfTheOtherTransport) {
  const auto cells = make_cells({{"transport", "tcp,quic"}, {"initcwnd", "4,20"}, {"initial_rtt", "100ms"}});
  ASSERT_EQ(cells.size(), 3U);
  for (const Cell& cell : cells) {
    const bool is_quic = cell.transport == Transport::quic;
    EXPECT_EQ(cell.tcp.initcwnd == 10, is_quic);
    EXPECT_EQ(cell.quic.initial_rtt == 100ms, is_quic);
    EXPECT_NE(is_applicable(*find_setting("initcwnd"), cell), is_quic);
  }
}

TEST(Plan, CrossTrafficAppliesWhereThereIsARate) {
  const PathSpec path = make_cells({{"cross_traffic", "bulk"}, {"rate_down", "8Mbit"}})[0].path;
  EXPECT_EQ(path.cross_traffic[Direction::up], CrossTraffic{});
  EXPECT_EQ(path.cross_traffic[Direction::down].model, CrossTraffic::Model::bulk);
}

TEST(Plan, LabelsNameValuesAndAreStored) {
  const auto cells = make_cells({{"group", "old=x25519, new = X25519MLKEM768"}, {"path", "users=lte:50%+3g:50%"}});
  ASSERT_EQ(cells.size(), 2U);
  EXPECT_EQ(cells[1].handshake.shares[0], "X25519MLKEM768");
  const auto stored_labels = parse_cell(format_canonical_text(cells[1])).labels;
  EXPECT_EQ(stored_labels, (decltype(stored_labels){{"group", "new"}, {"path", "users"}}));
}

TEST(Plan, RejectsInvalidCombinations) {
  const std::vector<std::pair<SettingTexts, std::string>> cases{
      {{{"ip", "6"}, {"mtu", "1279"}}, "--mtu: IPv6 needs"},
      {{{"path_mtu", "1500"}}, "an mtu above it"},
      {{{"icmp", "on"}}, "--icmp: icmp has no effect"},
      {{{"queue", "16KB"}}, "a rate"},
      {{{"queue", "100"}, {"rate", "1Mbit"}}, "needs a unit"},
      {{{"burst", "3"}}, "some loss"},
      {{{"burst", "1"}, {"loss", "60%"}}, "raise burst"},
      {{{"jitter", "30ms"}, {"rtt", "50ms"}}, "at least 60ms"},
      {{{"path", "lte:50%+fiber:50%"}, {"jitter", "8ms"}}, "in fiber, a jitter"},
      {{{"burst", "30ms"}}, "some loss"},
      {{{"cross_traffic", "60%"}}, "--cross-traffic: cross_traffic has no effect without a rate"},
      {{{"cross_traffic", "100%"}, {"rate", "1Mbit"}}, "below 100%"},
      {{{"transport", "quic"}, {"nodelay", "off"}}, "without transport tcp"},
      {{{"initial_rtt", "100ms"}}, "without transport quic"},
      {{{"group", "a=x25519,a=hqc1"}}, "names two values"},
      {{{"group", "a=x25519,b=x25519"}}, "name the same value"},
      {{{"mtu", "575"}}, "from 576 to 9216"},
      {{{"mtu", "1500..576"}}, "backwards"},
      {{{"timeout", "121s"}}, "120s"},
      {{{"response", "11MB"}}, "limit"},
      {{{"samples", "10,000"}}, "commas"},
      {{{"client_cpu", "absent.toml"}}, "no file"},
      {{{"mtu", "576..9216"}, {"initcwnd", "1..1000"}}, "limit is 100000"},
      {{{"samples", "100000000"}, {"ip", "4,6"}}, "lower samples"},
  };
  for (const auto& test_case : cases) EXPECT_REFUSED(make_cells(test_case.first), test_case.second);
}

class PlanFileTest : public testing::Test {
 protected:
  Plan read_text(std::string_view text, SettingTexts flags = {}) {
    return make_plan({.flags = std::move(flags), .file = directory.write("plan.toml", text)});
  }

  TemporaryDirectory directory;
};

TEST_F(PlanFileTest, ExperimentsInheritAndShareCells) {
  const Plan plan = read_text(R"(
      title = "Two"
      group = "hqc3"
      samples = 3000
      [[experiment]]
      name = "rtt"
      rtt = ["10ms", "50ms"]
      [[experiment]]
      name = "loss"
      rtt = "50ms"
      loss = [0, "1%"])");
  EXPECT_EQ(plan.title, "Two");
  EXPECT_EQ(plan.experiments, (std::vector<Experiment>{{"rtt", {0, 1}}, {"loss", {1, 2}}}));
  EXPECT_EQ(plan.cells[2].experiment, "loss");
  EXPECT_EQ(plan.cells[2].samples, 3000U);
  EXPECT_TRUE(plan.drawn_seed);
}

TEST_F(PlanFileTest, FlagsOverrideFileSettings) {
  const Plan plan =
      read_text("group = 'x25519'\n[[experiment]]\nloss_up = ['1%', '2%']", {{"loss", "5%"}, {"seed", "7"}});
  ASSERT_EQ(plan.cells.size(), 1U);
  EXPECT_EQ(plan.cells[0].path.loss[Direction::up].value, 0.05);
  EXPECT_FALSE(plan.drawn_seed);
}

TEST_F(PlanFileTest, AcceptsByteOrderMarkAndCrlf) {
  EXPECT_EQ(read_text("\xef\xbb\xbfSeed = 1\r\nLoss-Up = ' 5 % '\r\nNODELAY = false\r\n").cells,
            read_text("seed = 1\nloss_up = '5%'\nnodelay = 'off'").cells);
}

TEST_F(PlanFileTest, ResolvesPathsRelativeToItsDirectory) {
  const std::vector<std::string> paths{directory.write("c++ chain.pem", ""), directory.write("key.pem", "")};
  const HandshakeSpec spec = read_text("cert = 'c++ chain.pem + key.pem'").cells[0].handshake;
  EXPECT_EQ(spec.cert, "c++ chain.pem");
  EXPECT_EQ(spec.files.at("cert").paths, paths);
}

TEST_F(PlanFileTest, LabelledFileIsFoundAndAFileNameMayHaveAnEqualsSign) {
  const std::vector<std::string> paths{directory.write("a=b.pem", "")};
  EXPECT_TRUE(read_text("cert = 'a=b.pem'").cells[0].labels.empty());
  const Cell cell = read_text("cert = 'prod=a=b.pem'").cells[0];
  EXPECT_EQ(cell.labels.at("cert"), "prod");
  EXPECT_EQ(cell.handshake.files.at("cert").paths, paths);
}

TEST_F(PlanFileTest, TraceReplacesTheRateOfItsDirection) {
  directory.write("link.down", "2\n4\n");
  const PathSpec path = read_text("path = 'lte'\ntrace_down = 'link.down'").cells[0].path;
  EXPECT_TRUE(path.rate[Direction::up]);
  EXPECT_FALSE(path.rate[Direction::down]);
  EXPECT_EQ(*path.recorded_link[Direction::down].delivery_times, (std::vector<Duration>{2ms, 4ms}));
  EXPECT_REFUSED(read_text("rate_down = '1Mbit'\ntrace_down = 'link.down'"), "follows no trace");
  directory.write("bad.down", "2\n1\n");
  EXPECT_REFUSED(read_text("trace_down = 'bad.down'"), "bad.down: line 2");
}

TEST_F(PlanFileTest, ErrorsNameTheLine) {
  EXPECT_REFUSED(read_text("\nrrt = '5ms'"), "plan.toml:2: unknown key 'rrt': did you mean 'rtt'");
  EXPECT_REFUSED(read_text("loss = [\n'1%',\n0.05]"), "plan.toml:3: loss: 0.05 needs a unit");
  EXPECT_REFUSED(read_text("rtt = 50ms"), "straight quotes");
  EXPECT_REFUSED(read_text("loss = '0,5%'"), "decimals with a point");
  EXPECT_REFUSED(read_text("rtt =\u00a0'5ms'"), "no-break space");
  EXPECT_REFUSED(read_text("rtt = []"), "empty");
  EXPECT_REFUSED(read_text("rtt = '1ms'\nRTT = '2ms'"), "twice");
  EXPECT_REFUSED(read_text("[experiment]\nrtt = '1ms'"), "[[experiment]]");
  EXPECT_REFUSED(read_text("[[experiment]]\nname = 'a'\n[[experiment]]\nname = 'a'"), "plan.toml:3: two experiments");
  EXPECT_REFUSED(read_text(""), "no settings");
}

TEST_F(PlanFileTest, RejectsOversizedOrDeeplyNestedFiles) {
  EXPECT_REFUSED(read_text(std::string(5'000'000, ' ')), "limit of 4 MB");
  EXPECT_REFUSED(read_text("rtt = " + std::string(100'000, '[')), "nested");
  for (const std::string part : {"a.", "','."}) {
    std::string key;
    for (int i = 0; i < 500'000; ++i) key += part;
    EXPECT_REFUSED(read_text(key + "a = 1"), "nested");
  }
}

}  // namespace
}  // namespace pqshake::plan
