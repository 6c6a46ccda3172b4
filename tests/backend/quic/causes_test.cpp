// What `explain` makes of real QUIC handshakes.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "analysis/critical_path.h"
#include "analysis/ladder.h"
#include "analysis/traced.h"
#include "backend/quic/cells.h"

namespace pqshake::quic {
namespace {

using namespace std::chrono_literals;
using analysis::Cause;

analysis::Breakdown explain_one(const Cell& cell) {
  return analysis::trace_critical_path(simulate_one(cell), cell).causes;
}

void expect_round_trips(const Cell& cell, Cause cause, double expected) {
  EXPECT_NEAR(to_round_trips(explain_one(cell)[cause]), expected, 0.02) << get_key(cause);
}

TEST(QuicCauses, EachExtraRoundTripGoesToWhatCausedIt) {
  expect_round_trips(make_test_cell(), Cause::propagation, 1);
  expect_round_trips(make_test_cell("X25519MLKEM768", "mldsa44"), Cause::amplification_limit, 1);

  Cell cell = make_test_cell("X25519MLKEM768", "mldsa65", 2);
  cell.quic.address_validation = AddressValidation::retry;
  expect_round_trips(cell, Cause::window_stall, 1);
  expect_round_trips(cell, Cause::quic_retry, 1);

  cell = make_test_cell("x25519");
  cell.handshake.also_offer = {"MLKEM768"};
  cell.handshake.server_groups = {{"MLKEM768"}};
  expect_round_trips(cell, Cause::hello_retry, 1);
}

TEST(QuicCauses, EachLossGoesToWhatRepairedIt) {
  Cell cell = make_test_cell("x25519");
  cell.path.lose = {Direction::up, 0};
  expect_round_trips(cell, Cause::probe_timer, 9.99);

  cell = make_test_cell();
  cell.path.lose = {Direction::up, 0};
  expect_round_trips(cell, Cause::retry_after_loss, 1);

  cell = make_test_cell("X25519MLKEM768", "mldsa44");
  cell.quic.address_validation = AddressValidation::token;
  cell.path.lose = {Direction::down, 2};
  expect_round_trips(cell, Cause::fast_retransmit, 1);

  // The repair leaves with the data that the amplification limit held back, and so costs nothing.
  cell.quic.address_validation = AddressValidation::none;
  EXPECT_EQ(explain_one(cell).get_loss_time(), 0ms);
}

TEST(QuicCauses, SerializationIsTheTimeOfTheNeededBytes) {
  Cell cell = make_test_cell();
  cell.path.rate[Direction::up] = Rate{2 * 1228 * 8 * 10};  // The hello's two datagrams take 100 ms.
  expect_round_trips(cell, Cause::serialization, 1);
}

TEST(QuicCauses, LadderNamesWhatEachDatagramCarries) {
  Cell cell = make_test_cell();
  cell.quic.address_validation = AddressValidation::retry;
  const Sample sample = simulate_one(cell);
  const auto arrows = analysis::make_ladder_arrows(sample.trace, analysis::trace_critical_path(sample, cell));
  EXPECT_EQ(arrows.at(0).carries, "ClientHello 1/2");
  EXPECT_EQ(arrows.at(1).carries, "ClientHello 2/2");
  EXPECT_EQ(arrows.at(2).carries, "Retry");
  EXPECT_EQ(arrows.at(4).recovery, Cause::quic_retry);
  EXPECT_EQ(arrows.back().carries, "HANDSHAKE_DONE");
}

Cell generate_cell(std::mt19937& random) {
  const auto pick = [&](const auto& values) { return values[random() % values.size()]; };
  Cell cell = make_test_cell(pick(std::array{"x25519", "X25519MLKEM768", "hqc1", "kem-3000-15000"}),
                             pick(std::array{"ed25519", "mldsa44", "mldsa87"}));
  cell.handshake.mode = pick(std::array{Mode::full, Mode::full, Mode::full, Mode::early_data});
  if (random() % 4 == 0) cell.handshake.client_cert = "mldsa44";
  cell.handshake.response_bytes = pick(std::array{0, 60'000});
  cell.until = static_cast<Milestone>(random() % (cell.handshake.response_bytes > 0 ? 4 : 2));
  cell.quic.address_validation = static_cast<AddressValidation>(random() % 3);
  cell.tcp.cc = pick(std::array{"cubic", "reno", "bbr"});
  cell.path.rtt = pick(std::array{0ms, 20ms, 100ms, 1200ms});
  cell.path.jitter = cell.path.rtt / pick(std::array{4, 1000});
  cell.path.reorder = {pick(std::array{0.0, 0.0, 0.1})};
  cell.path.loss.values.fill({pick(std::array{0.0, 0.05, 0.3})});
  if (random() % 2 == 0) cell.path.rate.values.fill(Rate{1'000'000});
  if (random() % 20 == 0) cell.path.path_mtu = 1000;
  cell.timeout = pick(std::array{150ms, 10'000ms, 10'000ms});
  for (CpuModel& cpu : cell.cpu.values) {
    cpu = random() % 2 == 0 ? CpuModel{} : CpuModel{.profile = "slow", .turns = {{3ms}, {40ms}, {1ms}}};
  }
  return cell;
}

TEST(QuicCauses, SumToTheTotalWithNothingUnattributedInGeneratedCases) {
  std::mt19937 random{9000};
  for (int case_index = 0; case_index < 200; ++case_index) {
    const Cell cell = generate_cell(random);
    const Workload workload{cell};
    for (std::uint32_t index = 0; index < 3; ++index) {
      SCOPED_TRACE(testing::Message{} << "case " << case_index << ", sample " << index);
      const Sample sample = workload.simulate_sample({.index = index});
      const analysis::Breakdown causes = analysis::trace_critical_path(sample, cell).causes;
      EXPECT_EQ(sample.status == Status::failed, cell.path.path_mtu.has_value()) << sample.reason;
      EXPECT_EQ(causes.get_total(), sample.total);
      EXPECT_EQ(causes[Cause::unattributed], 0ms);
      const bool is_undisturbed =
          std::ranges::all_of(sample.trace.packets, analysis::is_delivered) && cell.path.reorder.value == 0;
      if (is_undisturbed) {
        EXPECT_EQ(causes.get_loss_time(), 0ms);
      }
    }
  }
}

}  // namespace
}  // namespace pqshake::quic
