// Two TLS streams and a key log. However TCP cuts and orders them, they must read the same.
// The input is a seed for that (4 bytes), a key log, then turns that alternate from the client, each after its length.

#include "capture/flow.h"
#include "capture/wire.h"
#include "fuzz/checks.h"

namespace {

using namespace pqshake;
using namespace pqshake::capture;

std::string read(const std::vector<testing::Packet>& packets, const testing::Packet& first, const KeyLog& keys) {
  TcpFlow flow{*protocol::parse_segment(to_ip(first)), 1, {}};
  for (const testing::Packet& packet : packets) flow.add_segment(*protocol::parse_segment(to_ip(packet)), 1, {});
  SecretIndex secrets{keys};
  const auto connection = flow.analyze_handshake(secrets, {}, Cutoff::Reason::nothing_more).connection;
  if (!connection) return {};
  fuzz::check_connection(*connection);
  return testing::outline(*connection);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ByteReader in{ByteView{data, size}};
  const auto seed = in.read_u32("seed");
  const auto key_log = in.read_u16_prefixed("key log");
  if (!seed || !key_log) return 0;
  KeyLog keys;
  keys.add_text(std::string{key_log->begin(), key_log->end()});
  testing::Conversation conversation;
  for (Side side = Side::client; const auto turn = in.read_u16_prefixed("turn");
       side = get_receiver(get_direction_from(side))) {
    conversation.turns.push_back({side, {turn->begin(), turn->end()}});
    if (conversation.turns.size() == 32) break;
  }
  const auto orderly = testing::in_order(conversation);
  fuzz::require(read(orderly, orderly.front(), keys) ==
                read(testing::scrambled(conversation, *seed), orderly.front(), keys));
  return 0;
}
