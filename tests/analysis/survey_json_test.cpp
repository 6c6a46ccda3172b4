#include "analysis/survey_json.h"

#include <gtest/gtest.h>

#include <array>
#include <nlohmann/json.hpp>

#include "analysis/connection_json.h"
#include "analysis/synthetic_surveys.h"
#include "store/temporary_directory.h"

namespace pqshake::analysis {
namespace {

const std::array<Cell, 2> surveyed_cells{Cell{}, synthetic::make_hybrid_cell()};

/// Stores `result` as the survey `name` of the cell at index 1.
SurveyTexts store_survey(const std::string& name, Json result) {
  return {{name, encode_survey(std::move(result), std::array{1U})}};
}

TEST(SurveyJson, RoundTripsThresholds) {
  const std::vector expected{synthetic::make_cell_thresholds()};
  const SurveyTexts texts = store_survey("thresholds", encode_thresholds(expected));
  const auto decoded = decode_thresholds_survey(texts, surveyed_cells);
  EXPECT_EQ(decoded.cell_indices, std::vector{1U});
  EXPECT_EQ(decoded.results, expected);
  EXPECT_TRUE(decode_drops_survey(texts, surveyed_cells).results.empty());
}

TEST(SurveyJson, RoundTripsDropMaps) {
  const std::vector expected{synthetic::make_drop_map()};
  EXPECT_EQ(decode_drops_survey(store_survey("drops", encode_drop_maps(expected)), surveyed_cells).results, expected);
}

TEST(SurveyJson, DecodesLayerBytesThatSumToTheIpBytes) {
  const std::array anatomies{HandshakeAnatomy{.connection = synthetic::make_split_hello_connection()}};
  const auto flights =
      decode_anatomy_survey(store_survey("anatomy", encode_anatomies(anatomies)), surveyed_cells).results.at(0);
  EXPECT_EQ(sum_layer_bytes(flights, Side::client),
            (LayerBytes{.segment_count = 2, .key_shares = 1216, .other_handshake = 279, .records = 5, .headers = 104}));
  EXPECT_EQ(anatomies[0].connection.flights[0].count_ip_bytes(), 1216U + 279 + 5 + 104);
  EXPECT_EQ(sum_layer_bytes(flights, Side::server),
            (LayerBytes{.segment_count = 1, .certificates = 795, .records = 5, .headers = 52}));
}

TEST(SurveyJson, ObservedAnatomyKeepsOneCellPerWireSettings) {
  const capture::CapturedHandshake connection = synthetic::make_split_hello_connection();
  const std::array cells{Cell{}, Cell{.path = {.rtt = std::chrono::seconds{1}}}, Cell{.tcp = {.mtu = 1280}}};
  const std::string text =
      encode_observed_anatomy_survey({{0, &connection}, {1, &connection}, {2, &connection}}, cells);
  EXPECT_EQ(decode_anatomy_survey({{"anatomy", text}}, cells).cell_indices, (std::vector{0U, 2U}));
}

TEST(SurveyJson, RejectsMalformedSurveys) {
  const auto decode_drops = [](const std::string& text) {
    return decode_drops_survey({{"drops", text}}, surveyed_cells);
  };
  EXPECT_REFUSED(decode_drops("{"), "drops survey is damaged");
  EXPECT_REFUSED(decode_drops(R"({"of_cells": [0], "maps": []})"), "drops survey is damaged");
  EXPECT_REFUSED(decode_drops(R"({"of_cells": [2]})"), "of_cells has 2, but the file has 2 cells");
}

TEST(ConnectionJson, StreamEqualsLibraryOutput) {
  capture::CapturedHandshake connection = synthetic::make_split_hello_connection();
  protocol::MessageFields& facts = connection.flights[0].messages[0].facts;
  facts.server_name = "a\"\\\x1b\x7f\xff\u00e9";
  facts.alpn = {"h2", "\n"};
  connection.flights[0].frames[0].time = std::chrono::microseconds{10'250};
  const std::string text = serialize_connection(connection);
  EXPECT_EQ(text, format_json_line(encode_connection(connection)));
  EXPECT_TRUE(text.contains(R"("server_name":"a\"\\\u001b\u007f\ufffd\u00e9")")) << text;
  EXPECT_TRUE(text.contains(R"("tcp_ms":10,)")) << text;
}

}  // namespace
}  // namespace pqshake::analysis
