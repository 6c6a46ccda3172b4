// Records as a client sees them at a round-trip time of 50 ms, from the end of its handshake.

#include "capture/later_exchanges.h"

#include <gtest/gtest.h>

#include <vector>

namespace pqshake::capture {
namespace {

using namespace std::chrono_literals;

class LaterRecords : public ::testing::Test {
 protected:
  using enum Side;
  using enum LaterExchanges::Kind;

  [[nodiscard]] std::optional<LaterExchanges> detect_in(const std::vector<TimedRecord>& records) const {
    return detect_later_exchanges(records, parameters);
  }

  ConnectionParameters parameters{.offers_late_authentication = true, .finished_record_bytes = 74, .min_rtt = 50ms};
};

TEST_F(LaterRecords, IgnoresTicketsAndOneRequest) {
  EXPECT_FALSE(detect_in({}));
  EXPECT_FALSE(detect_in(
      {{server, 255, 50ms}, {server, 255, 50ms}, {client, 74, 90ms}, {server, 900, 140ms}, {client, 24, 141ms}}));
}

TEST_F(LaterRecords, IgnoresHttp2ControlFrames) {
  EXPECT_FALSE(detect_in({{client, 86, 0ms},
                          {client, 60, 0ms},
                          {server, 255, 50ms},
                          {server, 62, 50ms},
                          {client, 31, 51ms},
                          {server, 16406, 52ms},
                          {client, 35, 53ms},
                          {server, 16406, 104ms},
                          {client, 48, 105ms},
                          {client, 24, 105ms}}));
}

TEST_F(LaterRecords, IgnoresUploadAndRepeatedRequests) {
  EXPECT_FALSE(detect_in(
      {{client, 200, 0ms}, {server, 255, 50ms}, {client, 900, 51ms}, {server, 400, 101ms}, {client, 24, 102ms}}));
  EXPECT_FALSE(detect_in({{client, 200, 0ms},
                          {server, 900, 50ms},
                          {client, 204, 51ms},
                          {server, 900, 101ms},
                          {client, 198, 102ms},
                          {server, 900, 152ms}}));
}

TEST_F(LaterRecords, DetectsHandshakeInTunnel) {
  const auto found = detect_in({{client, 130, 0ms},
                                {server, 255, 50ms},
                                {server, 41, 51ms},
                                {client, 1600, 52ms},
                                {server, 2500, 103ms},
                                {client, 102, 104ms},
                                {client, 120, 104ms},
                                {server, 700, 155ms},
                                {client, 24, 156ms}});
  ASSERT_TRUE(found);
  EXPECT_EQ(found->kind, tunneled_handshake);
  EXPECT_EQ(found->round_trip_count, 3U);
  EXPECT_EQ(found->bytes[client], 1952U);
  EXPECT_EQ(found->bytes[server], 3496U);
  EXPECT_EQ(found->negotiation_end, 104ms);
  EXPECT_EQ(found->end, 155ms);
}

TEST_F(LaterRecords, DetectsLateCertificateOnlyIfOffered) {
  const std::vector<TimedRecord> records{{client, 100, 0ms},   {server, 120, 50ms}, {client, 8000, 52ms},
                                         {client, 3339, 52ms}, {client, 74, 53ms},  {server, 63, 104ms}};
  const auto found = detect_in(records);
  ASSERT_TRUE(found);
  EXPECT_EQ(found->kind, client_authentication);
  EXPECT_EQ(found->round_trip_count, 2U);
  parameters.offers_late_authentication = false;
  EXPECT_FALSE(detect_in(records));
}

TEST_F(LaterRecords, DetectsEmptyLateCertificate) {
  const auto found =
      detect_in({{client, 100, 0ms}, {server, 120, 50ms}, {client, 62, 51ms}, {client, 74, 51ms}, {server, 63, 102ms}});
  ASSERT_TRUE(found);
  EXPECT_EQ(found->kind, client_authentication);
}

TEST_F(LaterRecords, DetectsRenegotiationOnlyIfBothSidesChangeCipher) {
  using enum ContentType;
  parameters = {.is_tls13 = false, .min_rtt = 50ms};
  std::vector<TimedRecord> records{
      {client, 230, 0ms, handshake}, {server, 900, 50ms, handshake}, {client, 30, 51ms, change_cipher_spec}};
  EXPECT_FALSE(detect_in(records));
  records.push_back({server, 30, 101ms, change_cipher_spec});
  const auto found = detect_in(records);
  ASSERT_TRUE(found);
  EXPECT_EQ(found->kind, renegotiation);
  EXPECT_EQ(found->round_trip_count, 2U);
}

}  // namespace
}  // namespace pqshake::capture
