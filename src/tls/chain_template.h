#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "tls/credentials.h"
#include "tls/key_pair.h"

// A chain without its keys and signatures. Generated chains and clones both start as one.

namespace pqshake::tls {

/// The buffers are DER, as in RFC 5280, section 4.1.
struct CertificateTemplate {
  ByteBuffer version{0xa0, 3, 2, 1, 2};  // Version 3. Empty for version 1.
  ByteBuffer serial;
  ByteBuffer signature_algorithm;  // Empty: the usual one for the issuer's key.
  ByteBuffer issuer_name;
  ByteBuffer validity;
  ByteBuffer subject_name;
  ByteBuffer key_algorithm;  // Empty: the usual one for `key_type`.
  ByteBuffer unique_identifiers;
  std::vector<ByteBuffer> extensions;

  KeyType key_type;
  std::size_t key_index = leaf_key_index;  // Certificates of the same `key_type` and `key_index` share a key.
  std::size_t issuer_index = 0;            // In `ChainTemplate::certificates`. Its own for a root.
  std::size_t signature_bytes = 0;         // 0: the most common length.
};

struct ChainTemplate {
  std::vector<CertificateTemplate> certificates;  // The leaf first.
  std::vector<std::size_t> sent_indices;
  std::vector<std::size_t> path_indices;  // From the leaf to the trust anchor.
};

/// For a server with these `hosts` or, without any, for a client. `kinds` are those of the leaf, of its issuer, and so
/// on up to the root.
[[nodiscard]] ChainTemplate make_generated_template(std::span<const CertificateKind* const> kinds,
                                                    const std::vector<std::string>& hosts, CertificateProfile profile,
                                                    KeyIdentifiers identifiers);

/// Has the fields and the sizes of `original`, and a root for each issuer that it lacks. An algorithm that OpenSSL
/// lacks becomes a synthetic one of the same sizes. Throws `InputError`.
[[nodiscard]] ChainTemplate make_clone_template(const Library& library, const Credentials& original);

/// Keeps the first `length` certificates, and makes the next one the trust anchor.
void shorten_chain(ChainTemplate& chain, std::size_t length);

/// Changes the key of a certificate, and with it the signatures of those that it issued.
void set_key_type(ChainTemplate& chain, std::size_t index, const KeyType& type);

/// Gives `chain` keys and signatures, with the `scts`, `ocsp_stapling` and `merkle_cert` of `spec`. The leaf's own SCTs
/// are signed with `spec.rekey`. Throws `InputError`.
[[nodiscard]] Credentials issue_chain(const Library& library, ChainTemplate chain, const HandshakeSpec& spec);

/// `value` is what the extension's OCTET STRING holds.
[[nodiscard]] ByteBuffer encode_extension(const char* name, ByteView value);

/// From OpenSSL's configuration syntax, as in `critical,CA:TRUE`.
[[nodiscard]] ByteBuffer encode_configured_extension(int nid, const std::string& configuration);

}  // namespace pqshake::tls
