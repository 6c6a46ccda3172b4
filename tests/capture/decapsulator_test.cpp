#include "capture/decapsulator.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "capture/fragment_reassembler.h"
#include "capture/ip_header.h"

namespace pqshake::capture {
namespace {

using UnreadCounts = std::map<std::string, std::uint64_t>;
constexpr LinkType raw_ip_link{101};

void write_u16(ByteBuffer& bytes, std::size_t offset, std::size_t value) {
  bytes.at(offset) = value >> 8U & 0xffU;
  bytes.at(offset + 1) = value & 0xffU;
}

ByteBuffer make_ip_packet(IpVersion version, std::uint8_t protocol, ByteView payload) {
  const bool is_ipv4 = version == IpVersion::v4;
  ByteBuffer packet(protocol::get_ip_header_bytes(version));
  packet.front() = is_ipv4 ? 0x45 : 0x60;
  packet.at(is_ipv4 ? 9 : 6) = protocol;
  packet.back() = 1;
  packet.append_range(payload);
  write_u16(packet, is_ipv4 ? 2 : 4, is_ipv4 ? packet.size() : payload.size());
  return packet;
}

ByteBuffer make_udp_packet(std::uint16_t port, ByteBuffer payload, std::size_t payload_bytes = 40) {
  payload.resize(payload_bytes, 0x99);
  ByteBuffer datagram(8);
  datagram.append_range(payload);
  write_u16(datagram, 0, 50'000);
  write_u16(datagram, 2, port);
  write_u16(datagram, 4, datagram.size());
  return make_ip_packet(IpVersion::v4, 17, datagram);
}

ByteBuffer generate_tcp_segment(std::mt19937& random, std::size_t size) {
  ByteBuffer segment(size);
  std::ranges::generate(segment, [&] { return static_cast<std::uint8_t>(random()); });
  segment.at(12) = 0x50;
  return segment;
}

/// The fragment of `segment` from `begin` to `end`.
ByteBuffer make_fragment(IpVersion version, ByteView segment, std::size_t begin, std::size_t end,
                         std::uint16_t identification = 1) {
  const bool has_more = end < segment.size();
  const ByteView data = segment.subspan(begin, end - begin);
  if (version == IpVersion::v4) {
    ByteBuffer packet = make_ip_packet(version, 6, data);
    write_u16(packet, 4, identification);
    write_u16(packet, 6, begin / 8 | (has_more ? 0x2000U : 0));
    return packet;
  }
  ByteBuffer payload{6, 0, 0, 0, 0, 0, 0, 0};
  write_u16(payload, 2, begin | (has_more ? 1U : 0));
  write_u16(payload, 6, identification);
  payload.append_range(data);
  return make_ip_packet(version, 44, payload);
}

class Decapsulation : public ::testing::Test {
 protected:
  /// Returns the innermost packet, or an empty buffer.
  ByteBuffer extract_packet(ByteView frame, std::size_t snap_length = SIZE_MAX, LinkType link_type = raw_ip_link) {
    const auto packets =
        decapsulator.extract_packets({link_type, now, frame.first(std::min(snap_length, frame.size())), frame.size()});
    if (packets.empty()) return {};
    ByteBuffer packet{std::from_range, packets.front()};
    // The expected packets have the IPv4 identification 0.
    if (packet.size() > 5 && packet[0] >> 4U == 4) packet[4] = packet[5] = 0;
    return packet;
  }

  Decapsulator decapsulator;
  Duration now{};
  std::mt19937 random_engine{1};
};

TEST_F(Decapsulation, ReassemblesShuffledOverlappingFragmentsExactlyWhenAllBytesHaveArrived) {
  for (std::uint16_t round = 0; round < 500; ++round) {
    const IpVersion version = round % 2 == 0 ? IpVersion::v4 : IpVersion::v6;
    const ByteBuffer segment = generate_tcp_segment(random_engine, 100 + random_engine() % 3000);
    const std::size_t unit_count = (segment.size() + 7) / 8;
    std::vector<bool> has_arrived(unit_count);
    for (bool is_complete = false; !is_complete;) {
      const std::size_t center = random_engine() % unit_count;
      const std::size_t first = center - std::min<std::size_t>(center, random_engine() % (unit_count / 3));
      const std::size_t last = std::min(unit_count, center + 1 + random_engine() % (unit_count / 3));
      for (std::size_t unit = first; unit < last; ++unit) has_arrived[unit] = true;
      is_complete = !std::ranges::contains(has_arrived, false);
      const ByteBuffer fragment = make_fragment(version, segment, 8 * first, std::min(8 * last, segment.size()), round);
      ASSERT_EQ(extract_packet(fragment), is_complete ? make_ip_packet(version, 6, segment) : ByteBuffer{}) << round;
    }
  }
  EXPECT_EQ(decapsulator.get_unread_counts(), UnreadCounts{});
}

TEST_F(Decapsulation, TruncatedFragmentsYieldTheFullLengthAndTheCapturedPrefix) {
  const ByteBuffer segment = generate_tcp_segment(random_engine, 1500);
  EXPECT_TRUE(extract_packet(make_fragment(IpVersion::v4, segment, 1000, 1500), 128).empty());
  ByteBuffer expected = make_ip_packet(IpVersion::v4, 6, segment);
  expected.resize(128);
  EXPECT_EQ(extract_packet(make_fragment(IpVersion::v4, segment, 0, 1000), 128), expected);
}

TEST_F(Decapsulation, ADuplicateOfACompletedDatagramIsNotMixedIntoTheNextOne) {
  for (int round = 0; round < 3; ++round) {  // All have the same identification.
    const ByteBuffer segment = generate_tcp_segment(random_engine, 1500);
    const ByteBuffer first = make_fragment(IpVersion::v4, segment, 0, 1000);
    const ByteBuffer last = make_fragment(IpVersion::v4, segment, 1000, 1500);
    EXPECT_TRUE(extract_packet(first).empty());
    EXPECT_TRUE(extract_packet(first).empty());
    EXPECT_EQ(extract_packet(last), make_ip_packet(IpVersion::v4, 6, segment));
    EXPECT_TRUE(extract_packet(last).empty());
  }
  EXPECT_EQ(decapsulator.get_unread_counts(), UnreadCounts{});
}

TEST_F(Decapsulation, FragmentsFurtherApartThanTheTimeoutAreCountedAndYieldNothing) {
  const ByteBuffer segment = generate_tcp_segment(random_engine, 1500);
  EXPECT_TRUE(extract_packet(make_fragment(IpVersion::v6, segment, 0, 1000)).empty());
  now += std::chrono::seconds{31};
  EXPECT_TRUE(extract_packet(make_fragment(IpVersion::v6, segment, 1000, 1500)).empty());
  EXPECT_EQ(decapsulator.get_unread_counts(), (UnreadCounts{{"incomplete IP datagrams", 2}}));
}

TEST_F(Decapsulation, PendingFragmentsStayWithinTheMemoryLimit) {
  const ByteBuffer segment = generate_tcp_segment(random_engine, 60'000);
  FragmentReassembler reassembler;
  for (std::uint16_t identification = 0; identification < 1000; ++identification) {
    const ByteBuffer fragment = make_fragment(IpVersion::v4, segment, 59'992, 60'000, identification);
    ASSERT_FALSE(reassembler.add_fragment(*parse_ip_header(fragment), 0, now));
    ASSERT_LE(reassembler.get_pending_bytes(), FragmentReassembler::max_pending_bytes);
  }
  EXPECT_EQ(reassembler.count_unused_fragments(), 1000);
  const ByteBuffer oldest = make_fragment(IpVersion::v4, segment, 0, 59'992, 0);
  const ByteBuffer newest = make_fragment(IpVersion::v4, segment, 0, 59'992, 999);
  EXPECT_FALSE(reassembler.add_fragment(*parse_ip_header(oldest), 0, now));
  EXPECT_TRUE(reassembler.add_fragment(*parse_ip_header(newest), 0, now));
}

TEST_F(Decapsulation, ReadsSixteenNestedTunnelsAndCountsASeventeenth) {
  const ByteBuffer inner = make_ip_packet(IpVersion::v4, 6, generate_tcp_segment(random_engine, 40));
  ByteBuffer packet = inner;
  for (int depth = 0; depth < 16; ++depth) packet = make_ip_packet(IpVersion::v4, 4, packet);
  EXPECT_EQ(extract_packet(packet), inner);
  EXPECT_TRUE(extract_packet(make_ip_packet(IpVersion::v4, 4, packet)).empty());
  EXPECT_EQ(decapsulator.get_unread_counts(), (UnreadCounts{{"tunnels nested deeper than 16", 1}}));
}

TEST_F(Decapsulation, TheOuterLengthExcludesATrailerFromATruncatedInnerPacket) {
  ByteBuffer inner = make_ip_packet(IpVersion::v4, 6, generate_tcp_segment(random_engine, 1000));
  inner.resize(100);
  ByteBuffer frame = make_ip_packet(IpVersion::v6, 4, inner);
  frame.insert(frame.end(), 16, 0xff);
  EXPECT_EQ(extract_packet(frame), inner);
}

TEST_F(Decapsulation, NamesEveryFrameWithoutATcpSegment) {
  const ByteBuffer filler(60, 0x99);
  const ByteBuffer tcp = make_ip_packet(IpVersion::v4, 6, generate_tcp_segment(random_engine, 40));
  ByteBuffer arp = filler;
  write_u16(arp, 12, 0x0806);
  ByteBuffer protected_wifi = filler;
  write_u16(protected_wifi, 0, 0x0841);

  extract_packet(make_udp_packet(9000, {22, 0xfe, 0xfd}));
  extract_packet(make_udp_packet(9000, {0xc3, 0, 0, 0, 1}));
  extract_packet(make_udp_packet(443, {0x45}));
  extract_packet(make_udp_packet(9000, {1, 0, 0, 0}, 148));
  extract_packet(make_udp_packet(53, {}));
  extract_packet(make_udp_packet(9000, {8, 0, 0, 0, 0, 0, 1, 0}));  // A VXLAN header without an Ethernet frame.
  extract_packet(make_udp_packet(4500, {}));
  extract_packet(make_ip_packet(IpVersion::v6, 50, filler));
  extract_packet(make_ip_packet(IpVersion::v6, 58, filler));
  extract_packet(arp, SIZE_MAX, LinkType{1});
  extract_packet(protected_wifi, SIZE_MAX, LinkType{105});
  extract_packet(filler, SIZE_MAX, LinkType{220});
  extract_packet(filler);
  extract_packet(tcp, 30);
  extract_packet(tcp);
  EXPECT_EQ(decapsulator.get_unread_counts(), (UnreadCounts{{"ARP", 1},
                                                            {"DNS", 1},
                                                            {"DTLS", 1},
                                                            {"ESP", 2},
                                                            {"ICMP", 1},
                                                            {"QUIC", 2},
                                                            {"WireGuard", 1},
                                                            {"cut before the TCP header", 1},
                                                            {"encrypted Wi-Fi", 1},
                                                            {"link type 220 (USB)", 1},
                                                            {"malformed packets", 1},
                                                            {"other UDP", 1}}));
}

TEST_F(Decapsulation, RandomUdpPayloadsAreNotTakenForTunnels) {
  constexpr std::uint64_t datagram_count = 20'000;
  for (std::uint64_t index = 0; index < datagram_count; ++index) {
    extract_packet(make_udp_packet(9000, generate_tcp_segment(random_engine, 100), 100));
  }
  UnreadCounts counts = decapsulator.get_unread_counts();
  EXPECT_EQ(counts["other UDP"] + counts["DTLS"], datagram_count);
}

}  // namespace
}  // namespace pqshake::capture
