#pragma once

#include <optional>
#include <string>
#include <vector>

namespace pqshake {

struct CertificateDescription {
  std::string key_kind;        // `rsa2048`, `ecdsa-p256`, `mldsa44`, `synthetic`, or OpenSSL's name.
  std::string signature_kind;  // Of the issuer's key, likewise.
  int der_bytes = 0;
  bool is_self_signed = false;
  int sct_count = 0;
};

/// What a server did with a client that offered X25519MLKEM768 and x25519, and asked for an OCSP response.
struct ServerObservation {
  std::string group;  // Empty if the server chose TLS 1.2.
  bool has_ocsp_staple = false;
};

struct ChainDescription {
  std::vector<CertificateDescription> certificates;  // As sent, the leaf first.
  std::optional<ServerObservation> server;           // Set if this process fetched the chain from a URL.
  bool has_unsent_root = false;  // The user's file holds a self-signed root that is not among `certificates`.
};

}  // namespace pqshake
