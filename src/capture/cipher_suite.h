#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/bytes.h"

namespace pqshake::capture {

/// The primitives of one TLS 1.3 cipher suite. Each thread reuses its OpenSSL contexts, because creating one costs
/// more than decrypting a packet.
struct CipherSuite {
  static constexpr std::size_t max_hash_bytes = 48;
  static constexpr std::size_t header_sample_bytes = 16;

  using Key = std::array<std::uint8_t, 32>;
  using Nonce = std::array<std::uint8_t, 12>;
  using HeaderMask = std::array<std::uint8_t, 16>;

  struct Expansion {
    std::string_view label;
    ByteSpan output;  // At most `hash_bytes`.
  };

  /// HKDF-Extract. `secret` has `hash_bytes`.
  [[nodiscard]] bool extract_secret(ByteView salt, ByteView input, ByteSpan secret) const;
  /// HKDF-Expand-Label with an empty context (RFC 8446, section 7.1), once for each of `expansions`.
  [[nodiscard]] bool expand_labels(ByteView secret, std::initializer_list<Expansion> expansions) const;
  /// The nonce is `iv` XOR `sequence_number`. `ciphertext` ends with its tag, and `plaintext` has the size of the rest.
  [[nodiscard]] bool decrypt_payload(const Key& key, const Nonce& iv, std::uint64_t sequence_number, ByteView header,
                                     ByteView ciphertext, ByteSpan plaintext) const;
  /// The mask of QUIC's header protection: RFC 9001, section 5.4.
  [[nodiscard]] HeaderMask compute_header_mask(const Key& key, ByteView sample) const;

  std::uint16_t id;
  const char* aead_name;
  const char* header_cipher_name;
  const char* digest_name;
  std::size_t hash_bytes;
  std::size_t key_bytes;
  std::size_t tag_bytes;
};

// RFC 8446, appendix B.4.
inline constexpr std::array tls13_suites{
    CipherSuite{0x1301, "AES-128-GCM", "AES-128-ECB", "SHA256", 32, 16, 16},
    CipherSuite{0x1302, "AES-256-GCM", "AES-256-ECB", "SHA384", 48, 32, 16},
    CipherSuite{0x1303, "ChaCha20-Poly1305", "ChaCha20", "SHA256", 32, 32, 16},
    CipherSuite{0x1304, "AES-128-CCM", "AES-128-ECB", "SHA256", 32, 16, 16},
    CipherSuite{0x1305, "AES-128-CCM", "AES-128-ECB", "SHA256", 32, 16, 8},
};

/// Null if `id` is not a suite of TLS 1.3.
[[nodiscard]] const CipherSuite* find_cipher_suite(std::uint16_t id);

}  // namespace pqshake::capture
