#include "tls/key_pair.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <mutex>
#include <tuple>

#include "tls/der.h"
#include "tls/openssl.h"
#include "tls/synthetic_provider.h"

namespace pqshake::tls {
namespace {

constexpr std::string_view signing_attempt = "sign a certificate";

std::string get_text_parameter(const EVP_PKEY* key, const char* name) {
  std::array<char, 64> text{};
  EVP_PKEY_get_utf8_string_param(key, name, text.data(), text.size(), nullptr);
  return text.data();
}

Key generate_key(const Library& library, KeyType type, std::size_t key_index) {
  // More primes make generation many times faster and leave verification the same. Only the leaf's signing is timed.
  std::size_t prime_count = key_index == leaf_key_index || type.rsa_bits < 2048 ? 2 : type.rsa_bits < 4096 ? 3 : 4;
  std::vector<OSSL_PARAM> parameters;
  if (!type.curve.empty())
    parameters = {OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, type.curve.data(), 0)};
  if (type.rsa_bits > 0) {
    parameters = {OSSL_PARAM_construct_size_t(OSSL_PKEY_PARAM_RSA_BITS, &type.rsa_bits),
                  OSSL_PARAM_construct_size_t(OSSL_PKEY_PARAM_RSA_E, &type.rsa_exponent),
                  OSSL_PARAM_construct_size_t(OSSL_PKEY_PARAM_RSA_PRIMES, &prime_count)};
  }
  parameters.push_back(OSSL_PARAM_construct_end());
  const Owned<EVP_PKEY_CTX> context{EVP_PKEY_CTX_new_from_name(library.get_context(), type.algorithm.c_str(), nullptr)};
  EVP_PKEY* key = nullptr;
  require_success(
      context && EVP_PKEY_keygen_init(context.get()) == 1 &&
          (parameters.size() == 1 || EVP_PKEY_CTX_set_params(context.get(), parameters.data()) == 1) &&
          EVP_PKEY_generate(context.get(), &key) == 1 &&
          (!type.has_compressed_point ||
           EVP_PKEY_set_utf8_string_param(key, OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, "compressed") == 1),
      std::format("generate a key of the kind {}", get_kind_name(type)));
  return {key, Free{}};
}

KeyPair generate_key_pair(const Library& library, const KeyType& type, std::size_t key_index) {
  if (type.is_synthetic()) {
    const ByteBuffer public_key = generate_random_bytes(type.key_bytes);
    const ByteBuffer algorithm = encode_synthetic_algorithm(type.identifier_bytes);
    return {create_synthetic_key(library.get_context(), public_key, type.signature_bytes), algorithm,
            der::encode_bit_string(public_key), algorithm};
  }
  const Key key = generate_key(library, type, key_index);
  const ByteBuffer public_key_info = der::encode_with(i2d_PUBKEY, key.get());
  const std::vector<der::Element> fields = der::parse_children(public_key_info);
  KeyPair pair{key, fields.at(0).copy_encoding(), fields.at(1).copy_encoding(), fields.at(0).copy_encoding()};
  if (type.algorithm == "RSA") {
    pair.signature_algorithm = der::encode_sequence(
        {der::encode_object_identifier("sha256WithRSAEncryption"), der::encode_element(der::null_tag, {})});
  } else if (type.algorithm == "RSA-PSS") {
    pair.signature_algorithm =
        der::encode_sequence({der::encode_object_identifier("rsassaPss"), der::encode_sequence({})});
  } else if (type.algorithm == "EC") {
    const int bits = EVP_PKEY_get_bits(key.get());
    pair.signature_algorithm =
        der::encode_sequence({der::encode_object_identifier(bits <= 256   ? "ecdsa-with-SHA256"
                                                            : bits <= 384 ? "ecdsa-with-SHA384"
                                                                          : "ecdsa-with-SHA512")});
  }
  return pair;
}

const char* get_digest_name(const X509_ALGOR* algorithm) {
  return algorithm ? OBJ_nid2sn(OBJ_obj2nid(algorithm->algorithm)) : "SHA1";  // The default of RFC 4055.
}

/// `initialize` is `EVP_DigestSignInit_ex` or `EVP_DigestVerifyInit_ex`.
Owned<EVP_MD_CTX> create_signature_context(const Library& library, const SignedMessage& signed_message,
                                           decltype(&EVP_DigestSignInit_ex) initialize) {
  const std::uint8_t* cursor = signed_message.algorithm.data();
  const Freed<X509_ALGOR, X509_ALGOR_free> algorithm{
      d2i_X509_ALGOR(nullptr, &cursor, std::ssize(signed_message.algorithm))};
  require_success(algorithm != nullptr, signing_attempt);
  const int nid = OBJ_obj2nid(algorithm->algorithm);
  int digest_nid = NID_undef;
  OBJ_find_sigid_algs(nid, &digest_nid, nullptr);
  auto context = take_ownership(EVP_MD_CTX_new(), signing_attempt);
  EVP_PKEY_CTX* key_context = nullptr;
  const auto initialize_with = [&](const char* digest) {
    return initialize(context.get(), &key_context, digest, library.get_context(), nullptr, signed_message.key.get(),
                      nullptr) == 1;
  };
  if (nid != NID_rsassaPss) {
    require_success(initialize_with(digest_nid == NID_undef ? nullptr : OBJ_nid2sn(digest_nid)), signing_attempt);
    return context;
  }
  const Freed<RSA_PSS_PARAMS, RSA_PSS_PARAMS_free> pss{
      static_cast<RSA_PSS_PARAMS*>(ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(RSA_PSS_PARAMS), algorithm->parameter))};
  require_success(pss != nullptr, signing_attempt);
  const Freed<X509_ALGOR, X509_ALGOR_free> mask_digest{
      pss->maskGenAlgorithm ? static_cast<X509_ALGOR*>(ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(X509_ALGOR),
                                                                                 pss->maskGenAlgorithm->parameter))
                            : nullptr};
  const int salt_bytes = pss->saltLength ? static_cast<int>(ASN1_INTEGER_get(pss->saltLength)) : 20;
  require_success(initialize_with(get_digest_name(pss->hashAlgorithm)) &&
                      EVP_PKEY_CTX_set_rsa_padding(key_context, RSA_PKCS1_PSS_PADDING) == 1 &&
                      EVP_PKEY_CTX_set_rsa_pss_saltlen(key_context, salt_bytes) == 1 &&
                      EVP_PKEY_CTX_set_rsa_mgf1_md_name(key_context, get_digest_name(mask_digest.get()), nullptr) == 1,
                  signing_attempt);
  return context;
}

}  // namespace

KeyType get_key_type(const CertificateKind& kind) {
  KeyType type{.algorithm = std::string{kind.algorithm}, .curve = std::string{kind.curve}, .rsa_bits = kind.bits};
  if (!kind.is_synthetic()) return type;
  const std::string_view counterpart = get_real_counterpart(kind).algorithm;
  type.key_bytes = kind.key_bytes;
  type.signature_bytes = kind.signature_bytes;
  type.identifier_bytes = counterpart == "RSA" ? 15 : counterpart == "ED25519" ? 7 : 13;
  return type;
}

std::optional<KeyType> get_key_type(const EVP_PKEY* key) {
  if (!key || EVP_PKEY_is_a(key, "DSA") || EVP_PKEY_is_a(key, "SM2")) return std::nullopt;
  if (EVP_PKEY_is_a(key, "EC")) {
    const std::string curve = get_text_parameter(key, OSSL_PKEY_PARAM_GROUP_NAME);
    if (curve.empty()) return std::nullopt;
    const char* nist_name = EC_curve_nid2nist(OBJ_sn2nid(curve.c_str()));
    return KeyType{.algorithm = "EC", .curve = nist_name ? nist_name : curve};
  }
  if (!EVP_PKEY_is_a(key, "RSA") && !EVP_PKEY_is_a(key, "RSA-PSS"))
    return KeyType{.algorithm = EVP_PKEY_get0_type_name(key)};
  KeyType type{.algorithm = EVP_PKEY_is_a(key, "RSA") ? "RSA" : "RSA-PSS",
               .rsa_bits = static_cast<std::size_t>(EVP_PKEY_get_bits(key))};
  EVP_PKEY_get_size_t_param(key, OSSL_PKEY_PARAM_RSA_E, &type.rsa_exponent);
  return type;
}

std::optional<KeyType> infer_key_type(const Library& library, int signature_nid, std::size_t signature_bytes) {
  int digest_nid = NID_undef;
  int key_nid = NID_undef;
  if (OBJ_find_sigid_algs(signature_nid, &digest_nid, &key_nid) != 1 || key_nid == NID_undef) return std::nullopt;
  const bool has_digest = digest_nid == NID_undef || Freed<EVP_MD, EVP_MD_free>{EVP_MD_fetch(
                                                         library.get_context(), OBJ_nid2sn(digest_nid), nullptr)};
  const Owned<EVP_PKEY_CTX> context{EVP_PKEY_CTX_new_from_name(library.get_context(), OBJ_nid2sn(key_nid), nullptr)};
  const bool can_generate = context && EVP_PKEY_keygen_init(context.get()) == 1;
  ERR_clear_error();
  if (!has_digest || !can_generate || key_nid == NID_dsa || key_nid == NID_sm2) return std::nullopt;
  if (key_nid == NID_rsaEncryption || key_nid == NID_rsassaPss) {
    if (signature_bytes < 64 || 8 * signature_bytes > OPENSSL_RSA_MAX_MODULUS_BITS) return std::nullopt;
    return KeyType{.algorithm = "RSA", .rsa_bits = 8 * signature_bytes};
  }
  if (key_nid != NID_X9_62_id_ecPublicKey) return KeyType{.algorithm = OBJ_nid2ln(key_nid)};
  for (const auto& [curve, max_bytes] :
       {std::pair{"P-224", 64UZ}, {"P-256", 72UZ}, {"P-384", 104UZ}, {"P-521", 139UZ}}) {
    if (signature_bytes <= max_bytes && signature_bytes + 5 >= max_bytes)
      return KeyType{.algorithm = "EC", .curve = curve};
  }
  return std::nullopt;
}

std::string get_kind_name(const KeyType& type) {
  if (type.is_synthetic()) return "synthetic";
  if (type.rsa_bits > 0) return std::format("rsa{}", type.rsa_bits);
  if (!type.curve.empty()) return "ecdsa-" + (type.curve.starts_with("P-") ? "p" + type.curve.substr(2) : type.curve);
  const CertificateKind* kind = find_certificate_kind(type.algorithm);
  return kind ? std::string{kind->name} : type.algorithm;
}

const KeyPair& get_key_pair(const Library& library, const KeyType& type, std::size_t key_index) {
  static std::mutex mutex;
  // Never freed: OpenSSL's own clean-up at exit may run first.
  static auto& pairs = *new std::map<std::tuple<const Library*, KeyType, std::size_t>, KeyPair>;
  const std::scoped_lock lock{mutex};
  const std::tuple cache_key{&library, type, key_index};
  if (!pairs.contains(cache_key)) pairs.emplace(cache_key, generate_key_pair(library, type, key_index));
  return pairs.at(cache_key);
}

SignedMessage sign_message(const Library& library, const KeyPair& signer, ByteBuffer message, ByteView algorithm,
                           std::size_t ecdsa_bytes) {
  constexpr int max_attempt_count = 1000;
  SignedMessage result{
      .key = signer.key,
      .algorithm = algorithm.empty() ? signer.signature_algorithm : ByteBuffer{algorithm.begin(), algorithm.end()},
      .message = std::move(message)};
  const auto max_bytes = static_cast<std::size_t>(EVP_PKEY_get_size(signer.key.get()));
  const bool is_ecdsa = EVP_PKEY_is_a(signer.key.get(), "EC");
  // A length below these three would take hundreds of attempts.
  const std::size_t expected_bytes = !is_ecdsa          ? 0
                                     : ecdsa_bytes == 0 ? max_bytes - 1
                                                        : std::clamp(ecdsa_bytes, max_bytes - 2, max_bytes);
  for (int attempt = 0; attempt < max_attempt_count; ++attempt) {
    std::size_t size = max_bytes;
    result.signature.resize(size);
    const auto context = create_signature_context(library, result, EVP_DigestSignInit_ex);
    require_success(EVP_DigestSign(context.get(), result.signature.data(), &size, result.message.data(),
                                   result.message.size()) == 1,
                    signing_attempt);
    result.signature.resize(size);
    if (!is_ecdsa || size == expected_bytes) break;
  }
  return result;
}

bool verify_signature(const Library& library, const SignedMessage& signed_message) {
  const auto& [key, algorithm, message, signature] = signed_message;
  const auto context = create_signature_context(library, signed_message, EVP_DigestVerifyInit_ex);
  return EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(), message.size()) == 1;
}

ByteBuffer generate_random_bytes(std::size_t count) {
  ByteBuffer bytes(count);
  require_success(RAND_bytes(bytes.data(), static_cast<int>(count)) == 1, "generate random bytes");
  return bytes;
}

}  // namespace pqshake::tls
