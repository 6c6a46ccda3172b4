#include "workflow/campaign.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/output_file.h"
#include "model/blocks.h"
#include "model/classification.h"
#include "store/results_file.h"

namespace pqshake::workflow {
namespace {

using namespace std::chrono_literals;

/// Sample `i` succeeds in `i + 1` ms if `script[i]` is `o`, fails if it is `x`, and times out if it is `t`.
class ScriptedSource final : public SampleSource {
 public:
  explicit ScriptedSource(std::string script) : script_{std::move(script)} {
    cell.samples = script_.size();
    cell.batches = 1;
  }

  [[nodiscard]] Environment describe_environment() const override { return {{"script", script_}}; }
  [[nodiscard]] bool is_serial() const override { return true; }
  [[nodiscard]] std::size_t get_max_unconfirmed_count() const override { return max_unconfirmed_count; }

  void measure_blocks(std::span<const Block> blocks, const SampleReceiver& receiver) override {
    for (const Block& block : blocks) {
      for (std::uint32_t index = block.first; index < block.first + block.count; ++index) {
        ++started_count;
        if (receiver({make_record(index)}) != RunControl::proceed) return;
      }
    }
  }

  [[nodiscard]] std::optional<std::string> check_peer() override {
    ++check_count;
    return peer_error;
  }

  [[nodiscard]] std::vector<Block> list_blocks() const { return list_all_blocks({&cell, 1}); }

  Cell cell;
  std::size_t max_unconfirmed_count = 3;
  std::optional<std::string> peer_error;
  int started_count = 0;
  int check_count = 0;

 private:
  [[nodiscard]] SampleRecord make_record(std::uint32_t index) const {
    SampleRecord record{{.index = index}};
    if (script_[index] == 'o') {
      record.sample.client_done = (index + 1) * 1ms;
      record.peer_evidence = PeerEvidence::present;
    }
    classify_sample(record.sample, cell, script_[index] == 'x' ? std::optional{Failure{1ms, "refused"}} : std::nullopt);
    return record;
  }

  std::string script_;
};

std::string take_script(MemorySink& sink) {
  std::string script;
  for (const Sample& sample : sink.take_samples()) script += std::string_view{"otx"}[std::to_underlying(sample.status)];
  return script;
}

TEST(Campaign, StoresFailuresThatALaterSuccessOrAPeerCheckConfirms) {
  ScriptedSource source{"xxoxxxox"};
  MemorySink sink;
  EXPECT_EQ(run_campaign(source, source.list_blocks(), sink), 8);
  EXPECT_EQ(take_script(sink), "xxoxxxox");
  EXPECT_EQ(source.check_count, 2);  // After three failures in a row, and at the end.
}

TEST(Campaign, StopsAndDiscardsTheFailuresOfAStoppedPeer) {
  ScriptedSource source{"oxoxxxxxx"};
  source.peer_error = "the server exited";
  MemorySink sink;
  EXPECT_THROW(run_campaign(source, source.list_blocks(), sink), Error);
  EXPECT_EQ(take_script(sink), "oxo");
  EXPECT_EQ(source.started_count, 6);
}

TEST(Campaign, ChecksThePeerEarlierAfterTimeouts) {
  ScriptedSource source{"otttt"};
  source.peer_error = "the server exited";
  MemorySink sink;
  EXPECT_THROW(run_campaign(source, source.list_blocks(), sink), Error);
  EXPECT_EQ(source.started_count, 3);
}

TEST(Campaign, HoldsNothingBackWithoutAnExternalPeer) {
  ScriptedSource source{"xtxx"};
  source.max_unconfirmed_count = 0;
  MemorySink sink;
  EXPECT_EQ(run_campaign(source, source.list_blocks(), sink), 4);
  EXPECT_EQ(source.check_count, 0);
}

TEST(Campaign, RecordsASessionThatEndedUnlessItWasAborted) {
  for (const RunControl control : {RunControl::drain, RunControl::abort}) {
    ScriptedSource source{"oxoo"};
    const TemporaryFile file{std::filesystem::temp_directory_path()};
    {
      store::Writer writer{file.get_path(), IfExists::replace, {.plan = {.cells = {source.cell}}}};
      FileSink sink{writer, "pqshake run"};
      run_campaign(source, source.list_blocks(), sink,
                   [&](std::int64_t finished_count) { return finished_count < 2 ? RunControl::proceed : control; });
    }
    const store::ResultsFile results{file.get_path()};
    const bool is_drained = control == RunControl::drain;
    ASSERT_EQ(results.get_sessions().size(), 1U);
    const RunSession& session = results.get_sessions().front();
    EXPECT_EQ(session.ended, is_drained);
    EXPECT_TRUE(session.serial);
    EXPECT_TRUE(std::ranges::contains(session.environment, Environment::value_type{"script", "oxoo"}));
    EXPECT_EQ(results.read_outcomes(Selection::all).front().samples.size(), is_drained ? 2U : 1U);
  }
}

}  // namespace
}  // namespace pqshake::workflow
