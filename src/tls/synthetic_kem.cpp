#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <string>

#include "base/synthetic_groups.h"
#include "tls/synthetic_provider.h"

// The key share and the ciphertext are random, and the secret is a digest of the ciphertext's start. The classical part
// of a hybrid is real, and comes first.

namespace pqshake::tls {
namespace {

/// Also serves as the context of key generation.
struct SyntheticKemKey {
  const Group* group = nullptr;
  bool is_key_pair = false;
  ByteBuffer share;
  Owned<EVP_PKEY> classical_key;
};

struct SyntheticKemOperation {
  const SyntheticKemKey* key = nullptr;
};

SyntheticKemKey& get_kem_key(void* data) { return *static_cast<SyntheticKemKey*>(data); }

/// Fills `share`. In a hybrid, it starts with the public part of `classical_key`, which this generates.
bool generate_share(const Group& group, ByteSpan share, Owned<EVP_PKEY>& classical_key) {
  if (RAND_bytes(share.data(), static_cast<int>(share.size())) != 1) return false;
  if (!group.second) return true;
  const std::string name{group.first->name};
  classical_key.reset(group.first->family == Scheme::Algorithm::weierstrass
                          ? EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", name.c_str())
                          : EVP_PKEY_Q_keygen(nullptr, nullptr, name.c_str()));
  return classical_key && EVP_PKEY_get_octet_string_param(classical_key.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY,
                                                          share.data(), group.first->client_share_bytes, nullptr) == 1;
}

bool derive_secret(const Group& group, EVP_PKEY* classical_key, ByteView peer_share, ByteView ciphertext,
                   ByteSpan secret) {
  const ByteView random_part = ciphertext.subspan(group.second ? group.first->server_share_bytes : 0);
  SHA256(random_part.data(), std::min<std::size_t>(random_part.size(), SHA256_DIGEST_LENGTH),
         secret.last(SHA256_DIGEST_LENGTH).data());
  if (!group.second) return true;
  const Owned<EVP_PKEY> peer_key{EVP_PKEY_new()};
  const Owned<EVP_PKEY_CTX> context{EVP_PKEY_CTX_new_from_pkey(nullptr, classical_key, nullptr)};
  std::size_t secret_bytes = group.first->secret_bytes;
  return peer_key && context && EVP_PKEY_copy_parameters(peer_key.get(), classical_key) == 1 &&
         EVP_PKEY_set1_encoded_public_key(peer_key.get(), peer_share.data(), group.first->client_share_bytes) == 1 &&
         EVP_PKEY_derive_init(context.get()) == 1 &&
         EVP_PKEY_derive_set_peer_ex(context.get(), peer_key.get(), 0) == 1 &&
         EVP_PKEY_derive(context.get(), secret.data(), &secret_bytes) == 1;
}

void* begin_kem_generation(void* /*provider*/, int selection, const OSSL_PARAM* /*parameters*/) {
  return new SyntheticKemKey{.is_key_pair = (selection & OSSL_KEYMGMT_SELECT_KEYPAIR) != 0};
}

int set_kem_group(void* generation, const OSSL_PARAM* parameters) {
  const char* name = nullptr;
  if (OSSL_PARAM_get_utf8_string_ptr(OSSL_PARAM_locate_const(parameters, OSSL_PKEY_PARAM_GROUP_NAME), &name) == 1)
    get_kem_key(generation).group = register_synthetic_group(name);
  return 1;
}

void* generate_kem_key(void* generation, OSSL_CALLBACK* /*callback*/, void* /*argument*/) {
  const SyntheticKemKey& request = get_kem_key(generation);
  if (!request.group) return nullptr;
  auto key = std::make_unique<SyntheticKemKey>(request.group, request.is_key_pair);
  if (!request.is_key_pair) return key.release();
  key->share.resize(key->group->get_client_share_bytes());
  return generate_share(*key->group, key->share, key->classical_key) ? key.release() : nullptr;
}

void free_kem_key(void* key) { delete static_cast<SyntheticKemKey*>(key); }

int has_kem_key_parts(const void* key, int selection) {
  return key &&
         ((selection & OSSL_KEYMGMT_SELECT_KEYPAIR) == 0 || !static_cast<const SyntheticKemKey*>(key)->share.empty());
}

int get_kem_key_parameters(void* data, OSSL_PARAM* parameters) {
  const SyntheticKemKey& key = get_kem_key(data);
  OSSL_PARAM* share = OSSL_PARAM_locate(parameters, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY);
  return (!share || OSSL_PARAM_set_octet_string(share, key.share.data(), key.share.size()) == 1) &&
         set_size_parameter(parameters, OSSL_PKEY_PARAM_SECURITY_BITS, synthetic_security_bits);
}

int set_kem_key_parameters(void* data, const OSSL_PARAM* parameters) {
  SyntheticKemKey& key = get_kem_key(data);
  const OSSL_PARAM* share = OSSL_PARAM_locate_const(parameters, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY);
  if (!share) return 1;
  if (share->data_size != key.group->get_client_share_bytes()) return 0;
  key.share.assign_range(ByteView{static_cast<const std::uint8_t*>(share->data), share->data_size});
  return 1;
}

const OSSL_PARAM* list_kem_parameters() {
  static const std::array<OSSL_PARAM, 4> parameters{
      {OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, nullptr, 0),
       OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, nullptr, 0),
       OSSL_PARAM_int(OSSL_PKEY_PARAM_SECURITY_BITS, nullptr), OSSL_PARAM_END}};
  return parameters.data();
}

const OSSL_PARAM* list_kem_key_parameters(void* /*provider*/) { return list_kem_parameters(); }

const OSSL_PARAM* list_kem_generation_parameters(void* /*generation*/, void* /*provider*/) {
  return list_kem_parameters();
}

void* create_kem_operation(void* /*provider*/) { return new SyntheticKemOperation; }

void free_kem_operation(void* operation) { delete static_cast<SyntheticKemOperation*>(operation); }

int begin_kem_operation(void* operation, void* key, const OSSL_PARAM* /*parameters*/) {
  static_cast<SyntheticKemOperation*>(operation)->key = &get_kem_key(key);
  return !get_kem_key(key).share.empty();
}

// libssl, the only caller, first asks for the sizes with null buffers.
int encapsulate_secret(void* operation, unsigned char* ciphertext, std::size_t* ciphertext_bytes, unsigned char* secret,
                       std::size_t* secret_bytes) {
  const SyntheticKemKey& key = *static_cast<SyntheticKemOperation*>(operation)->key;
  *ciphertext_bytes = key.group->get_server_share_bytes();
  *secret_bytes = key.group->get_secret_bytes();
  if (!ciphertext) return 1;
  const ByteSpan share{ciphertext, *ciphertext_bytes};
  Owned<EVP_PKEY> classical_key;
  return generate_share(*key.group, share, classical_key) &&
         derive_secret(*key.group, classical_key.get(), key.share, share, {secret, *secret_bytes});
}

int decapsulate_secret(void* operation, unsigned char* secret, std::size_t* secret_bytes,
                       const unsigned char* ciphertext, std::size_t ciphertext_bytes) {
  const SyntheticKemKey& key = *static_cast<SyntheticKemOperation*>(operation)->key;
  *secret_bytes = key.group->get_secret_bytes();
  if (!secret) return 1;
  const ByteView share{ciphertext, ciphertext_bytes};
  return ciphertext_bytes == key.group->get_server_share_bytes() &&
         derive_secret(*key.group, key.classical_key.get(), share, share, {secret, *secret_bytes});
}

}  // namespace

const OSSL_DISPATCH* get_synthetic_kem_key_functions() {
  static const std::array functions{
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_GEN_INIT, begin_kem_generation),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_GEN_SET_PARAMS, set_kem_group),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_GEN_SETTABLE_PARAMS, list_kem_generation_parameters),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_GEN, generate_kem_key),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_GEN_CLEANUP, free_kem_key),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_FREE, free_kem_key),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_HAS, has_kem_key_parts),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_GET_PARAMS, get_kem_key_parameters),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_GETTABLE_PARAMS, list_kem_key_parameters),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_SET_PARAMS, set_kem_key_parameters),
      make_dispatch_entry(OSSL_FUNC_KEYMGMT_SETTABLE_PARAMS, list_kem_key_parameters),
      OSSL_DISPATCH{}};
  return functions.data();
}

const OSSL_DISPATCH* get_synthetic_kem_functions() {
  static const std::array functions{make_dispatch_entry(OSSL_FUNC_KEM_NEWCTX, create_kem_operation),
                                    make_dispatch_entry(OSSL_FUNC_KEM_FREECTX, free_kem_operation),
                                    make_dispatch_entry(OSSL_FUNC_KEM_ENCAPSULATE_INIT, begin_kem_operation),
                                    make_dispatch_entry(OSSL_FUNC_KEM_ENCAPSULATE, encapsulate_secret),
                                    make_dispatch_entry(OSSL_FUNC_KEM_DECAPSULATE_INIT, begin_kem_operation),
                                    make_dispatch_entry(OSSL_FUNC_KEM_DECAPSULATE, decapsulate_secret),
                                    OSSL_DISPATCH{}};
  return functions.data();
}

}  // namespace pqshake::tls
