#include <set>
#include <thread>

#include "base/random.h"
#include "protocol/tls_record.h"
#include "tls/client.h"
#include "tls/conversation.h"

namespace pqshake::tls {
namespace {

using enum MessageKind;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* hybrid = "X25519MLKEM768";
constexpr std::array all_modes{Mode::full, Mode::resume, Mode::resume_psk, Mode::early_data};

TEST(Handshake, FullHandshakeSendsTheUsualMessagesAndNoTicket) {
  const Pairing pairing{{.shares = {hybrid}}};
  const Conversation talk{pairing};

  ASSERT_TRUE(talk.completed());
  EXPECT_THAT(talk.client.kinds(), ElementsAre(client_hello, change_cipher_spec, finished));
  EXPECT_THAT(talk.server.kinds(), ElementsAre(server_hello, change_cipher_spec, encrypted_extensions, certificate,
                                               certificate_verify, finished));
  EXPECT_THAT(talk.server.sizes(server_hello), ElementsAre(5 + 90 + 1120));
  EXPECT_EQ(talk.client.milestones.at(Milestone::client_done), 2);
  EXPECT_EQ(talk.server.milestones.at(Milestone::server_done), 3);
  EXPECT_EQ(talk.client.session.get_negotiated(), Negotiated{.group = hybrid});
  EXPECT_EQ(pairing.describe_mismatch(talk.client.session), std::nullopt);
  EXPECT_EQ(talk.client.session.get_key_log(), "");
}

TEST(Handshake, EveryAvailableGroupCompletes) {
  ASSERT_GE(get_available_groups().size(), 19);
  for (const std::vector<AvailableGroup> groups = get_available_groups(); const AvailableGroup& group : groups) {
    const Conversation talk{HandshakeSpec{.shares = {group.name}}};
    EXPECT_TRUE(talk.completed()) << group.name;
    EXPECT_EQ(talk.client.session.get_negotiated().group, get_group_name(group.id));
  }
}

TEST(Handshake, ServerTakesAShareWithinATupleAndRetriesAcrossTuples) {
  HandshakeSpec spec{.shares = {"x25519"}, .also_offer = {hybrid}, .server_groups = {{hybrid, "x25519"}}};
  EXPECT_EQ(Conversation{spec}.client.session.get_negotiated(), Negotiated{.group = "x25519"});

  spec.server_groups = {{hybrid}, {"x25519"}};
  const Conversation retried{spec};
  EXPECT_EQ(retried.client.session.get_negotiated(), (Negotiated{.group = hybrid, .hello_retry = true}));
  EXPECT_EQ(retried.server.kinds().front(), hello_retry_request);
  EXPECT_EQ(retried.client.milestones.at(Milestone::client_done), 4);
}

TEST(Handshake, EachOfferCostsItsOwnBytes) {
  const auto hello = [](const HandshakeSpec& spec) { return Conversation{spec}.client.sizes(client_hello).at(0); };
  const std::size_t plain = hello({.shares = {hybrid}});

  EXPECT_EQ(hello({.shares = {hybrid}, .sni = ""}), plain - 9 - 12);
  EXPECT_EQ(hello({.shares = {hybrid}, .alpn = {"h2", "http/1.1"}}), plain + 18);
  EXPECT_EQ(hello({.shares = {hybrid}, .also_offer = {"MLKEM512"}}), plain + 2);
  EXPECT_EQ(hello({.shares = {hybrid, "MLKEM512"}}), plain + 2 + 4 + 800);
}

TEST(Handshake, PaddingIsExactInEveryModeAndUnchangedByARetry) {
  for (const Mode mode : all_modes) {
    const Conversation talk{HandshakeSpec{.shares = {hybrid}, .hello = {HelloStyle::Offer::tls13, 1800}, .mode = mode}};
    EXPECT_THAT(talk.client.sizes(client_hello), ElementsAre(5 + 1800));
  }
  const Conversation retried{HandshakeSpec{
      .shares = {"x25519"}, .also_offer = {hybrid}, .server_groups = {{hybrid}}, .hello = {.padded_to = 1800}}};
  EXPECT_THAT(retried.client.sizes(client_hello), ElementsAre(5 + 1800, 5 + 1800 + 1216 - 32));

  const Conversation two_records{HandshakeSpec{.shares = {hybrid}, .hello = {.padded_to = 20000}}};
  EXPECT_THAT(two_records.client.sizes(client_hello), ElementsAre(5 + 5 + 20000));

  const Conversation longer{HandshakeSpec{.shares = {hybrid}, .hello = {.padded_to = 500}}};
  EXPECT_EQ(longer.client.sizes(client_hello),
            Conversation{HandshakeSpec{.shares = {hybrid}}}.client.sizes(client_hello));
}

TEST(Resumption, EachModeShowsInTheServerHello) {
  const auto outcome = [](Mode mode) {
    const Conversation talk{HandshakeSpec{.shares = {hybrid}, .client_cert = "ed25519", .mode = mode}};
    EXPECT_TRUE(talk.completed());
    EXPECT_THAT(talk.server.kinds(), AllOf(Not(Contains(certificate)), Not(Contains(new_session_ticket))));
    EXPECT_EQ(talk.server.sizes(server_hello).at(0) > 1120, mode != Mode::resume_psk);
    return talk.client.session.get_negotiated();
  };
  EXPECT_EQ(outcome(Mode::resume), (Negotiated{.group = hybrid, .resumed = true}));
  EXPECT_EQ(outcome(Mode::resume_psk), Negotiated{.resumed = true});
  EXPECT_EQ(outcome(Mode::early_data), (Negotiated{.group = hybrid, .resumed = true, .early_data = true}));
}

TEST(Resumption, EveryClientHasItsOwnTicketOfOneSize) {
  const Pairing pairing{{.shares = {"x25519"}, .mode = Mode::resume}};
  std::set<ByteBuffer> tickets;
  std::set<std::size_t> sizes;
  for (int i = 0; i < 100; ++i) {
    const Conversation talk{pairing};
    const std::size_t size = talk.client.sizes(client_hello).at(0);
    // The ticket ends before its age (4 bytes) and the list with one binder (2 + 1 + 48).
    const ByteView ticket_end = ByteView{talk.client.stream}.first(size - 55).last(32);
    tickets.emplace(ticket_end.begin(), ticket_end.end());
    sizes.insert(size);
  }
  EXPECT_EQ(tickets.size(), 100);
  EXPECT_EQ(sizes.size(), 1);
}

TEST(Resumption, AServerThatCannotReadTheTicketIsAMismatch) {
  const Pairing pairing{{.shares = {"x25519"}, .mode = Mode::resume}};
  const Pairing stranger{{.shares = {"x25519"}}};
  const Conversation talk{pairing.create_client_session(), stranger.create_server_session()};

  ASSERT_TRUE(talk.completed());
  EXPECT_EQ(pairing.describe_mismatch(talk.client.session), "the server did not resume");
}

TEST(Response, EarlyDataBringsTheFirstByteOneRoundTripSooner) {
  const auto first_byte = [](Mode mode) {
    const Conversation talk{HandshakeSpec{.shares = {hybrid}, .mode = mode, .response_bytes = 100}};
    return talk.client.milestones.at(Milestone::first_byte);
  };
  EXPECT_EQ(first_byte(Mode::full), 4);
  EXPECT_EQ(first_byte(Mode::resume), 4);
  EXPECT_EQ(first_byte(Mode::early_data), 2);
}

TEST(Response, TenMegabytesGoOutPiecewiseInFullRecords) {
  const Pairing pairing{{.shares = {"x25519"}, .mode = Mode::early_data, .response_bytes = 10'000'000}};
  Party client{pairing.create_client_session()};
  Party server{pairing.create_server_session()};
  client.step({});
  EXPECT_EQ(server.session.process_input(client.stream, server), Progress::has_more_to_write);
  EXPECT_LT(server.stream.size(), 100'000);

  // The client's Finished arrives while the response is still going out.
  const std::size_t first_flight = client.stream.size();
  const std::size_t first_piece = server.stream.size();
  client.step(server.stream);
  EXPECT_FALSE(client.milestones.contains(Milestone::last_byte));
  server.step(ByteView{client.stream}.subspan(first_flight));
  client.step(ByteView{server.stream}.subspan(first_piece));

  EXPECT_EQ(client.progress, Progress::done);
  EXPECT_EQ(server.progress, Progress::done);
  EXPECT_TRUE(client.milestones.contains(Milestone::last_byte));
  EXPECT_THAT(server.sizes(application_data), ElementsAre(10'000'000 + 611 * 22));
}

TEST(Session, AnySplitOfTheInputGivesTheSameExchange) {
  for (const Mode mode : all_modes) {
    const Pairing pairing{{.shares = {hybrid}, .cert = "ed25519", .mode = mode, .response_bytes = 20'000}};
    const Conversation whole{pairing};
    for (const std::size_t piece : {1, 5, 7, 536, 1448}) {
      const Conversation talk{pairing.create_client_session(), pairing.create_server_session(), piece};
      ASSERT_TRUE(talk.completed()) << piece << talk.client.session.get_failure() << talk.server.session.get_failure();
      EXPECT_EQ(talk.client.session.get_sent_messages(), whole.client.session.get_sent_messages());
      EXPECT_EQ(talk.server.session.get_sent_messages(), whole.server.session.get_sent_messages());
      EXPECT_EQ(talk.client.session.get_sent_messages().back().end, talk.client.stream.size());
      EXPECT_EQ(talk.server.session.get_sent_messages().back().end, talk.server.stream.size());
    }
  }
}

TEST(Session, ADamagedFlightNeverCompletes) {
  const Pairing pairing{{.shares = {"x25519"}, .cert = "ed25519"}};
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Party client{pairing.create_client_session()};
    Party server{pairing.create_server_session()};
    client.step({});
    server.step(client.stream);
    // Only the legacy version of the two plain records goes unchecked.
    const std::size_t at = RandomKey{seed}.get_bits() % server.stream.size();
    if (const std::size_t second = server.sizes(server_hello).at(0); at < 3 || (at > second && at < second + 3))
      continue;
    server.stream[at] ^= 0x40U;
    client.step(server.stream);
    EXPECT_NE(client.progress, Progress::done) << at;
  }
}

TEST(Session, PlainTextIsNamedAsSuch) {
  Party client{Pairing{{.shares = {"x25519"}}}.create_client_session()};
  client.step({});
  const std::string reply = "HTTP/1.1 400 Bad Request\r\n\r\n";
  client.step(ByteBuffer{reply.begin(), reply.end()});

  EXPECT_EQ(client.progress, Progress::failed);
  EXPECT_THAT(client.session.get_failure(), HasSubstr("does not speak TLS"));
}

TEST(Session, KeepsItsKeysOnRequest) {
  const Pairing pairing{{.shares = {"x25519"}, .mode = Mode::early_data}};
  const Conversation talk{pairing.create_client_session(KeyLogging::keep), pairing.create_server_session()};
  EXPECT_THAT(talk.client.session.get_key_log(),
              AllOf(HasSubstr("CLIENT_EARLY_TRAFFIC_SECRET "), HasSubstr("SERVER_HANDSHAKE_TRAFFIC_SECRET ")));
}

TEST(Pairing, RehearsalHasOneCostForEachTurn) {
  const auto turns = [](const HandshakeSpec& spec) {
    const PerSide<TimedTurns> costs = Pairing{spec}.measure_turns();
    return std::pair<int, int>{costs[Side::client].size(), costs[Side::server].size()};
  };
  EXPECT_EQ(turns({.shares = {hybrid}}), std::pair(2, 2));
  EXPECT_EQ(turns({.shares = {hybrid}, .response_bytes = 200'000}), std::pair(3, 2));
  EXPECT_EQ(turns({.shares = {"x25519"}, .also_offer = {hybrid}, .server_groups = {{hybrid}}}), std::pair(3, 3));
}

TEST(Pairing, ThreadsShareOne) {
  const Pairing pairing{{.shares = {hybrid}, .mode = Mode::early_data, .response_bytes = 10}};
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&] {
      for (int i = 0; i < 50; ++i)
        EXPECT_EQ(pairing.describe_mismatch(Conversation{pairing}.client.session), std::nullopt);
    }};
  }
}

TEST(Pairing, NamesWhatCannotWork) {
  EXPECT_THAT(refusal({.shares = {"X25519MLKEM786"}}), HasSubstr("did you mean X25519MLKEM768?"));
  EXPECT_THAT(refusal({.shares = {"X25519Kyber768Draft00"}}), HasSubstr("name a provider"));
  EXPECT_THAT(refusal({.shares = {"x25519"}, .server_groups = {{hybrid}}}), HasSubstr("share no group"));
  EXPECT_THAT(refusal({.shares = {"x25519", "x448", "P-256", "P-384", "P-521"}}), HasSubstr("1 to 4 key shares"));
  EXPECT_THAT(refusal({.shares = {"x25519"}, .cert = "mldsa66"}), HasSubstr("did you mean mldsa65?"));
  EXPECT_THAT(refusal({.shares = {"x25519"}, .provider = "./absent.so"}), HasSubstr("no file './absent.so'"));
  EXPECT_THAT(refusal({.shares = {"x25519"}, .provider = "absent"}), HasSubstr("cannot load 'absent'"));
  EXPECT_THAT(
      refusal({.shares = {"x25519"}, .also_offer = {hybrid}, .server_groups = {{hybrid}}, .mode = Mode::early_data}),
      HasSubstr("HelloRetryRequest discards early data"));
}

}  // namespace
}  // namespace pqshake::tls
