#include "capture/dissector.h"

#include <gtest/gtest.h>

#include "capture/fixtures.h"
#include "capture/ledger.h"
#include "protocol/build.h"

namespace pqshake::capture::testing {
namespace {

using namespace protocol::flag;

TEST(Dissector, ReadsEveryMessageOfAHybridHandshakeWithItsKeys) {
  const CapturedHandshake connection = only(in_order(hybrid_conversation()), hybrid_conversation().key_log);
  ASSERT_EQ(connection.flights.size(), 3U);
  EXPECT_EQ(message_names(connection.flights[1]),
            "ServerHello EncryptedExtensions Certificate CertificateVerify Finished");
  EXPECT_EQ(message_names(connection.flights[2]), "Finished");
  EXPECT_EQ(connection.get_client_hello().facts.server_name, "pqshake.test");
  EXPECT_EQ(connection.get_client_hello().find_item(MessageItem::Kind::key_share)->bytes, 1184U + 32);
  EXPECT_EQ(connection.find_hello(FlightKind::server)->find_item(MessageItem::Kind::key_share)->bytes, 1088U + 32);
  EXPECT_EQ(
      connection.flights[1].find_message(MessageType::certificate)->find_item(MessageItem::Kind::public_key)->bytes,
      65U);
  EXPECT_EQ(connection.get_group(), GroupId{0x11ec});
  EXPECT_EQ(connection.flights[0].get_headroom(), 1460 - hybrid_conversation().turns[0].bytes.size());
  EXPECT_TRUE(connection.complete);
  EXPECT_EQ(codes(connection), "");
}

TEST(Dissector, FindsTheSameFlightsWithoutKeysAndAccountsForEveryByteWithThem) {
  for (const HandshakeSpec& spec : varied_handshakes()) {
    const Conversation conversation = converse(spec);
    const CapturedHandshake keyed = only(in_order(conversation), conversation.key_log);
    const CapturedHandshake blind = only(in_order(conversation));
    ASSERT_EQ(keyed.flights.size(), spec.also_offer.empty() ? 3U : 5U);
    ASSERT_EQ(blind.flights.size(), keyed.flights.size());
    EXPECT_TRUE(keyed.has_last_flight && blind.has_last_flight);
    EXPECT_EQ(keyed.is_resumed(), spec.mode != Mode::full);
    for (std::size_t i = 0; i < keyed.flights.size(); ++i) {
      // The reply to early data follows the server's Finished at once, and is no part of the handshake.
      const std::size_t reply = spec.mode == Mode::early_data && i == 1 ? 5 + spec.response_bytes + 17 : 0;
      EXPECT_EQ(keyed.flights[i].range.get_size() + reply, conversation.turns[i].bytes.size()) << outline(keyed);
      EXPECT_EQ(blind.flights[i].range, keyed.flights[i].range) << outline(blind);
      for (const ByteBreakdownEntry& entry : compute_byte_breakdown(keyed.flights[i]).payload) {
        const bool unexplained = entry.key == "encrypted" || entry.key == "unread";
        EXPECT_FALSE(unexplained && entry.bytes != 0) << entry.key << " in " << outline(keyed);
      }
    }
  }
}

TEST(Dissector, AnySplitOrReorderingGivesTheSameMessages) {
  for (const HandshakeSpec& spec : varied_handshakes()) {
    const Conversation conversation = converse(spec);
    for (const std::string& keys : {conversation.key_log, std::string{}}) {
      const std::string expected = outline(only(in_order(conversation), keys));
      for (std::uint32_t seed = 0; seed < 100; ++seed) {
        ASSERT_EQ(outline(only(scrambled(conversation, seed), keys)), expected) << "seed " << seed;
      }
    }
  }
}

TEST(Dissector, ReadsAHelloThatSpansRecordsOfAnySize) {
  const ByteView message = ByteView{hybrid_conversation().turns[0].bytes}.subspan(record_header_bytes);
  for (const std::size_t size : {1, 3, 100, 1000}) {
    ByteBuffer records;
    for (std::size_t at = 0; at < message.size(); at += size) {
      const ByteView piece = message.subspan(at, std::min(size, message.size() - at));
      append(records, 0x1603010000 + piece.size(), record_header_bytes);
      records.insert(records.end(), piece.begin(), piece.end());
    }
    const CapturedHandshake connection = only(in_order({{{Side::client, records}}}));
    EXPECT_EQ(connection.get_client_hello().bytes, message.size());
    EXPECT_EQ(connection.get_client_hello().range.get_size(), records.size());
    EXPECT_EQ(connection.get_client_hello().facts.server_name, "pqshake.test");
  }
}

TEST(Dissector, PassesOverAPreamble) {
  Conversation conversation = hybrid_conversation();
  const auto says = [](Side side, std::string_view text) { return Turn{side, {text.begin(), text.end()}}; };
  conversation.turns.insert(
      conversation.turns.begin(),
      {says(Side::server, "220 mail\r\n"), says(Side::client, "STARTTLS\r\n"), says(Side::server, "220 go on\r\n")});
  const CapturedHandshake connection = only(in_order(conversation));
  EXPECT_TRUE(connection.complete);
  EXPECT_EQ(connection.flights[0].range.begin, 10U);
  EXPECT_EQ(codes(connection), "preamble");
}

TEST(Dissector, SkipsOtherTrafficAndTellsReusedPortsApart) {
  EXPECT_TRUE(dissect_all(in_order({{{Side::client, ByteBuffer(100'000, 0x16)}}})).empty());
  std::vector<Packet> twice = in_order(hybrid_conversation());
  for (Packet packet : in_order(hybrid_conversation())) {
    packet.seq += 1'000'000;
    packet.ack += 1'000'000;
    twice.push_back(packet);
  }
  EXPECT_EQ(dissect_all(twice).size(), 2U);
}

TEST(Findings, ASplitHelloIsAcknowledgedAndThenReset) {
  std::vector<Packet> packets = split_hello();
  packets.push_back(reply_to(packets.back(), rst | ack));
  const CapturedHandshake connection = only(packets);
  EXPECT_EQ(codes(connection), "split_hello_unanswered reset");
  EXPECT_TRUE(connection.has_problem());
  // OpenSSL 3 sends the name before the key share, and OpenSSL 4 after it.
  const bool is_in_first_segment = std::ranges::contains_subrange(packets[2].payload, tls::to_bytes("pqshake.test"));
  EXPECT_EQ(connection.flights[0].find_server_name_segments()->front(), is_in_first_segment ? 1U : 2U);
}

TEST(Findings, TheFullSegmentIsRepeatedIntoABlackHole) {
  std::vector<Packet> packets = split_hello();
  add_retransmissions(packets, packets[2], 3);
  const CapturedHandshake connection = only(packets);
  EXPECT_EQ(codes(connection), "split_hello_unanswered full_size_repeats");
  EXPECT_EQ(connection.flights[0].frames.size(), 2U);
}

TEST(Findings, ACaptureOfOneDirectionProvesNoBlackHole) {
  std::vector<Packet> packets = split_hello();
  add_retransmissions(packets, packets[2], 3);
  std::erase_if(packets, [](const Packet& packet) { return packet.from == Side::server; });
  EXPECT_FALSE(only(packets).has_problem());
}

TEST(Findings, FastOpenDataIsRefusedOnlyIfItComesAgain) {
  const auto refused = [](bool first_again) {
    std::vector<Packet> packets = split_hello();
    packets[0].payload = packets[2].payload;
    const Packet second = packets[3];
    if (!first_again) packets[2] = second;
    return std::ranges::any_of(only(packets).findings,
                               [](const CaptureFinding& finding) { return finding.text.contains("not accepted"); });
  };
  EXPECT_TRUE(refused(true));
  EXPECT_FALSE(refused(false));
}

TEST(Findings, AHelloWithoutItsSecondSegmentStillNamesItsShare) {
  std::vector<Packet> packets = split_hello();
  packets.pop_back();
  const CapturedHandshake connection = only(packets);
  EXPECT_FALSE(connection.get_client_hello().whole);
  EXPECT_EQ(connection.get_client_hello().find_item(MessageItem::Kind::key_share)->group, GroupId{0x11ec});
  EXPECT_EQ(connection.flights[0].missing_bytes, hybrid_conversation().turns[0].bytes.size() - 1000);
}

TEST(Findings, ASegmentThatOnlyTheCaptureLostIsNoProblem) {
  const auto whole = in_order(hybrid_conversation(), 500);
  const Range flight = only(whole).flights[1].range;
  for (const std::size_t lost : {5, 6, 7}) {  // The server's first three.
    std::vector<Packet> packets = whole;
    packets.erase(packets.begin() + static_cast<std::ptrdiff_t>(lost));
    const CapturedHandshake connection = only(packets, hybrid_conversation().key_log);
    EXPECT_EQ(connection.flights.at(1).range, flight);
    EXPECT_EQ(connection.flights.at(1).missing_bytes, 500U);
    EXPECT_FALSE(connection.has_problem()) << codes(connection);
    EXPECT_TRUE(connection.complete) << lost;
  }
}

TEST(Findings, AnAlertAndAnAnswerInAnotherProtocolAreNamed) {
  const Turn& hello = hybrid_conversation().turns[0];
  const CapturedHandshake refused = only(in_order({{hello, {Side::server, {21, 3, 3, 0, 2, 2, 40}}}}));
  EXPECT_EQ(refused.findings.at(0).text, "The server ended the handshake with the alert handshake_failure.");
  EXPECT_EQ(codes(only(in_order({{hello, {Side::server, {'H', 'T', 'T', 'P', '/', '1'}}}}))), "not_tls");
}

TEST(Findings, AFrameAboveTheMssCountsAsItsSegments) {
  const CapturedHandshake connection = only(segmented(hybrid_conversation(), [] { return 60'000; }, 536));
  EXPECT_EQ(connection.flights[0].frames.size(), 1U);
  EXPECT_EQ(connection.flights[0].wire.size(), 3U);
  EXPECT_EQ(codes(connection), "offload offload");
}

TEST(Findings, AnotherConnectionsSecretsAreReported) {
  std::string keys = hybrid_conversation().key_log;
  for (std::size_t end = keys.find('\n'); end != std::string::npos; end = keys.find('\n', end + 1)) {
    keys[end - 1] = keys[end - 1] == '0' ? '1' : '0';
  }
  EXPECT_EQ(codes(only(in_order(hybrid_conversation()), keys)), "keys_do_not_fit");
}

TEST(Findings, AnIcmpErrorGivesThePathMtu) {
  const KeyLog keys;
  std::string found;
  Dissector dissector{keys, [&](const CapturedHandshake& connection) { found = connection.findings.back().text; }};
  for (const Packet& packet : split_hello()) dissector.add_frame({.ip_packet = to_ip(packet)});
  const ByteBuffer full = to_ip(split_hello()[2]);
  dissector.add_frame({.ip_packet = protocol::build_too_big_error(full, 900)});
  dissector.finish_flows();
  EXPECT_EQ(found, "A router told the client by ICMP that the path's MTU is 900.");
}

TEST(Dissector, GivesUpTheLongestIdleWhenMemoryIsFullAndSaysSo) {
  std::vector<Packet> packets;
  for (std::uint16_t port = 1000; port < 1100; ++port) {
    for (Packet packet : split_hello()) {
      packet.client_port = port;
      packets.push_back(packet);
    }
  }
  const std::vector<CapturedHandshake> connections = dissect_all(packets, {}, 50'000);
  ASSERT_EQ(connections.size(), 100U);
  EXPECT_EQ(codes(connections.front()), "limit");
  EXPECT_EQ(codes(connections.back()), "split_hello_unanswered");
}

TEST(Dissector, ReportsAHandshakeOnceTheServerHasAnsweredIt) {
  Conversation conversation = hybrid_conversation();
  ByteBuffer& response = conversation.turns.emplace_back(Side::server).bytes;
  for (int record = 0; record < 200; ++record) response.append_range(make_opaque_record(10'000));
  const KeyLog keys;
  int count = 0;
  Dissector dissector{keys, [&](const CapturedHandshake& /*connection*/) { ++count; }};
  for (const Packet& packet : in_order(conversation)) dissector.add_frame({.ip_packet = to_ip(packet)});
  EXPECT_EQ(count, 1);
  dissector.finish_flows();
  EXPECT_EQ(count, 1);
  EXPECT_EQ(dissector.get_skipped_counts().other_connections, 0U);
}

}  // namespace
}  // namespace pqshake::capture::testing
