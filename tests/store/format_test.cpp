// Every later release must read format1.sqlite, so never make it again. It came from:
//   pqshake run --group x25519,hqc1 --mode full,resume --path lte --loss 10% -n 5 --seed 1

#include <gtest/gtest.h>

#include <ranges>

#include "link/link.h"
#include "plan/plan.h"
#include "store/format1.h"
#include "store/results_file.h"

namespace pqshake::store {
namespace {

TEST(Format1, StillGivesItsCellsSamplesAndTraces) {
  const ResultsFile results{PQSHAKE_FORMAT1_FILE};
  const plan::SettingTexts flags{{"group", "x25519,hqc1"}, {"mode", "full,resume"}, {"path", "lte"},   {"loss", "10%"},
                                 {"samples", "5"},         {"seed", "1"},           {"hello", "tls13"}};
  std::vector<Cell> expected = plan::make_plan({.flags = flags}).cells;
  for (Cell& cell : expected) {
    cell.loss_key = compute_format1_loss_key(cell).get_bits();
    cell.path.draw_indexing = DrawIndexing::by_position;
    cell.path_name.clear();
  }
  ASSERT_EQ(results.get_header().plan.cells, expected);
  int samples = 0;
  std::int64_t drops = 0;
  for (std::uint32_t cell = 0; cell < results.get_cells().size(); ++cell) {
    results.for_each_sample(cell, Traces::load, [&](const StoredSample& row) {
      ++samples;
      drops += row.facts.drops[Direction::down].value();
      EXPECT_EQ(get_sample_facts(row.sample), row.facts);
      EXPECT_EQ(row.sample.resumed, cell >= 2);
      EXPECT_EQ(row.sample.trace.messages[Side::server].front().kind, MessageKind::server_hello);
    });
  }
  EXPECT_EQ(samples, 20);
  EXPECT_GT(drops, 0);
}

// Files of format 1 replay their losses from this derivation, so it must never change.
TEST(Format1, LossKeyIsTheSeedWithEachChangedSettingInAlphabeticalOrder) {
  const auto compute_key = [](const std::string& settings) {
    return compute_format1_loss_key(parse_cell("group=x25519\nseed=1\n" + settings)).get_bits();
  };
  const RandomKey group_key = RandomKey{1}.derive_key("group").derive_key("x25519");
  const RandomKey expected = group_key.derive_key("loss_up")
                                 .derive_key("0.5%")
                                 .derive_key("mtu")
                                 .derive_key("1280")
                                 .derive_key("rtt")
                                 .derive_key("600ms");
  EXPECT_EQ(compute_key("hello=tls13\nrtt=0.6s\nmtu=1280\nloss_up=.5%\nclient_cpu=8x\nprovider=p"),
            expected.get_bits());
  EXPECT_EQ(compute_key("hello=openssl"), group_key.derive_key("hello").derive_key("openssl").get_bits());
  EXPECT_EQ(compute_key("hello=browser-0.2"), group_key.derive_key("hello").derive_key("browser").get_bits());
  EXPECT_EQ(compute_key("cert=/a/chain.pem"), compute_key("cert=/b/chain.pem"));
}

// The fates were drawn by version 0.1.0, so they pin the key's derivation and the link's use of it.
TEST(Format1, EveryStoredLossIsDrawnAgain) {
  const ResultsFile results{PQSHAKE_FORMAT1_FILE};
  int loss_count = 0;
  for (const auto& [number, cell] : results.get_cells() | std::views::enumerate) {
    results.for_each_sample(number, Traces::load, [&](const StoredSample& row) {
      const RandomKey key = get_stream_key(cell).derive_key(row.sample.index);
      PerDirection<link::Link> links{
          {link::Link{cell.path, Direction::up, key}, link::Link{cell.path, Direction::down, key}}};
      for (const TracedPacket& packet : row.sample.trace.packets) {
        ByteBuffer datagram(packet.ip_bytes);
        const link::LinkResult result = links[packet.direction].send_datagram(packet.sent, datagram);
        EXPECT_EQ(result.fate, packet.fate);
        loss_count += packet.fate == Fate::lost ? 1 : 0;
      }
    });
  }
  EXPECT_GT(loss_count, 10);
}

}  // namespace
}  // namespace pqshake::store
