// One handshake message, also as it would come out of decryption, which mutated records never get through.

#include "fuzz/checks.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pqshake;
  if (size < protocol::message_header_bytes) return 0;
  for (const bool encrypted : {false, true}) {
    const protocol::Message message = protocol::parse_message({data, size}, encrypted);
    fuzz::check_message(message);
    for (const protocol::MessageItem& material : message.material) fuzz::require(material.range.end <= message.bytes);
  }
  return 0;
}
