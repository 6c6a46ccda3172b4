#include <openssl/sha.h>

#include <algorithm>
#include <chrono>
#include <format>

#include "base/error.h"
#include "tls/chain_template.h"
#include "tls/der.h"
#include "tls/session.h"
#include "tls/timestamps.h"

namespace pqshake::tls {
namespace {

ByteBuffer compute_sha1(ByteView bytes) {
  ByteBuffer digest(SHA_DIGEST_LENGTH);
  SHA1(bytes.data(), bytes.size(), digest.data());
  return digest;
}

ByteBuffer encode_time_from_now(std::chrono::days offset) {
  const auto time = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now() + offset);
  return der::encode_element(der::generalized_time_tag, {to_bytes(std::format("{:%Y%m%d%H%M%S}Z", time))});
}

class ChainIssuer {
 public:
  ChainIssuer(const Library& library, ChainTemplate chain) : library_{library}, chain_{std::move(chain)} {}

  /// draft-ietf-plants-merkle-tree-certs: the leaf alone is sent, with an inclusion proof as its signature.
  void convert_to_merkle_certificate(MerkleCertificate form) {
    constexpr std::size_t framing_bytes = 8 + 8 + 2 + 2;          // The subtree's start and end, and two lengths.
    constexpr std::size_t cosignature_framing_bytes = 1 + 8 + 2;  // The cosigner's ID, and two lengths.
    const bool is_landmark = form == MerkleCertificate::landmark;
    CertificateTemplate& leaf = get_leaf();
    if (leaf.issuer_index == 0)
      throw InputError{"merkle_cert needs a leaf that a CA issued, but this one is self-signed"};
    shorten_chain(chain_, 1);
    std::erase_if(leaf.extensions, is_timestamp_extension);
    std::size_t proof_bytes = framing_bytes + (is_landmark ? 736 : 384);
    for (int index = 0; index < (is_landmark ? 0 : 2); ++index) {
      extra_signatures_.push_back(sign_message(library_, get_issuer_key(leaf), generate_random_bytes(80)));
      proof_bytes += cosignature_framing_bytes + extra_signatures_.back().signature.size();
    }
    set_key_type(chain_, leaf.issuer_index,
                 {.algorithm = std::string{synthetic_signature_algorithm},
                  .key_bytes = 32,
                  .signature_bytes = proof_bytes,
                  .identifier_bytes = 14});
  }

  void add_timestamps(const HandshakeSpec& spec) {
    CertificateTemplate& leaf = get_leaf();
    std::vector<TimestampTemplate> timestamps = parse_timestamps(library_, leaf.extensions);
    if (spec.scts > 0) {
      timestamps =
          make_timestamps(static_cast<std::size_t>(spec.scts), chain_.certificates[leaf.issuer_index].key_type);
    } else if (!spec.rekey.empty()) {
      for (TimestampTemplate& timestamp : timestamps)
        timestamp = {timestamp.header, get_key_type(*find_certificate_kind(spec.rekey))};
    }
    if (timestamps.empty()) return;
    const auto position = std::ranges::find_if(leaf.extensions, is_timestamp_extension) - leaf.extensions.begin();
    std::erase_if(leaf.extensions, is_timestamp_extension);
    leaf.version = CertificateTemplate{}.version;
    ByteBuffer extension = sign_timestamps(library_, timestamps, encode_signed_fields(leaf), extra_signatures_);
    leaf.extensions.insert(leaf.extensions.begin() + position, std::move(extension));
  }

  /// RFC 6960, section 4.2.1: the status "good", signed by the leaf's issuer itself.
  void add_ocsp_response() {
    using namespace der;
    const CertificateTemplate& leaf = get_leaf();
    const KeyPair& signer = get_issuer_key(leaf);
    const ByteBuffer key_hash =
        encode_element(octet_string_tag, {compute_sha1(parse_elements(signer.public_key).at(0).content.subspan(1))});
    const ByteBuffer certificate_id =
        encode_sequence({encode_sequence({encode_object_identifier("SHA1"), encode_element(null_tag, {})}),
                         encode_element(octet_string_tag, {compute_sha1(leaf.issuer_name)}), key_hash, leaf.serial});
    const ByteBuffer now = encode_time_from_now({});
    const ByteBuffer status =
        encode_sequence({certificate_id, encode_element(implicit_tag, {}), now,
                         encode_element(explicit_tag, {encode_time_from_now(std::chrono::days{7})})});
    const SignedMessage& data = extra_signatures_.emplace_back(
        sign_message(library_, signer,
                     encode_sequence({encode_element(explicit_tag + 2, {key_hash}), now, encode_sequence({status})})));
    const ByteBuffer typed_response = encode_sequence(
        {encode_object_identifier("basicOCSPResponse"), encode_element(octet_string_tag, {encode_signed(data)})});
    ocsp_response_ = encode_sequence(
        {encode_element(enumerated_tag, {encode_number(0, 1)}), encode_element(explicit_tag, {typed_response})});
  }

  [[nodiscard]] Credentials create_credentials() && {
    Credentials credentials{.key = get_key(get_leaf()).key,
                            .ocsp_response = std::move(ocsp_response_),
                            .extra_signatures = std::move(extra_signatures_)};
    credentials.chain.reserve(chain_.sent_indices.size());
    for (const std::size_t index : chain_.sent_indices) {
      credentials.chain.push_back(sign_certificate(chain_.certificates[index]));
      if (index == chain_.path_indices.back()) credentials.anchor = credentials.chain.back();
    }
    if (!credentials.anchor) credentials.anchor = sign_certificate(chain_.certificates[chain_.path_indices.back()]);
    return credentials;
  }

 private:
  [[nodiscard]] static ByteBuffer encode_signed(const SignedMessage& data) {
    return der::encode_sequence({data.message, data.algorithm, der::encode_bit_string(data.signature)});
  }

  [[nodiscard]] CertificateTemplate& get_leaf() { return chain_.certificates.front(); }

  [[nodiscard]] const KeyPair& get_key(const CertificateTemplate& certificate) const {
    return get_key_pair(library_, certificate.key_type, certificate.key_index);
  }

  [[nodiscard]] const KeyPair& get_issuer_key(const CertificateTemplate& certificate) const {
    return get_key(chain_.certificates[certificate.issuer_index]);
  }

  [[nodiscard]] ByteBuffer encode_signed_fields(const CertificateTemplate& fields) const {
    const KeyPair& key = get_key(fields);
    const ByteBuffer extensions{std::from_range, fields.extensions | std::views::join};
    return der::encode_sequence(
        {fields.version, fields.serial,
         fields.signature_algorithm.empty() ? get_issuer_key(fields).signature_algorithm : fields.signature_algorithm,
         fields.issuer_name, fields.validity, fields.subject_name,
         der::encode_sequence(
             {fields.key_algorithm.empty() ? key.key_algorithm : fields.key_algorithm, key.public_key}),
         fields.unique_identifiers,
         extensions.empty() ? extensions
                            : der::encode_element(der::explicit_tag + 3, {der::encode_sequence({extensions})})});
  }

  [[nodiscard]] Certificate sign_certificate(const CertificateTemplate& fields) const {
    Certificate certificate =
        decode_certificate(library_.get_context(),
                           encode_signed(sign_message(library_, get_issuer_key(fields), encode_signed_fields(fields),
                                                      fields.signature_algorithm, fields.signature_bytes)));
    require_success(certificate != nullptr, "make a certificate");
    return certificate;
  }

  const Library& library_;
  ChainTemplate chain_;
  ByteBuffer ocsp_response_;
  std::vector<SignedMessage> extra_signatures_;
};

}  // namespace

Credentials issue_chain(const Library& library, ChainTemplate chain, const HandshakeSpec& spec) {
  ChainIssuer issuer{library, std::move(chain)};
  if (spec.merkle_cert != MerkleCertificate::none) {
    issuer.convert_to_merkle_certificate(spec.merkle_cert);
  } else {
    issuer.add_timestamps(spec);
    if (spec.ocsp_stapling) issuer.add_ocsp_response();
  }
  return std::move(issuer).create_credentials();
}

}  // namespace pqshake::tls
