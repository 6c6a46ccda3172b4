#include "capture/quic_cipher.h"

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "protocol/quic_packet.h"

namespace pqshake::capture {
namespace {

ByteBuffer decode_hex_vector(std::string_view text) {
  ByteBuffer bytes(text.size() / 2);
  for (std::size_t index = 0; index < bytes.size(); ++index)
    bytes[index] = static_cast<std::uint8_t>(std::stoi(std::string{text.substr(2 * index, 2)}, nullptr, 16));
  return bytes;
}

// RFC 9001, appendix A.5. The header holds 3 bytes of the packet number.
TEST(QuicCipher, DecryptsTheShortHeaderPacketOfRfc9001) {
  constexpr std::uint64_t number = 654'360'564;
  const auto cipher =
      QuicCipher::create_cipher(*find_cipher_suite(0x1303), protocol::quic_version_1,
                                decode_hex_vector("9ac312a7f877468ebe69422748ad00a15443f18203a07d6060f688f30f21632b"));
  const ByteBuffer packet = decode_hex_vector("4cfe4189655e5cd55c41f69080575d7999c25a5bfb");
  ByteBuffer buffer;
  for (const std::uint64_t expected_number : {number - 8'000'000, number, number + 8'000'000}) {
    const auto decrypted = cipher->decrypt_packet(packet, 1, expected_number, buffer);
    ASSERT_TRUE(decrypted);
    EXPECT_EQ(decrypted->number, number);
    EXPECT_EQ((ByteBuffer{decrypted->payload.begin(), decrypted->payload.end()}), ByteBuffer{1});
  }
  EXPECT_FALSE(cipher->decrypt_packet(packet, 1, 0, buffer));
  EXPECT_FALSE(cipher->decrypt_packet(ByteView{packet}.first(packet.size() - 1), 1, number, buffer));
}

}  // namespace
}  // namespace pqshake::capture
