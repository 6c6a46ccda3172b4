#include "report/labels.h"

#include <gtest/gtest.h>

#include "plan/plan.h"

namespace pqshake::report {
namespace {

CellLabels make_labels(plan::SettingTexts flags) {
  return CellLabels{plan::make_plan({.flags = std::move(flags), .defaults = {{"group", "hqc1"}}}).cells};
}

TEST(CellLabels, FactorOutSharedSettingsAndIncludeVaryingDefaults) {
  const CellLabels labels =
      make_labels({{"rtt", "50ms"}, {"loss", "0,5%"}, {"mode", "full,resume"}, {"client_cpu", "8x"}});
  EXPECT_EQ(labels.get_common_label(), "cert ecdsa-p256, rtt 50ms, client_cpu 8x (modelled)");
  EXPECT_EQ(labels.format_full_label(0), "hqc1 full, loss 0%");
  EXPECT_EQ(labels.format_full_label(3), "hqc1 resume, loss 5%");
}

TEST(CellLabels, GiveAChainLengthToGeneratedCertificatesOnly) {
  std::vector<Cell> cells = plan::make_plan({.flags = {{"group", "hqc1"}, {"chain", "1,2"}}}).cells;
  cells.front().handshake.cert = "site.pem";
  cells.front().handshake.files["cert"].paths = {"/site.pem"};
  const CellLabels labels{cells};
  EXPECT_EQ(labels.format_full_label(0), "hqc1 site.pem");
  EXPECT_EQ(labels.format_full_label(1), "hqc1 ecdsa-p256, chain 2");
}

TEST(CellLabels, OmitDefaultsThatOnlyOtherExperimentsVary) {
  std::vector<Cell> cells = plan::make_plan({.flags = {{"group", "hqc1"}, {"loss", "0,5%"}}}).cells;
  cells.push_back(cells.front());
  cells.back().tcp.mtu = 1280;
  cells.back().experiment = "other";
  const CellLabels labels{cells};
  EXPECT_EQ(labels.format_full_label(0), "hqc1, loss 0%");
  EXPECT_EQ(labels.format_full_label(2), "hqc1, mtu 1280");
}

TEST(CellLabels, UseShorthandsOnlyWhereTheyFit) {
  const CellLabels rates = make_labels({{"rate_up", "1Mbit"}, {"rate_down", "1Mbit,2Mbit,unlimited"}});
  EXPECT_EQ(rates.get_conditions_label(0), "rate 1Mbit");
  EXPECT_EQ(rates.get_conditions_label(1), "rate_up 1Mbit, rate_down 2Mbit");
  EXPECT_EQ(rates.get_conditions_label(2), "rate_up 1Mbit");
  const CellLabels paths = make_labels({{"path", "none,lte"}});
  EXPECT_EQ(paths.get_conditions_label(0), "rtt 0ms");
  EXPECT_EQ(paths.get_conditions_label(1), "path lte");
}

}  // namespace
}  // namespace pqshake::report
