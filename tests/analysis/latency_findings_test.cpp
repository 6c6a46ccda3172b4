#include "analysis/latency_findings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <numeric>

namespace pqshake::analysis {
namespace {

using namespace std::chrono_literals;

/// `count` samples that spend 100 ms in propagation, and `extra_times` in other causes.
struct SampleCluster {
  std::size_t count = 1000;
  std::map<Cause, Duration> extra_times;
  Status status = Status::ok;
  TraceCoverage evidence = TraceCoverage::full;
};

class LatencyFindings : public testing::Test {
 protected:
  static Cell make_cell(std::string group, double loss = 0) {
    return {.handshake = {.shares = {std::move(group)}}, .path = {.loss = {{Probability{loss}, Probability{loss}}}}};
  }

  /// Sample IDs are consecutive over all cells, from 1. `payload_ms` is the estimated serialization time.
  void add_cell(const Cell& cell, const std::vector<SampleCluster>& clusters, double payload_ms = 0) {
    std::vector<SampleCauses> samples;
    CellOutcomes& cell_outcomes = outcomes.emplace_back();
    for (const SampleCluster& cluster : clusters) {
      SampleCauses sample{.status = cluster.status, .evidence = cluster.evidence, .bytes = {payload_ms, payload_ms}};
      sample.causes[Cause::propagation] = 100ms;
      for (const auto& [cause, time] : cluster.extra_times) sample.causes[cause] += time;
      sample.lost_a_packet = sample.causes.get_loss_time() > 0ms;
      for (std::size_t i = 0; i < cluster.count; ++i) {
        sample.id = ++last_id;
        samples.push_back(sample);
        cell_outcomes.samples.push_back({.total = sample.causes.get_total(), .status = sample.status});
      }
    }
    header.plan.cells.push_back(cell);
    causes.push_back(compute_cell_causes(cell, std::move(samples)));
  }

  [[nodiscard]] Explanation make_explanation() const {
    std::vector<std::uint32_t> indices(causes.size());
    std::ranges::iota(indices, 0U);
    return {selected_cells.value_or(indices), explain_cells(header.plan.cells, causes),
            summarize_cells(header, {}, outcomes)};
  }

  template <class Kind>
  [[nodiscard]] std::vector<Kind> find_all() const {
    std::vector<Kind> matches;
    for (const LatencyFinding& candidate : select_findings(header, make_explanation())) {
      if (const auto* match = std::get_if<Kind>(&candidate)) matches.push_back(*match);
    }
    return matches;
  }

  /// Throws, and so fails the test, if there is none.
  template <class Kind>
  [[nodiscard]] Kind find_one() const {
    const std::vector<Kind> matches = find_all<Kind>();
    EXPECT_EQ(matches.size(), 1U);
    return matches.at(0);
  }

  RunHeader header;
  std::vector<CellCauses> causes;
  std::vector<CellOutcomes> outcomes;
  std::optional<std::vector<std::uint32_t>> selected_cells;
  std::int64_t last_id = 0;
};

TEST_F(LatencyFindings, EffectsAreRankedAndEachHasItsCause) {
  for (const Duration rtt : {10ms, 20ms}) {
    for (const char* group : {"x25519", "hqc3"}) {
      Cell cell = make_cell(group);
      cell.path.rtt = rtt;
      add_cell(cell, {{.extra_times = {{Cause::client_cpu, cell.handshake.shares[0] == "hqc3" ? rtt / 2 : 0ms},
                                       {Cause::propagation, 2 * rtt}}}});
    }
  }
  const auto effects = find_all<finding::SettingEffect>();
  ASSERT_EQ(effects.size(), 2U);
  EXPECT_EQ(effects[0].setting->key, "rtt");
  EXPECT_EQ(effects[0].contrast.get_size_ms(), 25);
  EXPECT_EQ(effects[0].cause, Cause::propagation);
  EXPECT_EQ(effects[1].setting->key, "group");
  EXPECT_EQ(effects[1].contrast.cell, 3U);
  EXPECT_EQ(effects[1].contrast.baseline_cell, 2U);
  EXPECT_EQ(effects[1].cause, Cause::client_cpu);
}

TEST_F(LatencyFindings, NoCauseIsDominantWithHalfOfTheAddedTime) {
  add_cell(make_cell("x25519"), {{}});
  add_cell(make_cell("hqc3"), {{.extra_times = {{Cause::client_cpu, 4ms}, {Cause::pacing, 4ms}}}});
  EXPECT_EQ(find_one<finding::SettingEffect>().cause, std::nullopt);
}

TEST_F(LatencyFindings, ASmallEffectIsNegligibleAndAnUncertainOneIsNot) {
  add_cell(make_cell("x25519"), {{}});
  add_cell(make_cell("hqc1"), {{.extra_times = {{Cause::client_cpu, 200us}}}});
  EXPECT_TRUE(find_one<finding::AbsentEffect>().is_negligible);
  add_cell(make_cell("hqc3"), {{1, {{Cause::client_cpu, 50ms}}}});
  EXPECT_FALSE(find_one<finding::AbsentEffect>().is_negligible);
  EXPECT_TRUE(find_all<finding::SettingEffect>().empty());
}

TEST_F(LatencyFindings, AMedianAmongTheTimeoutsCountsUpToTheDeadline) {
  add_cell(make_cell("x25519"), {{}});
  add_cell(make_cell("hqc3"), {{1000, {{Cause::refused_by_path, 9900ms}}, Status::timeout}});
  const auto effect = find_one<finding::SettingEffect>();
  EXPECT_EQ(effect.contrast.get_size_ms(), 9900);
  EXPECT_EQ(effect.cause, Cause::refused_by_path);
}

TEST_F(LatencyFindings, ExtraWaitCoversLossyCells) {
  add_cell(make_cell("hqc3"), {{.extra_times = {{Cause::window_stall, 60ms}}}});
  add_cell(make_cell("hqc5", 0.01), {{900, {{Cause::window_stall, 600ms}}}, {100, {{Cause::rto, 900ms}}}});
  EXPECT_THAT(find_one<finding::ExtraWait>(), testing::FieldsAre(Cause::window_stall, 1U, 2, 600.0, false));
}

TEST_F(LatencyFindings, BottleneckCostSetsTheMeasurementBesideTheEstimate) {
  Cell cell = make_cell("hqc3");
  add_cell(cell, {{}});
  cell.path.rate[Direction::up] = Rate{1'000'000};
  add_cell(cell, {{.extra_times = {{Cause::serialization, 40ms}}}}, 36);
  EXPECT_EQ(find_one<finding::SettingEffect>().setting->key, "rate_up");
  selected_cells = std::vector<std::uint32_t>{1};
  const auto bottleneck = find_one<finding::BottleneckCost>();
  EXPECT_FALSE(bottleneck.is_over_baseline);
  EXPECT_EQ(bottleneck.cost.measured_ms.value, 40);
  EXPECT_NEAR(bottleneck.cost.estimated.payload_ms, 36, 1e-6);
}

TEST_F(LatencyFindings, TailAmplificationRequiresAnUnchangedMedian) {
  add_cell(make_cell("x25519"), {{}});
  add_cell(make_cell("x25519", 0.05), {{900}, {100, {{Cause::syn_timer, 1s}}}});
  add_cell(make_cell("x25519", 0.3), {{200}, {800, {{Cause::syn_timer, 3s}}}});
  EXPECT_EQ(find_one<finding::SettingEffect>().setting->key, "loss");
  EXPECT_TRUE(find_all<finding::TailAmplification>().empty());
  selected_cells = std::vector<std::uint32_t>{1};
  const auto tail = find_one<finding::TailAmplification>();
  EXPECT_EQ(tail.cell, 1U);
  EXPECT_EQ(tail.cell_count, 1);
  EXPECT_EQ(tail.lossy_cell_count, 1);
  EXPECT_EQ(tail.factors[1].value, 11);
}

TEST_F(LatencyFindings, DominantRecoveryIsThatOfTheSlowestPercent) {
  add_cell(
      make_cell("x25519", 0.05),
      {{500}, {490, {{Cause::fast_retransmit, 200ms}}}, {10, {{Cause::rto, 750ms}, {Cause::tail_loss_probe, 250ms}}}});
  const auto recovery = find_one<finding::DominantRecovery>();
  EXPECT_EQ(recovery.cause, Cause::rto);
  EXPECT_EQ(recovery.share, 0.75);
}

TEST_F(LatencyFindings, LossExposureRequiresMoreThanAMarginalDifference) {
  add_cell(make_cell("x25519", 0.05), {{900}, {100, {{Cause::fast_retransmit, 50ms}}}});
  add_cell(make_cell("hqc1", 0.05), {{865}, {135, {{Cause::fast_retransmit, 50ms}}}});
  EXPECT_TRUE(find_all<finding::LossExposure>().empty());
  add_cell(make_cell("hqc3", 0.05), {{700}, {300, {{Cause::fast_retransmit, 50ms}}}});
  selected_cells = std::vector<std::uint32_t>{2};
  const auto exposure = find_one<finding::LossExposure>();
  EXPECT_EQ(exposure.cell, 2U);
  EXPECT_EQ(exposure.delayed_share, 0.3);
  EXPECT_EQ(exposure.baseline_delayed_share, 0.1);
}

TEST_F(LatencyFindings, TimeoutsAreSummedOverTheSelectedCells) {
  add_cell(make_cell("x25519"), {{98}, {2, {{Cause::rto, 9900ms}}, Status::timeout}});
  add_cell(make_cell("hqc1"), {{95}, {5, {{Cause::refused_by_path, 9900ms}}, Status::timeout}});
  add_cell(make_cell("hqc3"), {{100, {{Cause::rto, 9900ms}}, Status::timeout}});
  selected_cells = std::vector<std::uint32_t>{0, 1};
  const auto timeouts = find_one<finding::Timeouts>();
  EXPECT_EQ(timeouts.cell, 1U);
  EXPECT_EQ(timeouts.timeout_count, 7);
  EXPECT_EQ(timeouts.sample_count, 200);
  EXPECT_EQ(timeouts.dominant_cause, Cause::refused_by_path);
}

TEST_F(LatencyFindings, TypicalHandshakeIsTheFallback) {
  add_cell(make_cell("x25519"), {{.extra_times = {{Cause::server_cpu, 25ms}}}});
  const auto typical = find_one<finding::TypicalHandshake>();
  EXPECT_EQ(typical.total_ms, 125);
  EXPECT_EQ(typical.dominant_cause, Cause::propagation);
  EXPECT_EQ(typical.dominant_share, 0.8);
}

TEST_F(LatencyFindings, MissingEvidenceIsCounted) {
  add_cell(make_cell("x25519"), {});
  EXPECT_EQ(find_all<finding::NoSamples>().size(), 1U);
  add_cell(make_cell("hqc1"),
           {{.count = 3, .evidence = TraceCoverage::none}, {.count = 4, .evidence = TraceCoverage::wire}});
  EXPECT_TRUE(find_all<finding::NoSamples>().empty());
  EXPECT_EQ(find_one<finding::UntracedSamples>().sample_count, 3);
  EXPECT_EQ(find_one<finding::WireOnlySamples>().sample_count, 4);
}

TEST_F(LatencyFindings, ModelledCpuTimeIsAnEffectOfItsOwn) {
  for (const int factor : {1, 8}) {
    for (const int cpu_ms : {0, 2}) {
      Cell cell = make_cell(cpu_ms == 0 ? "x25519" : "hqc3");
      cell.cpu[Side::client].factor = factor;
      add_cell(cell, {{.extra_times = {{Cause::client_cpu, 1ms * cpu_ms * factor}}}});
    }
  }
  const auto effects = find_all<finding::SettingEffect>();
  ASSERT_EQ(effects.size(), 2U);
  EXPECT_EQ(effects[0].setting->key, "client_cpu");
  EXPECT_EQ(effects[0].contrast.get_size_ms(), 14);
  EXPECT_EQ(effects[1].contrast.get_size_ms(), 2);
  selected_cells = std::vector<std::uint32_t>{2, 3};
  EXPECT_EQ(find_one<finding::SettingEffect>().contrast.get_size_ms(), 16);
}

TEST_F(LatencyFindings, ExampleSamplesAreDistinct) {
  add_cell(make_cell("x25519", 0.05), {{95}, {4, {{Cause::rto, 200ms}}}, {1, {{Cause::rto, 9900ms}}, Status::timeout}});
  using enum ExampleSample::Reason;
  using testing::FieldsAre;
  EXPECT_THAT(
      select_example_samples(make_explanation()),
      testing::ElementsAre(FieldsAre(50, 0U, typical), FieldsAre(96, 0U, slowest_5), FieldsAre(100, 0U, slowest_1)));
}

}  // namespace
}  // namespace pqshake::analysis
