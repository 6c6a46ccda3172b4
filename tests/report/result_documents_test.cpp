// The documents and the JSON of each result, from synthetic samples.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "report/batches.h"
#include "report/comparison.h"
#include "report/explain.h"
#include "report/html/report_document.h"
#include "report/render.h"
#include "report/summary.h"
#include "report/synthetic_results.h"

namespace pqshake::report {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

class ResultDocuments : public testing::Test {
 protected:
  ResultDocuments() {
    results.add_cell("x25519", {1ms, 1ms});
    results.add_cell("hqc3", {5ms, 5ms});
  }

  [[nodiscard]] analysis::Explanation make_explanation() const {
    return analysis::explain_results(results, analysis::summarize_cells(results));
  }

  [[nodiscard]] Document build_summary() const {
    return build_summary_document(results, analysis::summarize_cells(results));
  }

  [[nodiscard]] std::string render_report() const {
    return find_output_format("html").render(
        build_report_document(results, make_explanation(), analysis::analyze_batches(results)), {});
  }

  SyntheticResults results;
};

TEST_F(ResultDocuments, SummaryHasPercentilesDifferencesAndTotals) {
  EXPECT_EQ(render_text(build_summary()),
            "cert ecdsa-p256, rtt 50ms; 100 handshakes each\n"
            "\n"
            "times in ms    P50                  P95                  P99            time-outs\n"
            "x25519       101.0 (101.0–101.0)  101.0 (101.0–101.0)  101.0 (too few)          0\n"
            "hqc3         105.0 (105.0–105.0)  105.0 (105.0–105.0)  105.0 (too few)          0\n"
            "\n"
            "Δ from x25519   ΔP50                    ΔP95                   Δmean\n"
            "hqc3           +4.00 (+4.00 to +4.00)  +4.00 (+4.00 to +4.00)  +4.00 (+4.00 to +4.00)\n"
            "\n"
            "In brackets: 95% intervals. Δ: difference from x25519. ≈: within noise.\n"
            "200 handshakes in 2.0 s (21 s one after another); 0% run again; seed 7.\n");
  const Json json = build_summary_json(results, analysis::summarize_cells(results));
  EXPECT_EQ(json["cells"][1]["p50_ms"], 105);
  EXPECT_EQ(json["cells"][1]["difference"]["p50"]["ms"], 4);
  EXPECT_TRUE(json["cells"][1]["p99_interval_ms"].is_null());
}

TEST_F(ResultDocuments, SummaryWarnsOfMissingAndFailedSamples) {
  results.rows.pop_back();
  results.rows[0].sample.status = Status::failed;
  results.rows[0].sample.reason = "alert \x1b[2J";
  const std::string text = render_text(build_summary());
  EXPECT_THAT(text, HasSubstr("Partial results: 199 of 200 samples."));
  EXPECT_THAT(text, HasSubstr("1 failed (x25519): alert \\x1b[2J\n"));
}

TEST_F(ResultDocuments, TerminalReportAndJsonStateTheSameFinding) {
  const std::string sentence =
      "With rtt 50ms, changing group from X25519 to HQC-3 raises the median by 4.00 ms, from 101.0 to 105.0 ms, "
      "because TLS computes for longer.";
  EXPECT_THAT(render_text(build_explanation_document(results, make_explanation()), {.line_width = 200}),
              testing::StartsWith("What the data says\n- " + sentence + '\n'));
  EXPECT_THAT(render_report(), HasSubstr(sentence));
  const Json findings = build_explanation_json(results, make_explanation())["findings"];
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0]["text"], sentence);
  EXPECT_EQ(findings[0]["setting"], "group");
  EXPECT_EQ(findings[0]["effect_ms"], 4);
}

TEST_F(ResultDocuments, ExplanationHasOnlyTheSelectedCellsAndNonzeroCauses) {
  analysis::Explanation explanation = make_explanation();
  explanation.selected_cells = {1};
  EXPECT_THAT(render_text(build_explanation_document(results, explanation)),
              HasSubstr("Where the time goes, ms           total  propag.  server\n"
                        "hqc3                     typical  105.0    100.0     5.0\n"
                        "  server: server CPU.\n"));
}

TEST_F(ResultDocuments, SampleHasALadderAndItsCauses) {
  const analysis::SampleExplanation explanation = analysis::explain_sample(results, results.load_sample(101));
  const std::string text = render_text(build_sample_document(results, explanation, {.width = 64}));
  EXPECT_THAT(text,
              testing::StartsWith("Sample 101 took 105.0 ms\nhqc3, cert ecdsa-p256, rtt 50ms; cell 1, batch 0\n"));
  EXPECT_THAT(text, HasSubstr("    50.00 │━━ ClientHello ━━━━━━━━━━━━━━━━━━━━>│ 75.00       200\n"
                              "          │                 5.00 ms server CPU █\n"));
  EXPECT_THAT(text, HasSubstr("  server CPU           5.00   4.8%"));
  EXPECT_EQ(build_sample_json(results, explanation)["packets"][3]["carries"], "ServerHello, Finished");
}

TEST_F(ResultDocuments, ComparisonNamesTheSlowerCell) {
  SyntheticResults after;
  after.add_cell("x25519", {1ms, 1ms});
  after.add_cell("hqc3", {25ms, 25ms});
  const analysis::Comparison comparison = analysis::compare_results(results, after, {});
  const std::string text = render_text(build_comparison_document(results, after, comparison));
  EXPECT_THAT(text, testing::ContainsRegex(R"(hqc3 +105\.0 +\+20\.0 \(\+20\.0 to \+20\.0\) .* slower)"));
  EXPECT_THAT(text, testing::EndsWith("\nB is slower: 1 slower, 1 same.\n"));
  EXPECT_EQ(build_comparison_json(results, comparison)["verdict"], "slower");
}

TEST_F(ResultDocuments, IncompleteComparisonHasNoVerdict) {
  SyntheticResults after;
  after.add_cell("x25519", {1ms, 1ms});
  const analysis::Comparison comparison = analysis::compare_results(results, after, {});
  const std::string text = render_text(build_comparison_document(results, after, comparison));
  EXPECT_THAT(text, HasSubstr("Not compared, being only in A: hqc3.\n\nThe comparison is incomplete"));
  EXPECT_THAT(text, Not(HasSubstr("B is the same")));
  EXPECT_EQ(build_comparison_json(results, comparison)["verdict"], "incomplete");
}

TEST_F(ResultDocuments, TerminalAndReportStateTheSameOutlierAndRecheck) {
  results.add_cell("hqc5", {1ms, 1ms, 41ms, 1ms, 1ms});
  const auto render_batches = [&] {
    return render_text(build_batches_document(results, analysis::analyze_batches(results)), {.line_width = 200});
  };
  EXPECT_THAT(render_batches(), HasSubstr("*141.0"));
  EXPECT_THAT(render_batches(), HasSubstr("'pqshake recheck' measures"));
  results.add_recheck(2, 2, {1ms, 1ms});
  EXPECT_THAT(render_batches(), Not(HasSubstr("'pqshake recheck' measures")));
  for (const std::string& output : {render_batches(), render_report()}) {
    EXPECT_THAT(output, HasSubstr("1 of 9 batches does not fit its cell"));
    EXPECT_THAT(output, HasSubstr(", batch 2: 50 of 50 took over 102.0 ms, against 0% in the other batches"));
    EXPECT_THAT(output, HasSubstr("(100 fresh samples, seed 7)"));
    EXPECT_THAT(output, HasSubstr("does not recur"));
  }
}

TEST_F(ResultDocuments, HostileNamesStayTextInEveryFormat) {
  const std::string hostile = "\x1b[2J</script><img src=x>\\input{x}";
  results.add_cell(hostile, {9ms});
  results.run_header.plan.title = hostile;
  const analysis::BatchAnalysis batches = analysis::analyze_batches(results);
  for (const Document& document :
       {build_summary(), build_explanation_document(results, make_explanation()),
        build_batches_document(results, batches),
        build_comparison_document(results, results, analysis::compare_results(results, results, {})),
        build_report_document(results, make_explanation(), batches)}) {
    for (const OutputFormat& format : get_output_formats()) {
      const std::string output = format.render(document, {});
      EXPECT_TRUE(output.contains("x1b")) << format.name;
      EXPECT_FALSE(output.contains('\x1b')) << format.name;
      if (format.name == "text" || format.name == "csv") continue;
      EXPECT_FALSE(output.contains(format.name == "latex" ? "\\input{" : "<img src=x>")) << format.name;
    }
  }
}

}  // namespace
}  // namespace pqshake::report
