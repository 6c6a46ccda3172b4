#include "tls/slh_dsa.h"

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/objects.h>
#include <openssl/params.h>
#include <openssl/prov_ssl.h>
#include <openssl/provider.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tls/openssl.h"

namespace pqshake::tls {
namespace {

// draft-reddy-tls-slhdsa, section 2.
constexpr std::array<SignatureScheme, 12> schemes{{
    {"slhdsa_sha2_128s", "SLH-DSA-SHA2-128s", 0x0911, 128},
    {"slhdsa_sha2_128f", "SLH-DSA-SHA2-128f", 0x0912, 128},
    {"slhdsa_sha2_192s", "SLH-DSA-SHA2-192s", 0x0913, 192},
    {"slhdsa_sha2_192f", "SLH-DSA-SHA2-192f", 0x0914, 192},
    {"slhdsa_sha2_256s", "SLH-DSA-SHA2-256s", 0x0915, 256},
    {"slhdsa_sha2_256f", "SLH-DSA-SHA2-256f", 0x0916, 256},
    {"slhdsa_shake_128s", "SLH-DSA-SHAKE-128s", 0x0917, 128},
    {"slhdsa_shake_128f", "SLH-DSA-SHAKE-128f", 0x0918, 128},
    {"slhdsa_shake_192s", "SLH-DSA-SHAKE-192s", 0x0919, 192},
    {"slhdsa_shake_192f", "SLH-DSA-SHAKE-192f", 0x091a, 192},
    {"slhdsa_shake_256s", "SLH-DSA-SHAKE-256s", 0x091b, 256},
    {"slhdsa_shake_256f", "SLH-DSA-SHAKE-256f", 0x091c, 256},
}};

// libssl believes a provider's signature scheme only if that provider also manages its keys, so this one lends out
// the default provider's key managers.
struct Borrowed {
  void* provider_context = nullptr;
  std::vector<OSSL_ALGORITHM> key_managers;
};

const Borrowed& get_borrowed_algorithms(const OSSL_PROVIDER* lender = nullptr) {
  static const Borrowed kept = [&] {
    Borrowed made{.provider_context = OSSL_PROVIDER_get0_provider_ctx(lender)};
    int no_cache = 0;
    for (const auto* each = OSSL_PROVIDER_query_operation(lender, OSSL_OP_KEYMGMT, &no_cache); each->algorithm_names;
         ++each) {
      if (!std::string_view{each->algorithm_names}.starts_with("SLH-DSA")) continue;
      made.key_managers.push_back(*each);
      made.key_managers.back().property_definition = "pqshake.slhdsa=yes";
    }
    made.key_managers.emplace_back();
    return made;
  }();
  return kept;
}

const OSSL_ALGORITHM* query_operation(void* /*context*/, int operation, int* no_cache) {
  *no_cache = 0;
  return operation == OSSL_OP_KEYMGMT ? get_borrowed_algorithms().key_managers.data() : nullptr;
}

int get_capabilities(void* /*context*/, const char* kind, OSSL_CALLBACK* callback, void* argument) {
  if (std::string_view{kind} != "TLS-SIGALG") return 1;
  for (const SignatureScheme& scheme : schemes) {
    if (!declare_signature_scheme(scheme, callback, argument)) return 0;
  }
  return 1;
}

int initialize_provider(const OSSL_CORE_HANDLE* /*core*/, const OSSL_DISPATCH* /*in*/, const OSSL_DISPATCH** out,
                        void** context) {
  static const std::array<OSSL_DISPATCH, 3> functions{{
      {OSSL_FUNC_PROVIDER_QUERY_OPERATION, reinterpret_cast<void (*)()>(query_operation)},
      {OSSL_FUNC_PROVIDER_GET_CAPABILITIES, reinterpret_cast<void (*)()>(get_capabilities)},
      {},
  }};
  *out = functions.data();
  *context = get_borrowed_algorithms().provider_context;
  return 1;
}

}  // namespace

int declare_signature_scheme(SignatureScheme scheme, OSSL_CALLBACK* callback, void* argument) {
  const auto text = [](const char* key, const char* value) {
    return OSSL_PARAM_construct_utf8_string(key, const_cast<char*>(value), 0);
  };
  std::array<char, 32> oid{};
  OBJ_obj2txt(oid.data(), oid.size(), OBJ_nid2obj(OBJ_ln2nid(scheme.algorithm)), 1);
  int oldest = TLS1_3_VERSION;
  int no_limit = 0;
  const std::array capability{
      text(OSSL_CAPABILITY_TLS_SIGALG_IANA_NAME, scheme.name),
      text(OSSL_CAPABILITY_TLS_SIGALG_NAME, scheme.algorithm),
      text(OSSL_CAPABILITY_TLS_SIGALG_OID, oid.data()),
      OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_SIGALG_CODE_POINT, &scheme.code_point),
      OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_SIGALG_SECURITY_BITS, &scheme.security_bits),
      OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_SIGALG_MIN_TLS, &oldest),
      OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_SIGALG_MAX_TLS, &no_limit),
      OSSL_PARAM_construct_end(),
  };
  return callback(capability.data(), argument);
}

void add_slh_dsa_schemes(OSSL_LIB_CTX* context, const OSSL_PROVIDER* standard) {
  constexpr const char* name = "pqshake-slh-dsa";
  get_borrowed_algorithms(standard);
  require_success(OSSL_PROVIDER_add_builtin(context, name, initialize_provider) == 1 &&
                      OSSL_PROVIDER_load(context, name) != nullptr,
                  "declare the SLH-DSA signature schemes");
}

}  // namespace pqshake::tls
