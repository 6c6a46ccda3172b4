#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "model/certificates.h"
#include "tls/credentials.h"

// The keys that sign generated and cloned certificates.

namespace pqshake::tls {

/// All that decides the sizes and the cost of a key and of its signatures.
struct KeyType {
  std::string algorithm;  // OpenSSL's name.
  std::string curve;
  bool has_compressed_point = false;
  std::size_t rsa_bits = 0;
  std::size_t rsa_exponent = 65537;
  // Of a synthetic key:
  std::size_t key_bytes = 0;
  std::size_t signature_bytes = 0;   // 0: unknown.
  std::size_t identifier_bytes = 0;  // Of its AlgorithmIdentifier.

  [[nodiscard]] bool is_synthetic() const { return algorithm == synthetic_signature_algorithm; }
  auto operator<=>(const KeyType&) const = default;
};

[[nodiscard]] KeyType get_key_type(const CertificateKind& kind);
/// Empty if `key` is null, or of a type that cannot be generated again.
[[nodiscard]] std::optional<KeyType> get_key_type(const EVP_PKEY* key);
/// The type of the key that made a signature of this algorithm and length. Empty if OpenSSL has none.
[[nodiscard]] std::optional<KeyType> infer_key_type(const Library& library, int signature_nid,
                                                    std::size_t signature_bytes);
/// As in the table of certificates, where that has it.
[[nodiscard]] std::string get_kind_name(const KeyType& type);

/// The members after `key` are DER.
struct KeyPair {
  Key key;
  ByteBuffer key_algorithm;
  ByteBuffer public_key;           // A BIT STRING.
  ByteBuffer signature_algorithm;  // The usual one for this key.
};

/// The `key_index` of a key that signs handshakes.
inline constexpr std::size_t leaf_key_index = 0;

/// Generated once in a process for each `type` and `key_index`.
[[nodiscard]] const KeyPair& get_key_pair(const Library& library, const KeyType& type, std::size_t key_index);

/// `algorithm` is an AlgorithmIdentifier; empty for the usual one. The length of an ECDSA signature varies, so this
/// signs until it has `ecdsa_bytes`, or the most common length if that is 0.
[[nodiscard]] SignedMessage sign_message(const Library& library, const KeyPair& signer, ByteBuffer message,
                                         ByteView algorithm = {}, std::size_t ecdsa_bytes = 0);

[[nodiscard]] bool verify_signature(const Library& library, const SignedMessage& signed_message);

[[nodiscard]] ByteBuffer generate_random_bytes(std::size_t count);

}  // namespace pqshake::tls
