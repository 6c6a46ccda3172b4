#pragma once

#include <openssl/core.h>
#include <openssl/types.h>

#include <cstddef>

#include "base/bytes.h"
#include "tls/openssl.h"

// KEMs and signatures of any size, whose bytes are random. They protect nothing, so their provider is built into the
// program and is no part of the installed module.

namespace pqshake::tls {

/// From the arc that X.660 reserves for examples.
inline constexpr const char* synthetic_signature_oid = "2.999.1";

void add_synthetic_provider(OSSL_LIB_CTX* library);

/// While one exists with `is_enabled`, the TLS contexts that this thread creates have the synthetic signature scheme.
/// Other contexts lack it, so their hellos keep their stock size.
class SyntheticSchemeScope {
 public:
  explicit SyntheticSchemeScope(bool is_enabled);
  SyntheticSchemeScope(const SyntheticSchemeScope&) = delete;
  SyntheticSchemeScope& operator=(const SyntheticSchemeScope&) = delete;
  ~SyntheticSchemeScope();
};

/// Makes `context` offer the synthetic scheme instead of another, so its offer has the stock size. Call it within the
/// scope in which `context` was created.
void offer_synthetic_scheme(SSL_CTX* context, OSSL_LIB_CTX* library);

[[nodiscard]] Owned<EVP_PKEY> create_synthetic_key(OSSL_LIB_CTX* library, ByteView public_key,
                                                   std::size_t signature_bytes);

/// An AlgorithmIdentifier of the synthetic signature, padded to `encoded_bytes`.
[[nodiscard]] ByteBuffer encode_synthetic_algorithm(std::size_t encoded_bytes);

// The provider's parts.

template <class Function>
[[nodiscard]] OSSL_DISPATCH make_dispatch_entry(int function_id, Function* function) {
  return {function_id, reinterpret_cast<void (*)()>(function)};
}

[[nodiscard]] const OSSL_DISPATCH* get_synthetic_kem_key_functions();
[[nodiscard]] const OSSL_DISPATCH* get_synthetic_kem_functions();
[[nodiscard]] const OSSL_DISPATCH* get_synthetic_signature_key_functions();
[[nodiscard]] const OSSL_DISPATCH* get_synthetic_signature_functions();
[[nodiscard]] const OSSL_DISPATCH* get_synthetic_decoder_functions();

/// Answers `name` with `value` if `parameters` ask for it.
[[nodiscard]] bool set_size_parameter(OSSL_PARAM* parameters, const char* name, std::size_t value);

/// Enough for any security level that OpenSSL has by default.
inline constexpr unsigned synthetic_security_bits = 128;

}  // namespace pqshake::tls
