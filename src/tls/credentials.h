#pragma once

#include <openssl/types.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "model/cell.h"
#include "model/certificates.h"
#include "tls/library.h"

namespace pqshake::tls {

using Certificate = std::shared_ptr<X509>;
using Key = std::shared_ptr<EVP_PKEY>;

struct SignedMessage {
  Key key;
  ByteBuffer algorithm;  // An AlgorithmIdentifier.
  ByteBuffer message;
  ByteBuffer signature;
};

/// What one side proves itself with, and what the other needs to check it.
struct Credentials {
  Key key;
  std::vector<Certificate> chain;  // As sent: the leaf first.
  Certificate anchor;
  std::string host;                             // The name that the leaf is checked against. Empty for a client.
  ByteBuffer ocsp_response;                     // Empty: none.
  std::vector<SignedMessage> extra_signatures;  // Of SCTs, the OCSP response and cosigners. The client verifies them.
  bool is_clone = false;                        // It has the original's dates, so those are not checked.
  bool has_slh_dsa_sizes = false;               // Its key is synthetic, and gets the hello that SLH-DSA would.

  [[nodiscard]] bool needs_slh_dsa() const;
  [[nodiscard]] bool needs_synthetic_scheme() const;
  void install_into(SSL_CTX* context) const;
  /// Makes `context` trust the anchor.
  void add_trust_anchor(SSL_CTX* context) const;
  [[nodiscard]] std::string get_anchor_pem() const;
};

/// Strict verifiers, such as Python's from 3.13 on, want them. The lab's own certificates are as lean as can be.
enum class KeyIdentifiers : bool { omit, include };

/// Of `length` certificates, for a server with these names or, without any, for a client. Made once in a process.
[[nodiscard]] Credentials generate_credentials(const Library& library, const CertificateKind& kind, int length,
                                               const std::vector<std::string>& hosts,
                                               KeyIdentifiers identifiers = KeyIdentifiers::omit);

/// What `spec` asks of that side. A chain is generated or cloned once in a process. Throws `InputError`.
[[nodiscard]] Credentials get_credentials(const HandshakeSpec& spec, Side side);

[[nodiscard]] ByteBuffer encode_der(const X509* certificate);
[[nodiscard]] std::string encode_pem(const X509* certificate);
/// Null if `encoding` is malformed.
[[nodiscard]] Certificate decode_certificate(OSSL_LIB_CTX* library, ByteView encoding);

}  // namespace pqshake::tls
