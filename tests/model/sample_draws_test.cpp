#include "model/sample_draws.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "model/settings.h"

namespace pqshake {
namespace {

Cell make_seeded_cell(const std::string& settings) { return parse_cell("group=x25519\nseed=1\npath=lte\n" + settings); }

TEST(SampleDraws, CellsArePairedUnlessSeedDelayRateOrLossDiffer) {
  const Cell cell = make_seeded_cell("");
  for (const char* settings : {"group=hqc1", "cert=mldsa65", "initcwnd=20", "nodelay=off", "transport=quic", "mtu=1280",
                               "client_cpu=8x", "crypto=replay", "samples=7", "cross_traffic=60%", "mss_clamp=1200"})
    EXPECT_TRUE(has_paired_samples(cell, make_seeded_cell(settings))) << settings;
  for (const char* settings : {"seed=2", "loss_up=1%", "loss_down=1%", "rtt=61ms", "jitter=1ms", "rate_up=1Mbit",
                               "burst=3", "burst=3ms", "path=lte:90%+3g:10%"})
    EXPECT_FALSE(has_paired_samples(cell, make_seeded_cell(settings))) << settings;
}

TEST(SampleDraws, StoredKeyAndIndexingDecidePairing) {
  Cell stored{.loss_key = 7};
  EXPECT_EQ(get_stream_key(stored).get_bits(), 7U);
  EXPECT_FALSE(has_paired_samples(stored, Cell{}));
  stored.path.draw_indexing = DrawIndexing::by_position;
  EXPECT_FALSE(has_paired_samples(stored, Cell{.loss_key = 7}));
}

TEST(SampleDraws, SamplesDrawTheirPathByWeight) {
  const Cell cell = make_seeded_cell("path=lte:40%+wifi:55%+3g:5%");
  constexpr int sample_count = 20'000;
  std::map<std::string, double> shares;
  for (std::uint32_t index = 0; index < sample_count; ++index) {
    const Cell sample_cell = make_sample_cell(cell, index);
    ASSERT_EQ(sample_cell.path, get_sample_path(cell, get_stream_key(cell), index));
    shares[sample_cell.path_name] += 1.0 / sample_count;
  }
  EXPECT_NEAR(shares["lte"], 0.40, 0.012);
  EXPECT_NEAR(shares["wifi"], 0.55, 0.012);
  EXPECT_NEAR(shares["3g"], 0.05, 0.006);
}

TEST(SampleDraws, FieldsOfAMemberNameItAndTheMix) {
  const auto fields = get_member_fields(make_seeded_cell("path=lte:90%+3g:10%"), 1, RunKind::emulated);
  const auto get_field = [&](std::string_view name) {
    return std::ranges::find(fields, name, &NamedField::name)->value;
  };
  EXPECT_EQ(get_field("path"), Field{"3g"});
  EXPECT_EQ(get_field("rtt_ms"), Field{200.0});
  EXPECT_EQ(get_field("path_mix"), Field{"lte:90%+3g:10%"});
}

}  // namespace
}  // namespace pqshake
