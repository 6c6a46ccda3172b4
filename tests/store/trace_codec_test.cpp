#include "store/trace_codec.h"

#include <gtest/gtest.h>

#include <random>

namespace pqshake::store {
namespace {

using namespace std::chrono_literals;

Trace make_random_trace(std::mt19937& random) {
  const auto draw_below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
  const auto draw_u32 = [&] { return static_cast<std::uint32_t>(random()) >> draw_below(32); };
  const auto draw_u16 = [&] { return static_cast<std::uint16_t>(draw_u32()); };
  const auto draw_time = [&] { return Duration{std::chrono::microseconds{draw_u32()}}; };
  Trace trace;
  for (auto count = draw_below(30); count > 0; --count) {
    trace.packets.push_back(
        {draw_time(), draw_time(), draw_time() * draw_below(2), draw_time(), Direction(draw_below(2)),
         Fate(draw_below(5)), Trigger(draw_below(5)), draw_u32(), draw_u16(), draw_u16(), draw_u32(), draw_u32(),
         draw_u16(), static_cast<std::uint8_t>(draw_u32()), draw_below(2) == 0, CongestionState(draw_below(5))});
    for (auto sacks = draw_below(4); sacks > 0; --sacks) trace.packets.back().sacks.push_back({draw_u32(), draw_u32()});
    for (auto coalesced = draw_below(3); coalesced > 0; --coalesced) {
      trace.packets.back().quic.push_back({QuicPacketType(draw_below(5)), draw_below(2) == 0, draw_below(2) == 0,
                                           draw_below(2) == 0, draw_below(2) == 0, draw_u16(),
                                           std::vector<StreamRange>(draw_below(3), {draw_u32(), draw_u32()})});
    }
  }
  for (auto count = draw_below(8); count > 0; --count)
    trace.steps.push_back({Side(draw_below(2)), draw_time(), draw_time(), draw_below(40), Wakeup(draw_below(4)),
                           SendLimit(draw_below(5))});
  for (auto count = draw_below(8); count > 0; --count)
    trace.writes.push_back({draw_below(10), draw_time(), draw_u32()});
  for (auto count = draw_below(12); count > 0; --count)
    trace.messages[Side(draw_below(2))].push_back({MessageKind(draw_below(14)), draw_u32()});
  return trace;
}

TEST(TraceCodec, RoundTripsRandomTraces) {
  std::mt19937 random{1};
  for (int i = 0; i < 2000; ++i) {
    const Trace trace = make_random_trace(random);
    ASSERT_EQ(decode_trace(encode_trace(trace)), trace);
  }
}

TEST(TraceCodec, RejectsOutOfRangeFate) {
  const Trace trace{.packets = {{.fate = static_cast<Fate>(std::to_underlying(Fate::filtered) + 1)}}};
  EXPECT_THROW(std::ignore = encode_trace(trace), std::out_of_range);
}

TEST(TraceCodec, DoesNotAccumulateRoundingError) {
  Trace trace;
  for (int i = 1; i <= 1000; ++i) trace.packets.push_back({.sent = i * 1400ns, .arrived = i * 1400ns + 25ms});
  const TracedPacket last = decode_trace(encode_trace(trace))->packets.back();
  EXPECT_EQ(last.sent, 1400us);
  EXPECT_EQ(last.arrived, 26400us);
}

TEST(TraceCodec, DetectsTruncatedAndModifiedBytes) {
  std::mt19937 random{2};
  for (int i = 0; i < 2000; ++i) {
    const Trace trace = make_random_trace(random);
    ByteBuffer bytes = encode_trace(trace);
    ASSERT_FALSE(decode_trace(ByteView{bytes}.first(random() % bytes.size())));
    bytes[random() % bytes.size()] ^= 1U;
    ASSERT_NE(decode_trace(bytes), trace);
  }
}

}  // namespace
}  // namespace pqshake::store
