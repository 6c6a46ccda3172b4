#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>

#include "link/draw_index_stage.h"
#include "protocol/build.h"

namespace pqshake::link {
namespace {

/// One direction of a TCP connection with an MSS of 1460. Each method returns its packet's draw index.
class IndexedSender {
 public:
  explicit IndexedSender(std::uint32_t initial_seq) : next_seq_{initial_seq + 1} {}

  std::uint64_t send_syn() {
    constexpr std::array<std::uint8_t, 4> mss_option{2, 4, 0x05, 0xb4};
    return send_segment({.seq = next_seq_ - 1, .flags = protocol::flag::syn, .options = mss_option});
  }
  std::uint64_t send_data(std::uint32_t payload_bytes) {
    next_seq_ += payload_bytes;
    return send_last_bytes(payload_bytes);
  }
  std::uint64_t send_last_bytes(std::uint32_t payload_bytes) {
    return send_segment(
        {.payload_bytes = payload_bytes, .seq = next_seq_ - payload_bytes, .ack = ack_, .flags = protocol::flag::ack});
  }
  void receive_data(std::uint32_t payload_bytes) { ack_ += payload_bytes; }

 private:
  std::uint64_t send_segment(const protocol::TcpSegment& segment) {
    ByteBuffer datagram = protocol::build_packet(segment);
    Transit transit{.datagram = datagram};
    stage_.process_datagram(transit);
    return transit.draw_index;
  }

  DrawIndexStage stage_{{PathSpec{}, Direction::up, RandomKey{1}, 0}};
  std::uint32_t next_seq_;
  std::uint32_t ack_ = 1;
};

TEST(DrawIndexStage, AlignsHandshakesWithDifferentPacketCounts) {
  IndexedSender small{1000};
  IndexedSender large{UINT32_MAX - 2000};
  EXPECT_EQ(small.send_syn(), large.send_syn());
  EXPECT_EQ(small.send_syn(), large.send_syn());
  EXPECT_EQ(small.send_data(0), large.send_data(0));
  large.send_data(1460);
  large.send_data(1460);
  EXPECT_EQ(small.send_data(300), large.send_data(100));
  EXPECT_EQ(small.send_last_bytes(300), large.send_last_bytes(100));
  small.receive_data(800);
  large.receive_data(9000);
  for (int i = 0; i < 4; ++i) large.send_data(0);
  EXPECT_EQ(small.send_data(80), large.send_data(80));
}

// Each packet then has a draw of its own, so the loss process is that of independent draws.
TEST(DrawIndexStage, NeverRepeatsAnIndex) {
  std::mt19937 random{1};
  for (int connection = 0; connection < 200; ++connection) {
    IndexedSender sender{static_cast<std::uint32_t>(random())};
    std::set<std::uint64_t> indices{sender.send_syn()};
    for (int i = 0; i < 100; ++i) {
      if (random() % 4 == 0) sender.receive_data(random() % 3000);
      const std::uint32_t payload_bytes = std::array{0U, 100U, 1460U}[random() % 3];
      const std::uint64_t index = random() % 20 == 0  ? sender.send_syn()
                                  : random() % 5 == 0 ? sender.send_last_bytes(payload_bytes)
                                                      : sender.send_data(payload_bytes);
      ASSERT_TRUE(indices.insert(index).second);
    }
  }
}

}  // namespace
}  // namespace pqshake::link
