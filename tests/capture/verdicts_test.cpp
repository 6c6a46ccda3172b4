#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>
#include <ranges>

#include "capture/fixtures.h"

namespace pqshake::capture::testing {
namespace {

using namespace protocol::flag;
using namespace std::chrono_literals;
using ::testing::HasSubstr;

constexpr std::size_t alert_record_bytes = 24;
constexpr std::size_t java_alert_record_bytes = 40;

/// The verdict, then the code and side of each problem.
std::string summarize_verdict(const CapturedHandshake& connection) {
  std::string text{get_verdict_name(connection)};
  for (const CaptureFinding& finding : connection.findings) {
    if (finding.severity != CaptureFinding::Severity::problem) continue;
    text += std::format(" {}:{}", finding.code, finding.side ? get_name(*finding.side) : "-");
  }
  return text;
}

std::string summarize_verdict(const std::vector<Packet>& packets) { return summarize_verdict(only(packets)); }

std::string find_finding_text(const CapturedHandshake& connection, std::string_view code) {
  const auto found = std::ranges::find(connection.findings, code, &CaptureFinding::code);
  return found == connection.findings.end() ? "" : found->text;
}

/// The first three turns of a handshake with a client certificate, followed by `later_turns`.
Conversation make_mutual_conversation(const std::vector<Turn>& later_turns = {}) {
  static const Conversation handshake = converse({.shares = {"x25519"}, .client_cert = "mldsa44"});
  Conversation conversation = handshake;
  conversation.turns.resize(3);
  conversation.turns.append_range(later_turns);
  return conversation;
}

Conversation make_hybrid_exchange() {
  Conversation conversation = hybrid_conversation();
  conversation.turns.resize(3);
  conversation.turns.append_range(
      std::array{Turn{Side::server, make_opaque_record(255)}, Turn{Side::client, make_opaque_record(100)}});
  return conversation;
}

/// Appends a packet without payload from `side`, which acknowledges all that the peer has sent.
void add_control_packet(std::vector<Packet>& packets, Side side, std::uint8_t flags, Duration delay = 1ms) {
  const Packet last = packets.back();
  const std::uint32_t end = last.seq + last.payload.size() + ((last.flags & fin) != 0 ? 1 : 0);
  packets.push_back(last.from == side ? Packet{side, flags, end, last.ack} : Packet{side, flags, last.ack, end});
  packets.back().delay = delay;
}

void close_connection(std::vector<Packet>& packets, Side first, Duration delay = 1ms) {
  add_control_packet(packets, first, fin | ack, delay);
  add_control_packet(packets, get_peer(first), fin | ack);
}

TEST(ClientCertificate, IsAcceptedOnlyOnceTheServerAnswersWithData) {
  std::vector<Packet> packets = in_order(make_mutual_conversation());
  EXPECT_EQ(summarize_verdict(packets), "unknown");
  add_control_packet(packets, Side::server, ack);
  EXPECT_EQ(summarize_verdict(packets), "unknown");
  close_connection(packets, Side::client, 5s);
  EXPECT_EQ(summarize_verdict(packets), "complete");
  EXPECT_EQ(summarize_verdict(in_order(make_mutual_conversation({{Side::server, make_opaque_record(255)}}))),
            "complete");
}

TEST(ClientCertificate, IsRejectedByAnEncryptedAlertOrAClose) {
  std::vector<Packet> packets =
      in_order(make_mutual_conversation({{Side::server, make_opaque_record(alert_record_bytes)}}));
  close_connection(packets, Side::server);
  EXPECT_EQ(summarize_verdict(packets), "failed alert:server");
  packets = in_order(make_mutual_conversation());
  close_connection(packets, Side::server);
  EXPECT_EQ(summarize_verdict(packets), "failed closed:server");
}

TEST(ClientCertificate, AnAlertThatAnswersTheClientsOwnCloseProvesNothing) {
  std::vector<Packet> packets =
      in_order(make_mutual_conversation({{Side::client, make_opaque_record(alert_record_bytes)},
                                         {Side::server, make_opaque_record(alert_record_bytes)}}));
  close_connection(packets, Side::server);
  EXPECT_EQ(summarize_verdict(packets), "unknown");
}

TEST(ClientCertificate, APaddedAnswerOfOneRecordProvesNothing) {
  Conversation conversation = make_mutual_conversation({{Side::server, make_opaque_record(512 + 21)}});
  std::vector<Packet> packets = in_order(conversation);
  close_connection(packets, Side::server);
  for (Packet& packet : packets) packet.snap_length = packet.from == Side::server ? 400 : SIZE_MAX;
  EXPECT_EQ(summarize_verdict(packets), "unknown");
}

TEST(ClientCertificate, InABlackHoleIsNotComplete) {
  std::vector<Packet> packets = in_order(make_mutual_conversation());
  const auto last_of_server = std::ranges::find_last(packets, Side::server, &Packet::from).begin();
  add_retransmissions(packets, last_of_server[1], 5);
  EXPECT_EQ(summarize_verdict(packets), "failed full_size_repeats:-");
  EXPECT_THAT(only(packets).findings.front().text, HasSubstr("sent 6 times"));
}

TEST(CaptureDefects, APacketCapturedTwiceIsNoRetransmission) {
  std::vector<Packet> packets;
  for (Packet packet : split_hello()) {
    packets.push_back(packet);
    packet.delay = 2us;
    packets.insert(packets.end(), 2, packet);
  }
  EXPECT_EQ(codes(only(packets)), "split_hello_unanswered captured_twice");
  EXPECT_EQ(summarize_verdict(packets), "unknown");
}

TEST(CaptureDefects, EitherOfTwoSynAcksMayBeTheOneInUse) {
  for (const int index : {1, 2, 3}) {
    std::vector<Packet> packets = in_order(make_hybrid_exchange());
    Packet other = packets[1];
    other.seq += 1'000'000'000;
    packets.insert(packets.begin() + index, other);
    EXPECT_EQ(summarize_verdict(packets), "complete") << index;
    EXPECT_EQ(only(packets).is_post_quantum(), true);
  }
}

TEST(CaptureDefects, TheClientsDirectionAloneShowsCompletionButNoGroup) {
  std::vector<Packet> packets = in_order(make_hybrid_exchange());
  close_connection(packets, Side::client);
  std::erase_if(packets, [](const Packet& packet) { return packet.from == Side::server; });
  EXPECT_EQ(summarize_verdict(packets), "complete");
  EXPECT_EQ(only(packets).is_post_quantum(), std::nullopt);
}

TEST(CaptureDefects, ASnapLengthLeavesVersionAndGroupUnknown) {
  std::vector<Packet> packets = in_order(make_hybrid_exchange());
  close_connection(packets, Side::client);
  for (Packet& packet : packets) packet.snap_length = 114;
  EXPECT_EQ(summarize_verdict(packets), "complete");
  EXPECT_EQ(only(packets).get_version(), 0);
  EXPECT_EQ(only(packets).is_post_quantum(), std::nullopt);
}

TEST(CaptureDefects, NoSubsetOfAGoodHandshakesPacketsIsBlamed) {
  std::vector<Conversation> conversations{make_hybrid_exchange(),
                                          make_mutual_conversation({{Side::server, make_opaque_record(255)}})};
  for (const HandshakeSpec& spec : varied_handshakes()) conversations.push_back(converse(spec));
  std::mt19937 random{1};
  for (std::size_t trial = 0; trial < 3000; ++trial) {
    std::vector<Packet> packets = in_order(conversations[trial % conversations.size()], 700);
    close_connection(packets, Side::client);
    std::erase_if(packets, [&](const Packet& /*packet*/) { return random() % 6 == 0; });
    if (random() % 3 == 0) packets.resize(random() % (packets.size() + 1));
    const std::size_t snap_length = random() % 3 == 0 ? 50 + random() % 200 : SIZE_MAX;
    for (Packet& packet : packets) packet.snap_length = snap_length;
    for (const CapturedHandshake& connection : dissect_all(packets)) {
      ASSERT_FALSE(connection.has_problem()) << "trial " << trial << ": " << connection.findings.front().text;
    }
  }
}

TEST(Gaps, OnlyTheReceiversAcksTellAPathLossFromACaptureLoss) {
  const Conversation conversation = converse({.shares = {"x25519"}, .cert = "mldsa44"});
  const std::vector<Packet> whole = in_order({{conversation.turns[0], conversation.turns[1]}});
  const auto drop_server_segments = [&](std::size_t first_index, std::size_t count, bool is_acknowledged) {
    std::vector<Packet> packets = whole;
    const std::uint32_t gap_seq = packets[first_index].seq;
    add_control_packet(packets, Side::client, ack);
    if (!is_acknowledged) packets.back().ack = gap_seq;
    Packet later = packets.back();
    later.delay = 5s;
    packets.push_back(later);
    const auto first = packets.begin() + static_cast<std::ptrdiff_t>(first_index);
    packets.erase(first, first + static_cast<std::ptrdiff_t>(count));
    return only(packets);
  };
  EXPECT_EQ(summarize_verdict(drop_server_segments(4, 1, true)), "unknown");
  const CapturedHandshake one_lost = drop_server_segments(4, 1, false);
  EXPECT_EQ(summarize_verdict(one_lost), "failed missing:-");
  EXPECT_THAT(one_lost.findings.front().text, ::testing::Not(HasSubstr("MTU")));
  EXPECT_THAT(drop_server_segments(3, whole.size() - 4, false).findings.front().text, HasSubstr("MTU black hole"));
}

TEST(Blame, GoesToTheEndThatStoppedAndNotToTheOneThatGaveUp) {
  std::vector<Packet> packets = split_hello();
  add_control_packet(packets, Side::server, ack);
  std::vector<Packet> cancelled = packets;
  close_connection(packets, Side::client, 10s);
  EXPECT_EQ(summarize_verdict(packets), "failed split_hello_unanswered:server");
  close_connection(cancelled, Side::client);
  EXPECT_EQ(summarize_verdict(cancelled), "failed closed:client");
}

TEST(Blame, APaddedAlertIsTheClientsThoughTheServerClosesFirst) {
  Conversation conversation = converse({.shares = {"x25519"}, .cert = "mldsa87", .chain = 5});
  conversation.turns.resize(2);
  conversation.turns.push_back({Side::client, make_opaque_record(java_alert_record_bytes)});
  std::vector<Packet> packets = in_order(conversation);
  close_connection(packets, Side::server);
  EXPECT_EQ(summarize_verdict(packets), "failed alert:client");
  EXPECT_THAT(find_finding_text(only(packets), "chain_size"), HasSubstr("32,768"));
}

TEST(Blame, AHybridGroupInTls12IsTheServersFaultAndNotPostQuantum) {
  ByteBuffer flight;
  append(flight, 0x160303'0037, 5);
  append(flight, 0x02'000026'0303, 6);  // ServerHello: version, random, session ID, suite, compression.
  flight.resize(flight.size() + 33);
  append(flight, 0xc02b00, 3);
  append(flight, 0x0c'000005, 4);  // ServerKeyExchange: named curve 0x11ec.
  append(flight, 0x03'11ec'01'00, 5);
  append(flight, 0x0e'000000, 4);
  const CapturedHandshake connection = only(
      in_order({{hybrid_conversation().turns[0], {Side::server, flight}, {Side::client, {21, 3, 3, 0, 2, 2, 47}}}}));
  EXPECT_EQ(summarize_verdict(connection), "failed invalid_group:server alert:server");
  EXPECT_EQ(connection.is_post_quantum(), false);
}

/// Wraps each turn in frames of at most `payload_bytes`, after one opening frame from each side.
Conversation wrap_in_frames(const Conversation& conversation, const PerSide<ByteBuffer>& openings,
                            std::size_t payload_bytes, const auto& make_header) {
  Conversation framed{{{Side::client, openings[Side::client]}, {Side::server, openings[Side::server]}}};
  for (std::uint32_t frame_id = 1; const Turn& turn : conversation.turns) {
    ByteBuffer& bytes = framed.turns.emplace_back(turn.from).bytes;
    for (const auto payload : turn.bytes | std::views::chunk(payload_bytes)) {
      bytes.append_range(make_header(payload.size(), frame_id++));
      bytes.append_range(payload);
    }
  }
  return framed;
}

ByteBuffer make_tds_header(std::size_t payload_bytes, std::uint32_t /*frame_id*/) {
  ByteBuffer header;
  append(header, 0x1201'0000'0000'0100 + ((payload_bytes + 8) << 32U), 8);
  return header;
}

ByteBuffer make_openvpn_header(std::size_t payload_bytes, std::uint32_t frame_id) {
  ByteBuffer header;
  append(header, (payload_bytes + 14) << 8U | (frame_id == 0 ? 0x38U : 0x20U), 3);
  header.resize(header.size() + 9);
  append(header, frame_id, 4);
  return header;
}

TEST(Framing, TdsAndOpenVpnGiveTheMessagesOfThePlainHandshake) {
  const std::string expected = outline(only(in_order(hybrid_conversation())));
  ByteBuffer prelogin = make_tds_header(4, 0);
  prelogin.resize(12);
  const ByteBuffer reset = make_openvpn_header(0, 0);
  ByteBuffer server_reset = reset;
  server_reset[2] = 0x40;
  for (const std::size_t payload_bytes : {100, 4088}) {
    for (const Conversation& framed :
         {wrap_in_frames(hybrid_conversation(), {{prelogin, prelogin}}, payload_bytes, make_tds_header),
          wrap_in_frames(hybrid_conversation(), {{reset, server_reset}}, payload_bytes, make_openvpn_header)}) {
      const CapturedHandshake connection = only(in_order(framed));
      EXPECT_EQ(outline(connection), expected);
      EXPECT_EQ(summarize_verdict(connection), "complete");
      EXPECT_EQ(codes(connection), "framing");
    }
  }
}

TEST(Framing, AnUnknownOneIsNamedAndBlamesNothing) {
  const ByteBuffer opening{'h', 'i'};
  for (const std::size_t payload_bytes : {100, 1000, 10'000}) {
    std::vector<Packet> packets = in_order(wrap_in_frames(make_hybrid_exchange(), {{opening, opening}}, payload_bytes,
                                                          [](auto... /*arguments*/) { return ByteBuffer(4, 0x82); }));
    close_connection(packets, Side::client);
    EXPECT_EQ(summarize_verdict(packets), "unknown") << payload_bytes;
    EXPECT_THAT(codes(only(packets)), HasSubstr("framing"));
  }
}

TEST(Stalls, AShortSegmentThatLeavesWithAnAckIsHeldByNagle) {
  const Conversation conversation = converse({.shares = {"x25519"}, .cert = "mldsa44"});
  const auto find_codes = [&](Duration pause) {
    const ByteView flight = conversation.turns[1].bytes;
    const auto slice = [&](std::size_t begin, std::size_t end) {
      return Turn{Side::server, flight.subspan(begin, end - begin) | std::ranges::to<ByteBuffer>()};
    };
    const std::size_t tail = flight.size() - 500;
    std::vector<Packet> packets =
        in_order({{conversation.turns[0], slice(0, 1000), slice(1000, tail), slice(tail, flight.size())}});
    for (Packet& packet : packets) packet.delay = 10us;
    packets[1].delay = packets[3].delay = 50ms;
    Packet last = packets.back();
    last.delay = pause;
    packets.pop_back();
    add_control_packet(packets, Side::client, ack, 10us);
    packets.push_back(last);
    return codes(only(packets));
  };
  EXPECT_EQ(find_codes(50ms), "unfinished nagle");
  EXPECT_EQ(find_codes(30ms), "unfinished");
  EXPECT_EQ(find_codes(80ms), "unfinished");
}

TEST(Secrets, OfOneSideGetARemark) {
  const std::string& keys = hybrid_conversation().key_log;
  const std::size_t begin = keys.find("CLIENT_HANDSHAKE_TRAFFIC_SECRET");
  const std::string line = keys.substr(begin, keys.find('\n', begin) - begin);
  const CapturedHandshake connection = only(in_order(hybrid_conversation()), line + std::string(32, '0'));
  EXPECT_EQ(message_names(connection.flights[2]), "Finished");
  EXPECT_EQ(codes(connection), "keys_of_one_side");
}

TEST(Secrets, OfAnInnerHelloAreFoundByTrialDecryption) {
  // The filler extension becomes encrypted_client_hello, and the random one that the key log does not have.
  Conversation conversation = converse({.shares = {"X25519MLKEM768"}, .hello = {HelloStyle::Offer::browser}});
  ByteBuffer& hello = conversation.turns[0].bytes;
  std::size_t offset = record_header_bytes;
  for (const MessagePart& part : only(in_order(conversation)).get_client_hello().parts) {
    if (is_grease(part.extension)) std::ranges::copy(ByteBuffer{0xfe, 0x0d}, &hello[offset]);
    offset += part.bytes;
  }
  hello[20] ^= 1U;
  const CapturedHandshake connection =
      only(in_order(conversation), hybrid_conversation().key_log + conversation.key_log);
  EXPECT_THAT(message_names(connection.flights[1]), HasSubstr("CertificateVerify"));
  EXPECT_EQ(codes(connection), "ech");
}

TEST(Offers, ExplainAnAlertAndALargeHello) {
  Conversation conversation{{hybrid_conversation().turns[0], {Side::server, {21, 3, 3, 0, 2, 2, 40}}}};
  EXPECT_EQ(codes(only(in_order(conversation))), "alert");
  const ByteBuffer mldsa_schemes{0x09, 0x05, 0x09, 0x06, 0x09, 0x04};
  std::ranges::fill(std::ranges::search(conversation.turns[0].bytes, mldsa_schemes), 0x04);
  EXPECT_THAT(find_finding_text(only(in_order(conversation)), "offer"), HasSubstr("no ML-DSA"));

  const Conversation resumed = converse({.shares = {"x25519"}, .client_cert = "mldsa65", .mode = Mode::resume});
  EXPECT_THAT(codes(only(in_order(resumed))), HasSubstr("large_ticket"));
}

}  // namespace
}  // namespace pqshake::capture::testing
