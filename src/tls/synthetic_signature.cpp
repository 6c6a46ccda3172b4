#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/core_object.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/random.h"
#include "model/certificates.h"
#include "tls/der.h"
#include "tls/synthetic_provider.h"

// A signature is a pseudorandom function of the public key and the message, so anyone can make one. The verifier
// computes it again, at the length that it received.

namespace pqshake::tls {
namespace {

struct SyntheticSignatureKey {
  ByteBuffer public_key;
  std::size_t signature_bytes = 0;  // 0 in a public key.
};

struct SyntheticSignatureOperation {
  const SyntheticSignatureKey* key = nullptr;
};

void compute_synthetic_signature(const SyntheticSignatureKey& key, ByteView message, ByteSpan signature) {
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(message.data(), message.size(), digest.data());
  RandomKey stream{0};
  for (const std::uint8_t byte : digest) stream = stream.derive_key(byte);
  for (const std::uint8_t byte : key.public_key | std::views::take(digest.size())) stream = stream.derive_key(byte);
  for (std::size_t offset = 0; offset < signature.size(); offset += sizeof(std::uint64_t)) {
    const std::uint64_t bits = stream.derive_key(offset).get_bits();
    std::memcpy(&signature[offset], &bits, std::min(sizeof bits, signature.size() - offset));
  }
}

void* create_signature_key(void* /*provider*/) { return new SyntheticSignatureKey; }

void free_signature_key(void* key) { delete static_cast<SyntheticSignatureKey*>(key); }

/// `reference` is the decoder's key.
void* load_signature_key(const void* reference, std::size_t /*size*/) {
  return new SyntheticSignatureKey{*static_cast<const SyntheticSignatureKey*>(reference)};
}

int has_signature_key_parts(const void* key, int selection) {
  return key && ((selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) == 0 ||
                 static_cast<const SyntheticSignatureKey*>(key)->signature_bytes > 0);
}

int match_signature_keys(const void* first, const void* second, int /*selection*/) {
  return static_cast<const SyntheticSignatureKey*>(first)->public_key ==
         static_cast<const SyntheticSignatureKey*>(second)->public_key;
}

int import_signature_key(void* data, int /*selection*/, const OSSL_PARAM* parameters) {
  auto& key = *static_cast<SyntheticSignatureKey*>(data);
  const OSSL_PARAM* public_key = OSSL_PARAM_locate_const(parameters, OSSL_PKEY_PARAM_PUB_KEY);
  if (!public_key) return 0;
  key.public_key.assign_range(ByteView{static_cast<const std::uint8_t*>(public_key->data), public_key->data_size});
  return OSSL_PARAM_get_size_t(OSSL_PARAM_locate_const(parameters, OSSL_PKEY_PARAM_MAX_SIZE), &key.signature_bytes);
}

int get_signature_key_parameters(void* data, OSSL_PARAM* parameters) {
  const auto& key = *static_cast<SyntheticSignatureKey*>(data);
  return set_size_parameter(parameters, OSSL_PKEY_PARAM_BITS, 8 * key.public_key.size()) &&
         set_size_parameter(parameters, OSSL_PKEY_PARAM_SECURITY_BITS, synthetic_security_bits) &&
         set_size_parameter(parameters, OSSL_PKEY_PARAM_MAX_SIZE, key.signature_bytes);
}

const OSSL_PARAM* list_signature_key_parameters(void* /*provider*/) {
  static const std::array<OSSL_PARAM, 4> parameters{
      {OSSL_PARAM_int(OSSL_PKEY_PARAM_BITS, nullptr), OSSL_PARAM_int(OSSL_PKEY_PARAM_SECURITY_BITS, nullptr),
       OSSL_PARAM_int(OSSL_PKEY_PARAM_MAX_SIZE, nullptr), OSSL_PARAM_END}};
  return parameters.data();
}

const OSSL_PARAM* list_signature_import_parameters(int /*selection*/) {
  static const std::array<OSSL_PARAM, 3> parameters{{OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, nullptr, 0),
                                                     OSSL_PARAM_size_t(OSSL_PKEY_PARAM_MAX_SIZE, nullptr),
                                                     OSSL_PARAM_END}};
  return parameters.data();
}

void* create_signature_operation(void* /*provider*/, const char* /*properties*/) {
  return new SyntheticSignatureOperation;
}

void free_signature_operation(void* operation) { delete static_cast<SyntheticSignatureOperation*>(operation); }

int begin_signature_operation(void* operation, const char* /*digest*/, void* key, const OSSL_PARAM* /*parameters*/) {
  if (key) static_cast<SyntheticSignatureOperation*>(operation)->key = static_cast<SyntheticSignatureKey*>(key);
  return 1;
}

int sign_synthetically(void* operation, unsigned char* signature, std::size_t* signature_bytes, std::size_t capacity,
                       const unsigned char* message, std::size_t message_bytes) {
  const SyntheticSignatureKey& key = *static_cast<SyntheticSignatureOperation*>(operation)->key;
  *signature_bytes = key.signature_bytes;
  if (!signature) return 1;
  if (capacity < key.signature_bytes) return 0;
  compute_synthetic_signature(key, {message, message_bytes}, {signature, key.signature_bytes});
  return 1;
}

int verify_synthetically(void* operation, const unsigned char* signature, std::size_t signature_bytes,
                         const unsigned char* message, std::size_t message_bytes) {
  ByteBuffer expected(signature_bytes);
  compute_synthetic_signature(*static_cast<SyntheticSignatureOperation*>(operation)->key, {message, message_bytes},
                              expected);
  return signature_bytes > 0 && std::memcmp(expected.data(), signature, signature_bytes) == 0;
}

void* create_key_decoder(void* provider) { return provider; }

void free_key_decoder(void* /*decoder*/) {}

int can_decode_selection(void* /*provider*/, int selection) {
  return selection == 0 || (selection & OSSL_KEYMGMT_SELECT_KEYPAIR) == OSSL_KEYMGMT_SELECT_PUBLIC_KEY;
}

ByteBuffer read_core_input(const OSSL_DISPATCH* core_function, OSSL_CORE_BIO* input) {
  while (core_function->function_id != OSSL_FUNC_BIO_READ_EX) ++core_function;
  ByteBuffer bytes;
  std::array<std::uint8_t, 4096> buffer;
  for (std::size_t count = 0; OSSL_FUNC_BIO_read_ex(core_function)(input, buffer.data(), buffer.size(), &count) == 1;)
    bytes.append_range(std::span{buffer}.first(count));
  return bytes;
}

// provider-decoder(7): input of another type is no error.
int decode_public_key(void* decoder, OSSL_CORE_BIO* input, int /*selection*/, OSSL_CALLBACK* callback, void* argument,
                      OSSL_PASSPHRASE_CALLBACK* /*read_passphrase*/, void* /*passphrase_argument*/) {
  static const ByteBuffer identifier = der::encode_object_identifier(synthetic_signature_oid);
  const ByteBuffer encoding = read_core_input(static_cast<const OSSL_DISPATCH*>(decoder), input);
  const std::vector<der::Element> fields = der::parse_children(encoding);
  if (fields.size() != 2 || fields[1].content.empty() || !std::ranges::starts_with(fields[0].content, identifier))
    return 1;
  SyntheticSignatureKey key{{fields[1].content.begin() + 1, fields[1].content.end()}};
  int object_type = OSSL_OBJECT_PKEY;
  const std::array object{OSSL_PARAM_construct_int(OSSL_OBJECT_PARAM_TYPE, &object_type),
                          OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_TYPE,
                                                           const_cast<char*>(synthetic_signature_algorithm.data()), 0),
                          OSSL_PARAM_construct_octet_string(OSSL_OBJECT_PARAM_REFERENCE, &key, sizeof key),
                          OSSL_PARAM_construct_end()};
  return callback(object.data(), argument);
}

}  // namespace

const OSSL_DISPATCH* get_synthetic_signature_key_functions() {
  static const std::array functions{
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_NEW, create_signature_key),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_FREE, free_signature_key),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_LOAD, load_signature_key),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_HAS, has_signature_key_parts),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_MATCH, match_signature_keys),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_IMPORT, import_signature_key),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_IMPORT_TYPES, list_signature_import_parameters),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_GET_PARAMS, get_signature_key_parameters),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_GETTABLE_PARAMS, list_signature_key_parameters),
      OSSL_DISPATCH{}};
  return functions.data();
}

const OSSL_DISPATCH* get_synthetic_signature_functions() {
  static const std::array functions{
      make_dispatch_entry(OSSL_FUNC_SIGNATURE_NEWCTX, create_signature_operation),
      make_dispatch_entry(OSSL_FUNC_SIGNATURE_FREECTX, free_signature_operation),
      make_dispatch_entry(OSSL_FUNC_SIGNATURE_DIGEST_SIGN_INIT, begin_signature_operation),
      make_dispatch_entry(OSSL_FUNC_SIGNATURE_DIGEST_SIGN, sign_synthetically),
      make_dispatch_entry(OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_INIT, begin_signature_operation),
      make_dispatch_entry(OSSL_FUNC_SIGNATURE_DIGEST_VERIFY, verify_synthetically),
      OSSL_DISPATCH{}};
  return functions.data();
}

const OSSL_DISPATCH* get_synthetic_decoder_functions() {
  static const std::array functions{make_dispatch_entry(OSSL_FUNC_DECODER_NEWCTX, create_key_decoder),
                                    make_dispatch_entry(OSSL_FUNC_DECODER_FREECTX, free_key_decoder),
                                    make_dispatch_entry(OSSL_FUNC_DECODER_DOES_SELECTION, can_decode_selection),
                                    make_dispatch_entry(OSSL_FUNC_DECODER_DECODE, decode_public_key), OSSL_DISPATCH{}};
  return functions.data();
}

Owned<EVP_PKEY> create_synthetic_key(OSSL_LIB_CTX* library, ByteView public_key, std::size_t signature_bytes) {
  const Owned<EVP_PKEY_CTX> context{
      EVP_PKEY_CTX_new_from_name(library, std::string{synthetic_signature_algorithm}.c_str(), nullptr)};
  std::array parameters{OSSL_PARAM_construct_octet_string(
                            OSSL_PKEY_PARAM_PUB_KEY, const_cast<std::uint8_t*>(public_key.data()), public_key.size()),
                        OSSL_PARAM_construct_size_t(OSSL_PKEY_PARAM_MAX_SIZE, &signature_bytes),
                        OSSL_PARAM_construct_end()};
  EVP_PKEY* key = nullptr;
  require_success(context && EVP_PKEY_fromdata_init(context.get()) == 1 &&
                      EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, parameters.data()) == 1,
                  "create a synthetic key");
  return Owned<EVP_PKEY>{key};
}

}  // namespace pqshake::tls
