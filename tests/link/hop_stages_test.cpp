// The stages that read a datagram's headers: the low-MTU hop, the middlebox and the MSS clamp.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "link/path.h"
#include "protocol/build.h"

namespace pqshake::link {
namespace {

using namespace std::chrono_literals;

constexpr protocol::SocketAddress client_address{{IpVersion::v4, {10, 0, 0, 1}}, 5000};
constexpr protocol::SocketAddress server_address{{IpVersion::v4, {10, 0, 0, 2}}, 443};

/// An IPv4 datagram from the client to the server with a UDP header and no checksums.
ByteBuffer make_udp_datagram(std::uint16_t byte_count) {
  constexpr std::uint8_t udp_protocol = 17;
  const ByteBuffer headers{0x45, 0, 0, 0, 0,  0, 0x40, 0, 64, udp_protocol, 0, 0,
                           10,   0, 0, 1, 10, 0, 0,    2, 19, 136,          1, 187};
  ByteBuffer datagram(byte_count);
  std::ranges::copy(headers, datagram.begin());
  for (const auto& [offset, length] : {std::pair<int, int>{2, byte_count}, std::pair{24, byte_count - 20}}) {
    datagram[offset] = length / 256;
    datagram[offset + 1] = length % 256;
  }
  return datagram;
}

ByteBuffer make_syn_datagram() {
  constexpr std::array<std::uint8_t, 4> mss_1460{2, 4, 0x05, 0xb4};
  return protocol::build_packet(
      {.source = client_address, .destination = server_address, .flags = protocol::flag::syn, .options = mss_1460});
}

/// The first `payload_bytes` of a 109-byte record that holds one ClientHello.
ByteBuffer make_hello_datagram(std::uint32_t payload_bytes) {
  ByteBuffer datagram = protocol::build_packet({.source = client_address,
                                                .destination = server_address,
                                                .payload_bytes = payload_bytes,
                                                .seq = 1,
                                                .flags = protocol::flag::ack});
  std::ranges::copy(ByteBuffer{22, 3, 1, 0, 104, 1, 0, 0, 100}, datagram.end() - payload_bytes);
  return datagram;
}

LinkResult send_upstream(Path& path, ByteBuffer datagram) { return path.send_datagram(Direction::up, 0ms, datagram); }

TEST(Path, CarriesUdpUnchangedThroughEveryStage) {
  Path path{
      {.rtt = 50ms, .rate = {{Rate{1'000'000}}}, .path_mtu = 1400, .mss_clamp = 1000, .middlebox = Middlebox::reset},
      RandomKey{1}};
  ByteBuffer datagram = make_udp_datagram(1250);
  const LinkResult result = path.send_datagram(Direction::up, 0ms, datagram);
  EXPECT_EQ(result.fate, Fate::delivered);
  EXPECT_EQ(result.arrival_time, 35ms);
  EXPECT_EQ(datagram, make_udp_datagram(1250));
}

TEST(LowMtuStage, ReturnsIcmpErrorThatQuotesTheUdpDatagram) {
  Path path{{.rtt = 50ms, .rate = {{Rate{1'000'000}}}, .path_mtu = 1200, .icmp = true}, RandomKey{1}};
  const ByteBuffer datagram = make_udp_datagram(1250);
  const LinkResult result = send_upstream(path, datagram);
  EXPECT_EQ(result.fate, Fate::too_big);
  ASSERT_TRUE(result.reply);
  EXPECT_EQ(result.reply->arrival_time, 10ms + 25ms);
  const ByteView reply = result.reply->datagram;
  EXPECT_TRUE(std::ranges::equal(reply.subspan(16, 4), client_address.address.get_bytes()));
  EXPECT_EQ(ByteReader{reply.subspan(20)}.read_u16("icmp.type_and_code").value(), 0x0304);
  EXPECT_EQ(ByteReader{reply.subspan(26)}.read_u16("icmp.mtu").value(), 1200);
  EXPECT_TRUE(std::ranges::equal(reply.subspan(28, 28), ByteView{datagram}.first(28)));
  EXPECT_EQ(send_upstream(path, make_udp_datagram(1200)).fate, Fate::delivered);
}

TEST(MssClampStage, OnlyLowersTheMss) {
  for (const auto& [clamp, expected_mss] : {std::pair{1000, 1000}, std::pair{2000, 1460}}) {
    ByteBuffer syn = make_syn_datagram();
    EXPECT_EQ(Path({.mss_clamp = clamp}, RandomKey{1}).send_datagram(Direction::up, 0ms, syn).fate, Fate::delivered);
    const auto option = protocol::find_option(protocol::parse_segment(syn).value(), protocol::TcpOption::mss);
    EXPECT_EQ(ByteReader{option.value()}.read_u16("mss").value(), expected_mss);
  }
}

TEST(MiddleboxStage, RejectsOnlyASplitHello) {
  for (const Middlebox action : {Middlebox::drop, Middlebox::reset}) {
    for (const bool is_split : {false, true}) {
      Path path{{.rtt = 50ms, .middlebox = action}, RandomKey{1}};
      EXPECT_EQ(send_upstream(path, make_syn_datagram()).fate, Fate::delivered);
      const LinkResult result = send_upstream(path, make_hello_datagram(is_split ? 108 : 109));
      EXPECT_EQ(result.fate, is_split ? Fate::filtered : Fate::delivered);
      EXPECT_EQ(result.reply.has_value(), is_split && action == Middlebox::reset);
    }
  }
}

}  // namespace
}  // namespace pqshake::link
