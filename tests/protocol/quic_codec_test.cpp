#include <gtest/gtest.h>

#include <random>
#include <set>

#include "protocol/build.h"
#include "protocol/quic_frame.h"
#include "protocol/quic_packet.h"

namespace pqshake::protocol {
namespace {

// RFC 9000, appendix A.1.
TEST(QuicInteger, ReadsEachWidth) {
  const ByteBuffer bytes{0xc2, 0x19, 0x7c, 0x5e, 0xff, 0x14, 0xe8, 0x8c,
                         0x9d, 0x7f, 0x3e, 0x7d, 0x7b, 0xbd, 0x25, 0x40};
  ByteReader in{bytes};
  for (const std::uint64_t expected : {151'288'809'941'952'652ULL, 494'878'333ULL, 15'293ULL, 37ULL})
    EXPECT_EQ(read_quic_integer(in), expected);
  EXPECT_FALSE(read_quic_integer(in));
}

TEST(QuicFrame, AcknowledgesExactlyItsRanges) {
  // Largest 20, delay 0, two more ranges; 18 to 20, then 14 to 15, then 3.
  const ByteBuffer bytes{0x02, 20, 0, 2, 2, 1, 1, 9, 0, 0x01};
  ByteReader in{bytes};
  const auto frame = read_quic_frame(in);
  ASSERT_TRUE(frame);
  std::set<std::uint64_t> numbers;
  for (std::uint64_t number = 0; number < 30; ++number) {
    if (acknowledges_packet(frame->data, number)) numbers.insert(number);
  }
  EXPECT_EQ(numbers, (std::set<std::uint64_t>{3, 14, 15, 18, 19, 20}));
  EXPECT_EQ(read_quic_frame(in)->type, QuicFrame::Type::ping);
}

TEST(QuicCodec, StaysInsideRandomInput) {
  std::mt19937 random{19};
  int accepted_count = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    ByteBuffer bytes{static_cast<std::uint8_t>(0x80U | random()), 0, 0, 0, 1};
    for (std::size_t count = random() % 100; count > 0; --count)
      bytes.push_back(random() % (count % 4 == 0 ? 256 : 24));
    if (const auto header = parse_quic_header(bytes)) {
      ++accepted_count;
      ASSERT_LE(header->number_offset + quic_tag_bytes, header->packet_bytes);
      ASSERT_LE(header->packet_bytes, bytes.size());
    }
    ByteReader in{ByteView{bytes}.subspan(5)};
    for (std::size_t left = bytes.size(); const auto frame = read_quic_frame(in); left = in.get_remaining().size()) {
      ASSERT_LT(in.get_remaining().size() + frame->data.size(), left);
    }
  }
  EXPECT_GT(accepted_count, 100);
}

TEST(UdpDatagram, ReadsBackWhatWasBuilt) {
  const ByteBuffer payload{1, 2, 3};
  for (const IpVersion version : {IpVersion::v4, IpVersion::v6}) {
    const SocketAddress client = make_example_address(Side::client, version);
    const ByteBuffer packet = build_udp_packet(client, make_example_address(Side::server, version), payload);
    const auto datagram = parse_datagram(ByteView{packet}.first(packet.size() - 1));
    ASSERT_TRUE(datagram);
    EXPECT_EQ(datagram->source, client);
    EXPECT_EQ(datagram->payload_bytes, 3U);
    EXPECT_EQ(datagram->payload.size(), 2U);
    EXPECT_FALSE(parse_segment(packet));
  }
}

}  // namespace
}  // namespace pqshake::protocol
