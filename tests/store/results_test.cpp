#include "store/results_file.h"

#include <gtest/gtest.h>

#include "plan/plan.h"
#include "store/database.h"
#include "store/temporary_directory.h"
#include "store/writer.h"

namespace pqshake::store {
namespace {

using namespace std::chrono_literals;

Sample make_sample(std::uint32_t cell, std::uint32_t index) {
  Sample sample{.cell = cell,
                .index = index,
                .total = 100'250us,
                .connected = 50ms,
                .client_done = 100'250us,
                .negotiated_group = "x25519"};
  sample.trace.packets.push_back({.arrived = 25ms, .ip_bytes = 60, .flags = 2});
  return sample;
}

class ResultsFileTest : public testing::Test {
 protected:
  ResultsFileTest() {
    for (Cell& cell : header.plan.cells) cell.loss_key = get_stream_key(cell).get_bits();
    header.plan.title = "'; DROP TABLE cells; --";
    header.plan.cells[1].cpu[Side::client] = {.profile = "/pi.toml", .turns = {{1234567ns, 5us}, {2ms}}};
  }

  Writer start_session(const std::filesystem::path& file, const std::string& host = "alpha") {
    Writer writer{file, IfExists::refuse, header};
    writer.begin_session({.host = host, .command_line = "pqshake run", .environment = {{"kernel", host}}});
    return writer;
  }

  std::string query_text(std::string_view query) { return Statement{Database{path}, query}.read_scalar<std::string>(); }

  TemporaryDirectory directory;
  std::filesystem::path path = directory / "results.db";
  RunHeader header{plan::make_plan({.flags = {{"group", "x25519,hqc3"}, {"path", "lte"}, {"samples", "20"}}})};
};

TEST_F(ResultsFileTest, RoundTripsPlanSessionAndSamples) {
  Writer writer = start_session(path);
  writer.add_sample(make_sample(1, 7));
  writer.put_document("anatomy", "{}");
  writer.finish_session();

  const ResultsFile results{path};
  EXPECT_EQ(results.get_header().plan.cells, header.plan.cells);
  EXPECT_EQ(results.get_header().plan.experiments, header.plan.experiments);
  EXPECT_EQ(results.get_header().plan.title, header.plan.title);
  EXPECT_EQ(results.get_header().plan.drawn_seed, header.plan.drawn_seed);
  EXPECT_TRUE(results.get_sessions()[0].ended);
  EXPECT_EQ(results.get_sessions()[0].environment, (Environment{{"kernel", "alpha"}}));
  EXPECT_EQ(results.read_documents().at("anatomy"), "{}");
  const StoredSample stored = results.load_sample(1);
  EXPECT_EQ(stored.sample.trace, make_sample(1, 7).trace);
  EXPECT_EQ(stored.facts, get_sample_facts(make_sample(1, 7)));
  EXPECT_EQ(stored.sample.server_done, std::nullopt);
  EXPECT_REFUSED(results.load_sample(2), "no sample 2");
  EXPECT_EQ(
      query_text(R"(SELECT "group" || ' ' || tls_ms || ' ' || status || ' ' || path || ' ' || host FROM samples)"),
      "hqc3 50.25 ok lte alpha");
}

TEST_F(ResultsFileTest, KeepsSupersededAttemptsAndRechecksOutOfTheView) {
  Writer writer = start_session(path);
  Sample disturbed = make_sample(0, 0);
  disturbed.superseded = true;
  writer.add_sample(disturbed);
  writer.add_sample(make_sample(0, 0));
  const Recheck recheck{header.plan.cells[0], 0, 3};
  writer.add_sample(make_sample(writer.add_recheck(recheck), 0));
  EXPECT_THROW(writer.add_sample(make_sample(0, 0)), Error);
  writer.finish_session();

  const ResultsFile results{path};
  EXPECT_EQ(results.get_cells().size(), 2U);
  EXPECT_EQ(results.get_rechecks()[0], recheck);
  const auto outcomes = results.read_outcomes();
  EXPECT_EQ(outcomes[0].superseded, 1);
  EXPECT_EQ(outcomes[0].samples.size(), 1U);
  EXPECT_EQ(outcomes[2].samples.size(), 1U);
  EXPECT_EQ(query_text("SELECT group_concat(id) FROM samples"), "2");
  EXPECT_EQ(query_text("SELECT group_concat(id) FROM recheck_samples"), "3");
}

TEST_F(ResultsFileTest, ReadsAndContinuesFileThatPredatesASetting) {
  start_session(path).finish_session();
  Database{path}.execute_sql(R"(
      DROP VIEW samples;
      DROP VIEW recheck_samples;
      CREATE VIEW samples AS SELECT cell FROM cells;
      CREATE VIEW recheck_samples AS SELECT cell FROM cells;
      ALTER TABLE cells DROP COLUMN initcwnd;
      ALTER TABLE cells DROP COLUMN mss_clamp;
      UPDATE cells SET settings = replace(settings, 'initcwnd=10' || char(10), ''))");
  EXPECT_EQ(ResultsFile{path}.get_header().plan.cells, header.plan.cells);

  Writer writer{path};
  writer.begin_session({});
  writer.add_sample(make_sample(0, 0));
  writer.add_sample(make_sample(writer.add_recheck({header.plan.cells[0], 0, 3}), 0));
  writer.finish_session();
  EXPECT_EQ(query_text("SELECT initcwnd FROM samples"), "10");
  EXPECT_EQ(query_text("SELECT initcwnd FROM recheck_samples"), "10");
  EXPECT_EQ(query_text("SELECT type FROM pragma_table_info('cells') WHERE name = 'mss_clamp'"), "INTEGER");
}

TEST_F(ResultsFileTest, StoresNullForFieldsUnknownToRemoteTargets) {
  header.source = RunKind::target;
  Writer writer = start_session(path);
  writer.add_sample({.total = 30ms}, SampleFacts{.resumed = false});
  writer.finish_session();
  EXPECT_EQ(
      query_text("SELECT total_ms FROM samples WHERE coalesce(rtt_ms, mtu, cert, drops_up, server_cpu_ms) IS NULL"),
      "30.0");
  EXPECT_EQ(ResultsFile{path}.load_sample(1).facts, SampleFacts{.resumed = false});
}

TEST_F(ResultsFileTest, ReaderSeesSnapshotAndDoesNotBlockWriter) {
  {
    Writer first = start_session(path);
    first.add_sample(make_sample(0, 5));
    first.add_sample(make_sample(0, 2));
    first.finish_session();
  }
  const ResultsFile results{path};
  Writer writer{path};
  std::vector<std::uint32_t> seen;
  results.for_each_sample(0, Traces::skip, [&](const StoredSample& row) {
    if (seen.empty()) writer.begin_session({});
    writer.add_sample(make_sample(0, row.sample.index + 1));
    writer.save_if_due();
    seen.push_back(row.sample.index);
  });
  writer.finish_session();
  EXPECT_EQ(seen, (std::vector<std::uint32_t>{2, 5}));
  EXPECT_EQ(results.read_outcomes()[0].samples.size(), 2U);
  EXPECT_EQ(ResultsFile{path}.read_outcomes()[0].samples.size(), 4U);
  EXPECT_EQ(results.get_sessions().size(), 1U);
}

TEST_F(ResultsFileTest, AKilledRunCountsOnlyWhatStartedBeforeItsFirstGap) {
  {
    Writer writer = start_session(path);  // Two cells, in batches of two samples.
    for (const std::uint32_t index : {0U, 1U, 2U, 3U, 4U, 5U}) writer.add_sample(make_sample(0, index));
    for (const std::uint32_t index : {0U, 1U, 2U, 4U, 5U}) writer.add_sample(make_sample(1, index));
    writer.commit_samples();
  }
  const ResultsFile results{path};
  for (const std::uint32_t cell : {0U, 1U}) {
    std::vector<std::uint32_t> indices;
    results.for_each_sample(cell, Traces::skip, [&](const StoredSample& row) { indices.push_back(row.sample.index); });
    EXPECT_EQ(indices, (std::vector<std::uint32_t>{0, 1, 2}));
    EXPECT_EQ(results.read_outcomes()[cell].samples.size(), 3U);
  }
  EXPECT_EQ(results.read_outcomes(Selection::all)[0].samples.size(), 6U);
}

TEST_F(ResultsFileTest, KeepsTheReasonForEachRerunAndRefusesAnUnknownTraceVersion) {
  Writer writer = start_session(path);
  Sample sample = make_sample(0, 0);
  sample.superseded = sample.disturbed = true;
  sample.disturbance = "late-write";
  writer.add_sample(sample);
  writer.finish_session();
  EXPECT_EQ(ResultsFile{path}.read_outcomes()[0].rerun_reasons.at("late-write"), 1);
  Database{path}.execute_sql("UPDATE traces SET version = 99; ALTER TABLE attempts ADD COLUMN note TEXT");
  EXPECT_REFUSED(ResultsFile{path}.load_sample(1), "version=99");
}

TEST_F(ResultsFileTest, AllowsOneWriterAndRequiresForceToReplace) {
  {
    const Writer writer = start_session(path);
    EXPECT_REFUSED(Writer{path}, "another run is writing");
    EXPECT_REFUSED(Writer(path, IfExists::replace, header), "another run is writing");
  }
  EXPECT_REFUSED(start_session(path), "--force");
  EXPECT_EQ(Writer(path, IfExists::number, header).get_path(), directory / "results-2.db");
  EXPECT_EQ(Writer(path, IfExists::replace, header).get_path(), path);
  EXPECT_TRUE(ResultsFile{path}.get_sessions().empty());
}

TEST_F(ResultsFileTest, RejectsForeignTruncatedAndNewerFilesWithoutModifyingThem) {
  start_session(path).finish_session();
  const std::string original = directory.read("results.db");
  const auto alter_byte = [&](std::size_t offset) { return std::string{original}.replace(offset, 1, "\x03"); };
  const std::vector<std::pair<std::string, std::string>> cases{{"", "empty"},
                                                               {"group = 'x25519'", "not a pqshake results file"},
                                                               {alter_byte(68), "not a pqshake results file"},
                                                               {alter_byte(63), "format 3"},
                                                               {original.substr(0, original.size() / 2), "cut off"},
                                                               {original.substr(0, original.size() - 1), "cut off"}};
  for (const auto& [content, expected_message] : cases) {
    const auto bad = directory.write("bad.db", content);
    EXPECT_REFUSED(ResultsFile{bad}, expected_message);
    EXPECT_REFUSED(Writer{bad}, expected_message);
    EXPECT_TRUE(directory.read("bad.db") == content);
  }
}

TEST_F(ResultsFileTest, MergedShardsKeepTheirHostsAndTraces) {
  Writer merged{path, IfExists::refuse, header};
  for (const std::uint32_t index : {0U, 1U}) {
    const std::string host = "host" + std::to_string(index);
    Writer shard = start_session(directory / host, host);
    shard.add_sample(make_sample(0, index));
    shard.finish_session();
    merged.import_file(std::array{directory / host});
  }
  EXPECT_EQ(query_text("SELECT group_concat(sample || host) FROM samples"), "0host0,1host1");
  EXPECT_EQ(ResultsFile{path}.load_sample(2).sample.trace, make_sample(0, 1).trace);
  EXPECT_EQ(ResultsFile{path}.get_sessions()[1].environment[0].second, "host1");
}

}  // namespace
}  // namespace pqshake::store
