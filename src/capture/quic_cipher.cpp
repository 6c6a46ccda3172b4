#include "capture/quic_cipher.h"

#include <algorithm>
#include <array>

#include "protocol/quic_packet.h"

namespace pqshake::capture {
namespace {

using InitialSalt = std::array<std::uint8_t, 20>;

// RFC 9001, section 5.2, and RFC 9369, section 3.3.1.
constexpr InitialSalt version_1_salt{0x38, 0x76, 0x2c, 0xf7, 0xf5, 0x59, 0x34, 0xb3, 0x4d, 0x17,
                                     0x9a, 0xe6, 0xa4, 0xc8, 0x0c, 0xad, 0xcc, 0xbb, 0x7f, 0x0a};
constexpr InitialSalt version_2_salt{0x0d, 0xed, 0xe3, 0xde, 0xf7, 0x00, 0xa6, 0xdb, 0x81, 0x93,
                                     0x81, 0xbe, 0x6e, 0x26, 0x9d, 0xcb, 0xf9, 0xbd, 0x2e, 0xd9};

constexpr std::size_t max_packet_number_bytes = 4;

// RFC 9000, appendix A.3: the number nearest to `expected` that ends in `truncated`.
std::uint64_t expand_packet_number(std::uint64_t truncated, std::size_t number_bytes, std::uint64_t expected) {
  const std::uint64_t window = std::uint64_t{1} << (8 * number_bytes);
  const std::uint64_t candidate = (expected & ~(window - 1)) | truncated;
  if (candidate + window / 2 <= expected) return candidate + window;
  return candidate > expected + window / 2 && candidate >= window ? candidate - window : candidate;
}

}  // namespace

std::optional<QuicCipher> QuicCipher::create_cipher(const CipherSuite& suite, std::uint32_t version, ByteView secret) {
  if (secret.size() < suite.hash_bytes) return std::nullopt;
  const bool is_version_2 = version == protocol::quic_version_2;
  QuicCipher cipher{suite};
  const bool is_derived = suite.expand_labels(
      secret.first(suite.hash_bytes),
      {{is_version_2 ? "quicv2 key" : "quic key", ByteSpan{cipher.key_}.first(suite.key_bytes)},
       {is_version_2 ? "quicv2 hp" : "quic hp", ByteSpan{cipher.header_key_}.first(suite.key_bytes)},
       {is_version_2 ? "quicv2 iv" : "quic iv", cipher.iv_}});
  return is_derived ? std::optional{cipher} : std::nullopt;
}

std::optional<QuicCipher> QuicCipher::create_initial_cipher(std::uint32_t version, ByteView destination_id,
                                                            Side sender) {
  constexpr const CipherSuite& suite = tls13_suites.front();
  std::array<std::uint8_t, suite.hash_bytes> initial_secret{};
  std::array<std::uint8_t, suite.hash_bytes> secret{};
  const InitialSalt& salt = version == protocol::quic_version_2 ? version_2_salt : version_1_salt;
  if (!suite.extract_secret(salt, destination_id, initial_secret) ||
      !suite.expand_labels(initial_secret, {{sender == Side::client ? "client in" : "server in", secret}})) {
    return std::nullopt;
  }
  return create_cipher(suite, version, secret);
}

std::optional<QuicCipher::DecryptedPacket> QuicCipher::decrypt_packet(ByteView packet, std::size_t number_offset,
                                                                      std::uint64_t expected_number,
                                                                      ByteBuffer& buffer) const {
  const std::size_t sample_offset = number_offset + max_packet_number_bytes;
  if (packet.size() < sample_offset + CipherSuite::header_sample_bytes) return std::nullopt;
  const CipherSuite::HeaderMask mask = suite_->compute_header_mask(header_key_, packet.subspan(sample_offset));
  buffer.resize(std::max(buffer.size(), packet.size()));
  std::ranges::copy(packet.first(sample_offset), buffer.begin());
  const bool is_long_header = packet.front() >= 0x80;
  buffer.front() ^= mask.front() & (is_long_header ? 0x0fU : 0x1fU);
  const std::size_t number_bytes = 1 + (buffer.front() & 3U);
  std::uint64_t truncated_number = 0;
  for (std::size_t index = 0; index < number_bytes; ++index)
    truncated_number = truncated_number << 8U | (buffer[number_offset + index] ^= mask[1 + index]);

  const std::uint64_t number = expand_packet_number(truncated_number, number_bytes, expected_number);
  const ByteView header = ByteView{buffer}.first(number_offset + number_bytes);
  const ByteView ciphertext = packet.subspan(header.size());
  const ByteSpan payload = ByteSpan{buffer}.subspan(header.size(), ciphertext.size() - suite_->tag_bytes);
  if (!suite_->decrypt_payload(key_, iv_, number, header, ciphertext, payload)) return std::nullopt;
  return DecryptedPacket{number, header.size(), payload};
}

}  // namespace pqshake::capture
