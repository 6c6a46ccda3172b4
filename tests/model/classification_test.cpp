#include "model/classification.h"

#include <gtest/gtest.h>

namespace pqshake {
namespace {

using namespace std::chrono_literals;

Sample classify_lossy_sample(const Cell& cell, std::uint16_t last_packet_bytes,
                             const std::optional<Failure>& failure = {}) {
  Sample sample{.connected = 50ms, .client_done = 100ms};
  sample.trace.packets.push_back({.sent = 100ms, .fate = Fate::lost, .ip_bytes = last_packet_bytes});
  classify_sample(sample, cell, failure);
  return sample;
}

TEST(Classification, ALostFinishedIsNoFailure) {
  const Sample sample = classify_lossy_sample({.path = {.path_mtu = 1300}}, 132);
  EXPECT_EQ(sample.status, Status::ok);
  EXPECT_EQ(sample.total, 100ms);
}

TEST(Classification, AFlightThatCanNeverArriveIsATimeout) {
  const Sample sample = classify_lossy_sample({.path = {.path_mtu = 1300}}, 1500);
  EXPECT_EQ(sample.status, Status::timeout);
  EXPECT_EQ(sample.total, 10s);
  EXPECT_EQ(sample.reason, "waiting for the client's Finished; packets above the path MTU were dropped");
  EXPECT_EQ(classify_lossy_sample({.path = {.path_mtu = 1300, .icmp = true}}, 1500).status, Status::ok);
}

TEST(Classification, ARejectionCancelsASuccessHoweverLateItComes) {
  EXPECT_EQ(classify_lossy_sample({}, 132, Failure{150ms, "alert"}).total, 150ms);
  const Sample late = classify_lossy_sample({}, 132, Failure{11s, "alert"});
  EXPECT_EQ(late.status, Status::failed);
  EXPECT_EQ(late.total, 10s);
}

}  // namespace
}  // namespace pqshake
