#include "tls/synthetic_provider.h"

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/objects.h>
#include <openssl/params.h>
#include <openssl/provider.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <format>
#include <string>
#include <utility>

#include "base/synthetic_groups.h"
#include "base/text.h"
#include "model/certificates.h"
#include "tls/der.h"
#include "tls/slh_dsa.h"

namespace pqshake::tls {
namespace {

constexpr const char* synthetic_kem_algorithm = "pqshake-synthetic-kem";
constexpr unsigned synthetic_scheme_code_point = 0xfef0;  // From the range for private use.

thread_local bool is_synthetic_scheme_enabled = false;

OSSL_PARAM make_text_parameter(const char* key, const char* value) {
  return OSSL_PARAM_construct_utf8_string(key, const_cast<char*>(value), 0);
}

const OSSL_ALGORITHM* query_synthetic_operation(void* /*provider*/, int operation, int* no_cache) {
  constexpr const char* properties = "provider=pqshake-synthetic";
  static const std::string names = std::format("{}:{}", synthetic_signature_algorithm, synthetic_signature_oid);
  static const std::array<OSSL_ALGORITHM, 3> key_managers{
      {{synthetic_kem_algorithm, properties, get_synthetic_kem_key_functions()},
       {names.c_str(), properties, get_synthetic_signature_key_functions()}}};
  static const std::array<OSSL_ALGORITHM, 2> kems{
      {{synthetic_kem_algorithm, properties, get_synthetic_kem_functions()}}};
  static const std::array<OSSL_ALGORITHM, 2> signatures{
      {{names.c_str(), properties, get_synthetic_signature_functions()}}};
  static const std::array<OSSL_ALGORITHM, 2> decoders{
      {{names.c_str(), "provider=pqshake-synthetic,input=der,structure=SubjectPublicKeyInfo",
        get_synthetic_decoder_functions()}}};
  *no_cache = 0;
  switch (operation) {
    case OSSL_OP_KEYMGMT:
      return key_managers.data();
    case OSSL_OP_KEM:
      return kems.data();
    case OSSL_OP_SIGNATURE:
      return signatures.data();
    case OSSL_OP_DECODER:
      return decoders.data();
    default:
      return nullptr;
  }
}

// provider-base(7), "TLS-GROUP Capability". As with elliptic curves, one key type serves all groups.
int declare_synthetic_group(const Group& group, OSSL_CALLBACK* callback, void* argument) {
  const std::string name{group.name};
  unsigned id = std::to_underlying(group.id);
  unsigned security_bits = synthetic_security_bits;
  unsigned is_kem = 1;
  int min_version = TLS1_3_VERSION;
  int no_limit = 0;
  int disabled = -1;
  const std::array capability{
      make_text_parameter(OSSL_CAPABILITY_TLS_GROUP_NAME, name.c_str()),
      make_text_parameter(OSSL_CAPABILITY_TLS_GROUP_NAME_INTERNAL, name.c_str()),
      make_text_parameter(OSSL_CAPABILITY_TLS_GROUP_ALG, synthetic_kem_algorithm),
      OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_GROUP_ID, &id),
      OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_GROUP_SECURITY_BITS, &security_bits),
      OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_GROUP_IS_KEM, &is_kem),
      OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MIN_TLS, &min_version),
      OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MAX_TLS, &no_limit),
      OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MIN_DTLS, &disabled),
      OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MAX_DTLS, &disabled),
      OSSL_PARAM_construct_end(),
  };
  return callback(capability.data(), argument);
}

// libssl asks again for every new context, so it sees the groups that were registered since the last.
int get_synthetic_capabilities(void* /*provider*/, const char* kind, OSSL_CALLBACK* callback, void* argument) {
  if (std::string_view{kind} == "TLS-GROUP") {
    return std::ranges::all_of(list_synthetic_groups(), [&](const Group* group) {
      return declare_synthetic_group(*group, callback, argument) != 0;
    });
  }
  if (std::string_view{kind} != "TLS-SIGALG" || !is_synthetic_scheme_enabled) return 1;
  const char* name = synthetic_signature_algorithm.data();
  return declare_signature_scheme({name, name, synthetic_scheme_code_point, synthetic_security_bits}, callback,
                                  argument);
}

/// The provider's context is the core's table of functions, from which the decoder takes the one that reads its input.
int initialize_synthetic_provider(const OSSL_CORE_HANDLE* /*core*/, const OSSL_DISPATCH* core_functions,
                                  const OSSL_DISPATCH** functions, void** provider) {
  static const std::array table{make_dispatch_entry(OSSL_FUNC_PROVIDER_QUERY_OPERATION, query_synthetic_operation),
                                make_dispatch_entry(OSSL_FUNC_PROVIDER_GET_CAPABILITIES, get_synthetic_capabilities),
                                OSSL_DISPATCH{}};
  *functions = table.data();
  *provider = const_cast<OSSL_DISPATCH*>(core_functions);
  return 1;
}

/// Appends to the string `list` a colon and the name of each signature scheme of `provider`.
int append_provider_schemes(OSSL_PROVIDER* provider, void* list) {
  const auto append_scheme = [](const OSSL_PARAM* capability, void* text) {
    const char* name = nullptr;
    if (OSSL_PARAM_get_utf8_string_ptr(OSSL_PARAM_locate_const(capability, OSSL_CAPABILITY_TLS_SIGALG_IANA_NAME),
                                       &name) == 1)
      static_cast<std::string*>(text)->append(":").append(name);
    return 1;
  };
  OSSL_PROVIDER_get_capabilities(provider, "TLS-SIGALG", append_scheme, list);
  return 1;
}

}  // namespace

void add_synthetic_provider(OSSL_LIB_CTX* library) {
  constexpr const char* name = "pqshake-synthetic";
  const char* algorithm = synthetic_signature_algorithm.data();
  static const int nid = OBJ_create(synthetic_signature_oid, algorithm, algorithm);
  require_success(nid != NID_undef && OBJ_add_sigid(nid, NID_undef, nid) == 1 &&
                      OSSL_PROVIDER_add_builtin(library, name, initialize_synthetic_provider) == 1 &&
                      OSSL_PROVIDER_load(library, name) != nullptr,
                  "load the provider of synthetic algorithms");
}

SyntheticSchemeScope::SyntheticSchemeScope(bool is_enabled) { is_synthetic_scheme_enabled = is_enabled; }

SyntheticSchemeScope::~SyntheticSchemeScope() { is_synthetic_scheme_enabled = false; }

void offer_synthetic_scheme(SSL_CTX* context, OSSL_LIB_CTX* library) {
  char* builtin_list = SSL_get1_builtin_sigalgs(library);
  require_success(builtin_list != nullptr, "list the signature schemes");
  std::string text = builtin_list;
  OPENSSL_free(builtin_list);
  OSSL_PROVIDER_do_all(library, append_provider_schemes, &text);
  std::vector<std::string_view> names = split_text(text, ':');
  std::erase(names, "rsa_pss_pss_sha384");  // Such a key can sign with the other two digests.
  require_success(SSL_CTX_set1_sigalgs_list(context, join_items(names, ":?").c_str()) == 1,
                  "set the signature schemes");
}

ByteBuffer encode_synthetic_algorithm(std::size_t encoded_bytes) {
  constexpr std::size_t header_bytes = 2;
  const ByteBuffer identifier = der::encode_object_identifier(synthetic_signature_oid);
  const std::size_t unpadded_bytes = header_bytes + identifier.size();
  if (encoded_bytes < unpadded_bytes + header_bytes) return der::encode_sequence({identifier});
  const ByteBuffer padding(encoded_bytes - unpadded_bytes - header_bytes);
  return der::encode_sequence({identifier, der::encode_element(der::octet_string_tag, {padding})});
}

bool set_size_parameter(OSSL_PARAM* parameters, const char* name, std::size_t value) {
  OSSL_PARAM* parameter = OSSL_PARAM_locate(parameters, name);
  return !parameter || OSSL_PARAM_set_size_t(parameter, value) == 1;
}

}  // namespace pqshake::tls
