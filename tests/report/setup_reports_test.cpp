// The reports of `list`, `doctor`, `calibrate` and `run --dry-run`.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "report/calibration.h"
#include "report/catalogue.h"
#include "report/dry_run.h"
#include "report/host_checks.h"
#include "report/render.h"

namespace pqshake::report {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;

TEST(CatalogueReport, ListsOneTopicOrAll) {
  const Catalogue catalogue{.group_names = {"x25519", "private_kem"},
                            .default_groups = "x25519",
                            .studies = {{"loss", "Loss rates", 12, 24'000}}};
  const std::string groups = render_text(build_catalogue_document(catalogue, 0));
  EXPECT_THAT(groups, ContainsRegex("x25519 +0x001d +classical +128 bit +32 B +32 B"));
  EXPECT_THAT(groups, testing::HasSubstr("\nprivate_kem\n\nother forms"));
  EXPECT_THAT(render_text(build_catalogue_document(catalogue, std::nullopt)),
              ContainsRegex("loss +12 +24,000 +Loss rates"));
  EXPECT_EQ(build_catalogue_json(catalogue, 4).dump(),
            R"({"studies":[{"name":"loss","title":"Loss rates","cells":12,"samples":24000}]})");
  EXPECT_EQ(build_catalogue_json(catalogue, std::nullopt).size(), catalogue_topics.size());
}

TEST(HostCheckReport, OnlyAFailedCheckMakesTheHostUnfit) {
  std::vector<HostCheck> checks{{"open files", HostCheck::CheckStatus::warning, "only 1024"}};
  EXPECT_EQ(build_host_check_json(checks).at("ok"), true);
  checks.push_back({"namespaces", HostCheck::CheckStatus::failed, "refused\nAllow them."});
  EXPECT_EQ(build_host_check_json(checks).at("ok"), false);
  EXPECT_EQ(render_text(build_host_check_document(checks)),
            "warning  open files  only 1024\n"
            "failed   namespaces  refused\n"
            "                     Allow them.\n"
            "\n"
            "Fix the failed checks, and run 'pqshake doctor' again.\n");
}

TEST(CalibrationReport, ModesOfOneHandshakeShareARow) {
  const auto make_entry = [](Mode mode, Duration server_time) {
    CpuProfile::Entry entry{.turns = {{TurnCosts{{1ms}, {2ms}}, TurnCosts{{server_time}}}}};
    entry.handshake.shares = {"x25519"};
    entry.handshake.mode = mode;
    return entry;
  };
  const CalibrationResult result{.path = "pi.toml",
                                 .profile = {.entries = {make_entry(Mode::full, 5ms), make_entry(Mode::resume, 4ms)}},
                                 .entry_flags = {"--group x25519", "--group x25519 --mode resume"}};
  EXPECT_THAT(render_text(build_calibration_document(result.profile)),
              ContainsRegex("x25519 +3.00+ / 5.00+ +3.00+ / 4.00+\n"));
  const Json entry = build_calibration_json(result).at("entries").at(1);
  EXPECT_EQ(entry.at("settings"), "--group x25519 --mode resume");
  EXPECT_EQ(entry.at("client_turns_ms").dump(), "[1.0,2.0]");
}

TEST(DryRunReport, SumsTheBlocksOfEachCell) {
  Plan plan;
  plan.cells.resize(2);
  plan.cells[0].handshake.shares = {"x25519"};
  plan.cells[1].handshake.shares = {"hqc1"};
  plan.experiments.push_back({.name = plan.cells[0].experiment, .cells = {0, 1}});
  const std::vector<Block> blocks{{.cell = 0, .count = 600}, {.cell = 1, .count = 30}, {.cell = 0, .count = 400}};
  const std::string text = render_text(build_dry_run_document(plan, blocks, 35s));
  EXPECT_THAT(text, ContainsRegex("x25519 +1,000 samples"));
  EXPECT_THAT(text, testing::EndsWith("2 cells, 1,030 samples, about 35 s.\n"));
  EXPECT_EQ(build_dry_run_json(plan, blocks, 35s).at("cells").at(1).at("n"), 30);
}

}  // namespace
}  // namespace pqshake::report
