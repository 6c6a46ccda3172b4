// Replayed handshakes against fresh ones. Ed25519 signatures have one size, so the bytes must be equal.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <ranges>
#include <set>

#include "backend/tcp/recording_pool.h"
#include "plan/plan.h"
#include "tls/replayed_session.h"
#include "workflow/sources.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

std::vector<Cell> make_replay_cells(plan::SettingTexts flags) {
  flags.insert({{"group", "X25519MLKEM768"},
                {"cert", "ed25519"},
                {"rtt", "20ms"},
                {"samples", "1"},
                {"batches", "1"},
                {"seed", "1"},
                {"crypto", "replay"}});
  return plan::make_plan({.flags = std::move(flags)}).cells;
}

std::vector<std::uint32_t> list_write_sizes(const Trace& trace, Side side) {
  std::vector<std::uint32_t> sizes;
  for (const TracedWrite& write : trace.writes) {
    if (trace.steps[write.step].side == side) sizes.push_back(write.bytes);
  }
  return sizes;
}

TEST(Replay, HasTheWritesMessagesAndOutcomeOfAFreshHandshake) {
  const std::vector<plan::SettingTexts> variants{
      {},
      {{"mode", "resume"}},
      {{"mode", "resume-psk"}},
      {{"mode", "early-data"}, {"response", "200KB"}, {"until", "last-byte"}},
      {{"response", "200KB"}, {"until", "last-byte"}},
      {{"group", "x25519"}, {"also_offer", "MLKEM768"}, {"server_groups", "MLKEM768"}},
      {{"cert", "mldsa65"}, {"client_cert", "mldsa44"}, {"until", "server"}},
      {{"middlebox", "reset"}},
      {{"middlebox", "reset"}, {"group", "x25519"}},
      {{"rtt", "200ms"}, {"timeout", "350ms"}},
  };
  std::vector<Cell> cells;
  for (plan::SettingTexts flags : variants) {
    flags.insert({"crypto", "fresh,replay"});
    cells.append_range(make_replay_cells(flags));
  }
  const std::vector<Sample> samples = workflow::measure_in_memory(cells, {});
  ASSERT_EQ(samples.size(), 2 * variants.size());
  for (std::size_t variant = 0; variant < variants.size(); ++variant) {
    SCOPED_TRACE(variant);
    const auto summarize = [](const Sample& sample) {
      return std::tuple{sample.status,
                        sample.reason,
                        sample.negotiated_group,
                        sample.resumed,
                        sample.hello_retry,
                        sample.server_done.has_value(),
                        sample.last_byte.has_value(),
                        list_write_sizes(sample.trace, Side::client),
                        list_write_sizes(sample.trace, Side::server)};
    };
    EXPECT_EQ(summarize(samples[2 * variant + 1]), summarize(samples[2 * variant]));
    EXPECT_TRUE(samples[2 * variant + 1].trace.messages == samples[2 * variant].trace.messages);
  }
}

TEST(Replay, TakesTheTimesOfACpuProfileOnBothClocks) {
  auto cells = make_replay_cells({});
  cells[0].cpu[Side::client] = {.profile = "client", .turns = {{3ms}, {5ms}}};
  cells[0].cpu[Side::server] = {.profile = "server", .turns = {{7ms}, {1ms}}};
  for (const bool is_serial : {false, true}) {
    const Sample sample = workflow::measure_in_memory(cells, {.serial = is_serial}).at(0);
    EXPECT_EQ(sample.cpu[Side::client], 8ms);
    EXPECT_EQ(sample.cpu[Side::server], 8ms);
    EXPECT_GE(sample.total, 40ms + 3ms + 7ms + 5ms);
  }
}

TEST(Replay, ACaptureHasRealKeys) {
  EXPECT_FALSE(workflow::measure_in_memory(make_replay_cells({}), {.capture = true}).at(0).capture.key_log.empty());
}

TEST(ReplayedSession, ReportsTheSameCpuTimeAndBytesHoweverItsInputIsSplit) {
  const tls::Pairing pairing{make_replay_cells({{"cert", "mldsa44"}, {"response", "40KB"}})[0].handshake};
  const tls::HandshakeRecording recording = tls::record_handshake(pairing);
  const tls::SessionRecording& client = recording.sessions[Side::client];
  const std::size_t input_bytes = recording.sessions[Side::server].sent_messages.back().end;
  Duration expected_cpu_time{};
  for (const tls::RecordedStep& step : client.input_steps) expected_cpu_time += step.cpu;

  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random{seed};
    tls::ReplayedSession session{client};
    Duration cpu_time{};
    std::size_t written_bytes = 0;
    for (std::size_t remaining_bytes = input_bytes; remaining_bytes > 0;) {
      const std::size_t byte_count = std::min<std::size_t>(remaining_bytes, random() % 3000);
      remaining_bytes -= byte_count;
      session.run_step(byte_count, [&](const tls::StepOutput& output) {
        if (const auto* bytes = std::get_if<ByteBuffer>(&output.value)) written_bytes += bytes->size();
        if (const auto* progress = std::get_if<tls::Progress>(&output.value)) {
          EXPECT_EQ(*progress, remaining_bytes == 0 ? tls::Progress::done : tls::Progress::needs_input);
          cpu_time += output.cpu;
        }
      });
    }
    EXPECT_EQ(cpu_time, expected_cpu_time);
    EXPECT_EQ(written_bytes, client.sent_messages.back().end);
  }
}

TEST(RecordingPool, KeepsTheVariationInSignatureSize) {
  const auto cells = make_replay_cells({{"cert", "ecdsa-p256"}, {"samples", "60"}});
  const auto workloads = prepare_workloads(cells, false);
  RecordingPool pool{workloads, 1};
  pool.record_handshakes([] { return false; });
  std::set<const tls::HandshakeRecording*> recordings;
  std::set<std::uint32_t> flight_sizes;
  for (int i = 0; i < 60; ++i) {
    const tls::HandshakeRecording& recording = pool.get_next_recording(0);
    recordings.insert(&recording);
    flight_sizes.insert(recording.sessions[Side::server].sent_messages.back().end);
  }
  EXPECT_EQ(recordings.size(), 60);
  EXPECT_GT(flight_sizes.size(), 1);
}

}  // namespace
}  // namespace pqshake::tcp
