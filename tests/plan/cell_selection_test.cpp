#include "plan/cell_selection.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "model/inputs.h"
#include "store/temporary_directory.h"

namespace pqshake::plan {
namespace {

using Indices = std::vector<std::uint32_t>;

TEST(CellSelection, AcceptsTheFlagsThatCreatedTheCells) {
  const auto cells =
      make_plan({.flags = {{"group", "x25519"}, {"path", "lte"}, {"loss", "0%,7%"}, {"mtu", "1400..1402"}}}).cells;
  EXPECT_EQ(select_cells(cells, {{"mtu", "1400..1402:2"}, {"loss", "7%"}}), (Indices{3, 5}));
  EXPECT_EQ(select_cells(cells, {{"path", "lte"}, {"loss", "7%"}}), (Indices{3, 4, 5}));
  EXPECT_THROW(std::ignore = select_cells(cells, {{"path", "nb-iot"}, {"loss", "7%"}}), InputError);
}

TEST(CellSelection, AcceptsLabelsRangesAndMixes) {
  const auto cells =
      make_plan({.flags = {{"group", "old=x25519"}, {"path", "lte,users=lte:50%+3g:50%"}, {"loss", "0%..2%"}}}).cells;
  EXPECT_EQ(select_cells(cells, {{"path", "lte"}, {"group", "old"}}), (Indices{0, 1, 2}));
  EXPECT_EQ(select_cells(cells, {{"path", "users"}, {"loss", "1%..9%"}}), (Indices{4, 5}));
  EXPECT_EQ(select_cells(cells, {{"path", "LTE:50%+3g:50%"}, {"group", "old=x25519"}}), (Indices{3, 4, 5}));
  EXPECT_EQ(select_cells(cells, {{"rtt", "60ms"}, {"group", "x25519"}}), (Indices{0, 1, 2}));
  EXPECT_REFUSED(select_cells(cells, {{"group", "odl"}}), "did you mean 'old'");
}

TEST(CellSelection, FindsTheNamedPathOfCellsThatStoreNoName) {
  auto cells = make_plan({.flags = {{"group", "x25519"}, {"path", "lte,3g"}, {"loss", "0.5%,7%"}}}).cells;
  for (Cell& cell : cells) cell.path_name.clear();
  EXPECT_EQ(select_cells(cells, {{"path", "lte"}}), Indices{0});
  EXPECT_EQ(select_cells(cells, {{"path", "3g"}, {"loss", "7%"}}), Indices{3});
}

TEST(CellSelection, MatchesFileByPathSuffix) {
  std::vector<Cell> cells(3);
  cells[0].profile_files["client_cpu"].paths = {"/lab/old/pi.toml"};
  cells[1].profile_files["client_cpu"].paths = {"/lab/new/pi.toml"};
  cells[2].profile_files["client_cpu"].paths = {"/lab/new/api.toml"};
  assign_input_labels(cells);
  EXPECT_EQ(select_cells(cells, {{"client_cpu", "pi.toml#1"}}), Indices{0});
  EXPECT_EQ(select_cells(cells, {{"client_cpu", "./pi.toml"}}), (Indices{0, 1}));
  EXPECT_EQ(select_cells(cells, {{"client_cpu", "../new/pi.toml"}}), Indices{1});
}

}  // namespace
}  // namespace pqshake::plan
