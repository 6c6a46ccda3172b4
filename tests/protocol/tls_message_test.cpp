#include "protocol/tls_message.h"

#include <gtest/gtest.h>

#include <functional>
#include <numeric>
#include <random>

#include "model/tls_constants.h"
#include "protocol/tls_record.h"

namespace pqshake::protocol {
namespace {

const std::vector<GroupId> offered_groups{GroupId{0x11ec}, GroupId{0x001d}};

ByteBuffer build_hello_message() {
  const ByteBuffer record = build_hello_without_shares("example.test", offered_groups, {"h2", "http/1.1"});
  return {record.begin() + record_header_bytes, record.end()};
}

std::size_t sum_part_bytes(const Message& message) {
  return std::transform_reduce(message.parts.begin(), message.parts.end(), std::size_t{0}, std::plus{},
                               std::mem_fn(&MessagePart::bytes));
}

TEST(TlsMessage, ParsesTheHelloThatWasBuilt) {
  const ByteBuffer bytes = build_hello_message();
  const Message hello = parse_message(bytes, false);
  EXPECT_EQ(hello.bytes, bytes.size());
  EXPECT_EQ(hello.facts.server_name, "example.test");
  EXPECT_EQ(hello.facts.offered_groups, offered_groups);
  EXPECT_EQ(hello.facts.alpn, (std::vector<std::string>{"h2", "http/1.1"}));
  EXPECT_EQ(hello.facts.version, tls13);
  EXPECT_EQ(hello.count_key_share_bytes(), 0U);
}

TEST(TlsMessage, NoPrefixIsMalformedOrClaimsAnotherVersion) {
  const ByteBuffer bytes = build_hello_message();
  for (std::size_t size = message_header_bytes; size < bytes.size(); ++size) {
    const Message hello = parse_message(ByteView{bytes}.first(size), false);
    EXPECT_FALSE(hello.whole || hello.malformed) << size;
    EXPECT_TRUE(hello.facts.version == 0 || hello.facts.version == tls13) << size;
  }
}

TEST(TlsMessage, PartsAddUpWhateverIsCorrupted) {
  std::mt19937 random{1};
  const ByteBuffer original = build_hello_message();
  for (int trial = 0; trial < 5000; ++trial) {
    ByteBuffer bytes = original;
    for (int count = 0; count < 3; ++count) bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
    const Message message = parse_message(bytes, trial % 2 == 0);
    ASSERT_EQ(sum_part_bytes(message), message.bytes) << trial;
  }
}

}  // namespace
}  // namespace pqshake::protocol
