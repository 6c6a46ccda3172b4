// The builders of anatomy, thresholds, drops and inspect, on synthetic results.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "analysis/synthetic_surveys.h"
#include "report/anatomy.h"
#include "report/capture_summary.h"
#include "report/drops.h"
#include "report/inspect.h"
#include "report/render.h"
#include "report/thresholds.h"

namespace pqshake::report {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

SurveyLayout make_test_layout(Graphics graphics) {
  return {.graphics = graphics, .labels = {{"hybrid", "series", "view"}}};
}

std::vector<std::vector<Field>> get_first_figure_rows(const Document& document) {
  return std::get<Figure>(document.get_blocks().at(0).content).rows;
}

TEST(ThresholdsDocument, StatesTheSameFactsWithEitherGraphics) {
  const std::array results{synthetic::make_cell_thresholds()};
  for (const Graphics graphics : {Graphics::characters, Graphics::charts}) {
    const std::string text = render_text(build_thresholds_document(results, make_test_layout(graphics)));
    EXPECT_THAT(text, HasSubstr("MTU 576 to 1500, each change confirmed on both sides, by 24 real handshakes\n"));
    EXPECT_THAT(text, HasSubstr("1 from 1452, 2 from 752, 3 below\n"));
    EXPECT_THAT(text, HasSubstr("7 from 953 (952) [below it +1 RTT], 11 below\n"));
    EXPECT_THAT(text, ContainsRegex("from a browser .*2 from 1052, 3 below"));
    EXPECT_THAT(text, HasSubstr("hybrid: the handshake fails at MTU 576 to 600.\n"));
    EXPECT_THAT(text, ContainsRegex("hybrid +1 seg +48 B +fails\n"));
    EXPECT_EQ(text.contains("xxx│3──"), graphics == Graphics::characters) << text;
  }
}

TEST(ThresholdsDocument, ChartsTheCornersOfEachFlight) {
  const std::array results{synthetic::make_cell_thresholds()};
  const auto rows = get_first_figure_rows(build_thresholds_document(results, make_test_layout(Graphics::charts)));
  ASSERT_EQ(rows.size(), 7U);
  EXPECT_EQ(rows[0], (std::vector<Field>{"view", "series", "ClientHello", 576, 3, 0, Field{}, 10, "segments"}));
  EXPECT_EQ(rows[2], (std::vector<Field>{"view", "series", "ClientHello", 1452, 1, 0, "segment", 10, "segments"}));
  EXPECT_EQ(rows[5],
            (std::vector<Field>{"view", "series", "Server's flight", 953, 7, 0, "round trip", 10, "segments"}));
}

TEST(SegmentLimit, WarnsOfOtherHellosOnlyIfTheOwnHelloFits) {
  std::array results{synthetic::make_cell_thresholds()};
  results[0].own_path = {.mtu = 1280, .completes = true, .flights = {{.hello_segments = 2}}};
  results[0].other_hellos[0].own_path = {.mtu = 1280, .completes = true, .flights = {{.hello_segments = 3}}};
  const auto check_limit = [&](int max_segments) {
    const analysis::Requirements requirements{.max_hello_segments = max_segments};
    return format_requirement_violations(results, find_requirement_violations(results, requirements), requirements);
  };
  EXPECT_EQ(check_limit(3), "");
  EXPECT_EQ(check_limit(2),
            "warning: X25519MLKEM768 from a browser: the ClientHello needs 3 segments at MTU 1280, more than 2\n");
  EXPECT_EQ(check_limit(1), "X25519MLKEM768: the ClientHello needs 2 segments at MTU 1280, more than 1\n");
  results[0].own_path.completes = false;
  EXPECT_EQ(check_limit(3), "X25519MLKEM768: the handshake fails at MTU 1280\n");
}

TEST(DropsDocument, StatesTheSameFactsWithEitherGraphics) {
  const std::array maps{synthetic::make_drop_map()};
  for (const Graphics graphics : {Graphics::characters, Graphics::charts}) {
    const std::string text = render_text(build_drops_document(maps, make_test_layout(graphics)));
    EXPECT_THAT(text, HasSubstr("hybrid: 100.5 ms without loss\n"));
    EXPECT_THAT(text, ContainsRegex("up +0 +SYN +timed out +timed out +none in time\n"));
    EXPECT_THAT(text, ContainsRegex("up +1 +ACK +· +· +none needed\n"));
    EXPECT_THAT(text, ContainsRegex("down +2 +ServerHello +[+]250.* tail-loss probe, then fast retransmit\n"));
  }
}

TEST(DropsDocument, ChartsEachDropByItsFirstRecoveryStep) {
  const std::array maps{synthetic::make_drop_map()};
  const auto rows = get_first_figure_rows(build_drops_document(maps, make_test_layout(Graphics::charts)));
  ASSERT_EQ(rows.size(), 3U);
  EXPECT_EQ(rows[0][5], Field{"none in time"});
  EXPECT_EQ(rows[1][5], Field{"none needed"});
  EXPECT_EQ(std::vector(rows[2].begin(), rows[2].end() - 1),
            (std::vector<Field>{"hybrid", "Server to client", 2, "ServerHello", 250.25, "tail-loss probe"}));
  EXPECT_LT(rows[2][6], rows[1][6]);
  EXPECT_LT(rows[1][6], rows[0][6]);
}

TEST(DropsDocument, QualifiesAPredictionThatHasTimeoutsOrDoubleLosses) {
  std::array maps{synthetic::make_drop_map()};
  maps[0].predictions = {analysis::predict_loss(maps[0], {{Probability{0.5}, Probability{0.5}}})};
  const std::string text =
      render_text(build_drops_document(maps, make_test_layout(Graphics::characters)), {.line_width = 1000});
  EXPECT_THAT(text, HasSubstr("At 50% loss each way"));
  EXPECT_THAT(text, HasSubstr("a mean of 475.4 ms"));  // 100.5 + (499.5 + 250.25) / 2
  EXPECT_THAT(text, HasSubstr("The mean is at least that"));
  EXPECT_THAT(text, HasSubstr("since 50% would lose two packets or more"));
}

TEST(AnatomyDocument, ShowsLayersSegmentsAndFailures) {
  std::vector<analysis::HandshakeAnatomy> anatomies(
      2, {.cell = synthetic::make_hybrid_cell(), .connection = synthetic::make_split_hello_connection()});
  anatomies[1].cell.tcp.initcwnd = 1;
  anatomies[1].connection.initial_window = 1;
  anatomies[1].status = Status::timeout;
  anatomies[1].reason = "no reply";
  const std::string text = render_text(build_anatomy_document(anatomies));
  EXPECT_THAT(text, ContainsRegex("ML-KEM-768 public key +1184 +1184\n"));
  EXPECT_THAT(text, ContainsRegex("as segments +1000[+]500 +1000[+]500\n"));
  EXPECT_THAT(text, ContainsRegex("= IP bytes +1604 +1604\n"));
  EXPECT_THAT(text, HasSubstr("ClientHello, in segments of up to 1000 bytes\n"));
  EXPECT_THAT(text, ContainsRegex("initcwnd=10 +1500 B .* 2 seg, 500 B free\n"));
  EXPECT_THAT(text, HasSubstr("2 seg, window 1\n"));
  EXPECT_THAT(text, HasSubstr("X25519MLKEM768 initcwnd=1 did not complete: no reply\n"));
}

TEST(LayerBytesDocument, ChartsFiveLayersForEachSide) {
  const analysis::FlightBytes hello{
      .segment_count = 2, .payload_bytes = 1500, .header_bytes = 104, .messages = {{"ClientHello", 1495, 1216}}};
  const std::vector<std::vector<analysis::FlightBytes>> handshakes(1, std::vector{hello});
  const Document document = build_layer_bytes_document(handshakes, make_test_layout(Graphics::charts), true);
  const auto rows = get_first_figure_rows(document);
  ASSERT_EQ(rows.size(), 10U);
  EXPECT_EQ(rows[0], (std::vector<Field>{"hybrid", "Client to server", 2, "key shares", 1216, "segments"}));
  EXPECT_THAT(render_text(document), ContainsRegex("hybrid +client +2 +1,216 +0 +279 +5 +104\n"));
}

TEST(ConnectionDocument, EscapesTheServerNameAndShowsLayersOnRequest) {
  capture::CapturedHandshake connection = synthetic::make_split_hello_connection();
  connection.flights[0].messages[0].facts.server_name = "a\x1b[2J";
  connection.findings.push_back({"reset", capture::CaptureFinding::Severity::problem, "The server sent a reset."});
  const std::string text = render_text(build_connection_document(connection, ConnectionDetail::flights));
  EXPECT_THAT(text, HasSubstr("  a\\x1b[2J  from packet 7\n"));
  EXPECT_THAT(text, HasSubstr("  shares   X25519MLKEM768 (4588) 1216 B\n"));
  EXPECT_THAT(text, HasSubstr("  problem: The server sent a reset.\n"));
  EXPECT_THAT(text, Not(HasSubstr("IP bytes")));
  EXPECT_THAT(render_text(build_connection_document(connection, ConnectionDetail::layers)),
              ContainsRegex("= IP bytes +1604\n"));
}

TEST(CaptureSummaryDocument, RanksServerNamesAndTruncatesTheList) {
  analysis::CaptureSummary summary{.packets = 5000, .handshakes = 55, .complete = 53, .with_problems = 1};
  for (std::uint64_t count = 1; count <= 10; ++count)
    summary.server_names[{.name = "host" + std::to_string(count)}] = {.handshakes = count};
  summary.server_names[{.name = "host1"}].with_problems = 1;
  const std::string totals = render_text(build_capture_summary_document(summary, CaptureDetail::totals));
  EXPECT_THAT(totals,
              HasSubstr("55 handshakes in 5,000 packets: 53 complete, 1 with problems, 1 of unknown outcome.\n"));
  EXPECT_THAT(totals, Not(HasSubstr("host1")));
  const std::string rankings = render_text(build_capture_summary_document(summary, CaptureDetail::rankings));
  EXPECT_THAT(rankings, ContainsRegex("with problems\n *host1 +1 +0 +1\n *host10 +10 "));
  EXPECT_THAT(rankings, HasSubstr("and 2 more, which --json lists"));
}

}  // namespace
}  // namespace pqshake::report
