#include "report/exec.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "report/render.h"

namespace pqshake::report {
namespace {

TEST(ExecReport, DescribesLaterTlsOnlyIfThereIsAny) {
  std::vector<Cell> cells(1);
  cells.front().handshake.shares = {"x25519"};
  analysis::LaterTls later;
  later.add_sample(std::nullopt, 0);
  EXPECT_TRUE(build_later_tls_document(cells, {{0, later}}).is_empty());

  later.add_sample(capture::LaterExchanges{.kind = capture::LaterExchanges::Kind::renegotiation, .round_trip_count = 2},
                   3);
  const std::string text = render_text(build_later_tls_document(cells, {{0, later}}), {.line_width = 1000});
  EXPECT_THAT(text, testing::HasSubstr("More TLS followed the timed handshake in 1 of 2 successful samples"));
  EXPECT_THAT(text, testing::HasSubstr("They include a renegotiation"));
  EXPECT_THAT(text, testing::HasSubstr("more handshakes began after the timed one: 3 in the first"));
}

}  // namespace
}  // namespace pqshake::report
