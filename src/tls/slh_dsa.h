#pragma once

#include <openssl/core.h>
#include <openssl/types.h>

namespace pqshake::tls {

// OpenSSL 3.5 has SLH-DSA, but no TLS signature schemes for it. A small built-in provider declares them; all the
// cryptography remains OpenSSL's. A TLS context has the schemes only if it is made with the first of these queries,
// so that other hellos keep their stock size.
inline constexpr const char* with_slh_dsa = "?pqshake.slhdsa=yes";
inline constexpr const char* without_slh_dsa = "pqshake.slhdsa=no";

struct SignatureScheme {
  const char* name;
  const char* algorithm;
  unsigned code_point;
  unsigned security_bits;
};

/// Passes `scheme` to the `callback` of a provider's "TLS-SIGALG" capability.
int declare_signature_scheme(SignatureScheme scheme, OSSL_CALLBACK* callback, void* argument);

/// `standard` is a default provider that is never unloaded.
void add_slh_dsa_schemes(OSSL_LIB_CTX* context, const OSSL_PROVIDER* standard);

}  // namespace pqshake::tls
