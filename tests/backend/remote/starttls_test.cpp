#include "backend/remote/starttls.h"

#include <gtest/gtest.h>

#include "tls/in_memory.h"

namespace pqshake::remote {
namespace {

using tls::Progress;
using tls::to_bytes;

TEST(Preamble, SmtpIsIndependentOfReadBoundaries) {
  constexpr std::string_view replies = "220-one\r\n220 two\r\n250-host\r\n250-STARTTLS\r\n250 SIZE\r\n220 go\r\n";
  for (std::size_t chunk_size = 1; chunk_size <= replies.size(); ++chunk_size) {
    Preamble preamble{parse_starttls("smtp")};
    tls::Recorder sent;
    Progress progress = preamble.process_input({}, sent);
    for (std::size_t offset = 0; offset < replies.size(); offset += chunk_size) {
      ASSERT_EQ(progress, Progress::needs_input);
      progress = preamble.process_input(to_bytes(replies.substr(offset, chunk_size)), sent);
    }
    EXPECT_EQ(progress, Progress::done);
    EXPECT_EQ(std::string(sent.bytes.begin(), sent.bytes.end()), "EHLO pqshake.invalid\r\nSTARTTLS\r\n");
  }
}

TEST(Preamble, QuotesANegativeReply) {
  Preamble preamble{parse_starttls("postgres")};
  tls::Recorder sent;
  preamble.process_input({}, sent);
  EXPECT_EQ(preamble.process_input(to_bytes("N"), sent), Progress::failed);
  EXPECT_EQ(preamble.get_failure(), "the server does not offer TLS over postgres: it said 'N'");
}

TEST(Preamble, DetectsAnAnnouncedConnectionLimit) {
  for (const auto& [greeting, is_limit] : {std::pair{"421 4.7.0 Error: Too many connections\r\n", true},
                                           std::pair{"421 4.3.2 Service shutting down\r\n", false}}) {
    Preamble preamble{parse_starttls("smtp")};
    tls::Recorder sent;
    EXPECT_EQ(preamble.process_input(to_bytes(greeting), sent), Progress::failed);
    EXPECT_EQ(preamble.is_limit_announced(), is_limit) << greeting;
  }
}

TEST(Preamble, RejectsAnOversizedLine) {
  Preamble preamble{parse_starttls("imap")};
  tls::Recorder sent;
  EXPECT_EQ(preamble.process_input(to_bytes("* OK " + std::string(20'000, 'x')), sent), Progress::failed);
}

/// Feeds `replies` one byte at a time, and returns the failure, or "done".
std::string feed_bytewise(Preamble preamble, std::string_view replies) {
  tls::Recorder sent;
  Progress progress = preamble.process_input({}, sent);
  for (std::size_t index = 0; index < replies.size() && progress == Progress::needs_input; ++index) {
    progress = preamble.process_input(to_bytes(replies.substr(index, 1)), sent);
  }
  return progress == Progress::done ? "done" : preamble.get_failure();
}

TEST(Preamble, ParsesMysqlGreetings) {
  using namespace std::string_literals;
  const Preamble mysql{parse_starttls("mysql")};
  const std::string greeting = "\x14\0\0\0\n9.1\0idid12345678\0\xff"s;
  EXPECT_EQ(feed_bytewise(mysql, greeting + "\xff"), "done");
  EXPECT_TRUE(feed_bytewise(mysql, greeting + "\xf7").contains("9.1, without the capability CLIENT_SSL"));
  EXPECT_TRUE(feed_bytewise(mysql, "\x17\0\0\0\xff\x10\x04Too many connections"s).contains("'Too many connections'"));
  EXPECT_TRUE(feed_bytewise(mysql, "\0\0\0\0"s).contains("negative"));
}

TEST(Preamble, ParsesLdapResponses) {
  using namespace std::string_literals;
  const Preamble ldap{parse_starttls("ldap")};
  EXPECT_EQ(feed_bytewise(ldap, "\x30\x0c\x02\x01\x01\x78\x07\x0a\x01\0\x04\0\x04\0"s), "done");
  EXPECT_TRUE(feed_bytewise(ldap, "\x30\x0e\x02\x01\x01\x78\x09\x0a\x01\x02\x04\0\x04\x02no"s).contains("code 2 no"));
  EXPECT_TRUE(feed_bytewise(ldap, "\x30\x02\x02\x7f"s).contains("does not offer TLS"));
}

TEST(Preamble, KeepsTheGreetingThatFollowsTheProxyResponse) {
  Preamble preamble{&parse_starttls("imap"), "mail.test:143", "PROXY UNKNOWN\r\n"};
  tls::Recorder sent;
  preamble.process_input({}, sent);
  EXPECT_TRUE(preamble.is_tunnel_pending());
  preamble.process_input(to_bytes("HTTP/1.0 200 OK\r\n\r\n* OK ready\r\n"), sent);
  EXPECT_FALSE(preamble.is_tunnel_pending());
  EXPECT_EQ(std::string(sent.bytes.begin(), sent.bytes.end()),
            "CONNECT mail.test:143 HTTP/1.1\r\nHost: mail.test:143\r\n\r\nPROXY UNKNOWN\r\na STARTTLS\r\n");
}

}  // namespace
}  // namespace pqshake::remote
