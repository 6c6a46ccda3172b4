#include "provider/provider.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/params.h>
#include <openssl/prov_ssl.h>

#include <format>
#include <utility>

#include "base/error.h"
#include "base/version.h"
#include "provider/operations.h"

namespace pqshake::provider {
namespace {

constexpr const char* revision_param = "hqc-revision";
constexpr const char* kernel_param = "hqc-kernel";

bool answer(OSSL_PARAM* params, const char* name, const char* text) {
  OSSL_PARAM* asked = OSSL_PARAM_locate(params, name);
  return !asked || OSSL_PARAM_set_utf8_ptr(asked, text);
}

const OSSL_PARAM* list_provider_params(void* /*provider*/) {
  static const OSSL_PARAM params[]{
      OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_NAME, nullptr, 0),
      OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_VERSION, nullptr, 0),
      OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_BUILDINFO, nullptr, 0),
      OSSL_PARAM_int(OSSL_PROV_PARAM_STATUS, nullptr),
      OSSL_PARAM_utf8_ptr(revision_param, nullptr, 0),
      OSSL_PARAM_utf8_ptr(kernel_param, nullptr, 0),
      OSSL_PARAM_END,
  };
  return params;
}

int get_provider_params(void* provider, OSSL_PARAM* params) {
  return static_cast<Provider*>(provider)->describe(params);
}

const OSSL_ALGORITHM* query_operation(void* provider, int operation, int* no_cache) {
  *no_cache = 0;
  return static_cast<Provider*>(provider)->query(operation);
}

// libssl asks every provider for signature algorithms too, and an error here would stay in its queue.
int get_capabilities(void* provider, const char* capability, OSSL_CALLBACK* callback, void* argument) {
  return OPENSSL_strcasecmp(capability, "TLS-GROUP") != 0 ||
         static_cast<Provider*>(provider)->announce_tls_groups(callback, argument);
}

const OSSL_ITEM* reason_strings(void* /*provider*/) {
  static const OSSL_ITEM reasons[]{{Core::failure_reason, const_cast<char*>("key exchange failed")}, {0, nullptr}};
  return reasons;
}

void teardown(void* provider) { delete static_cast<Provider*>(provider); }

const OSSL_DISPATCH provider_functions[]{
    dispatch(OSSL_FUNC_PROVIDER_GETTABLE_PARAMS, list_provider_params),
    dispatch(OSSL_FUNC_PROVIDER_GET_PARAMS, get_provider_params),
    dispatch(OSSL_FUNC_PROVIDER_QUERY_OPERATION, query_operation),
    dispatch(OSSL_FUNC_PROVIDER_GET_CAPABILITIES, get_capabilities),
    dispatch(OSSL_FUNC_PROVIDER_GET_REASON_STRINGS, reason_strings),
    dispatch(OSSL_FUNC_PROVIDER_TEARDOWN, teardown),
    OSSL_DISPATCH_END,
};

}  // namespace

const Combiner& Algorithm::combiner() {
  if (!made_.load(std::memory_order_acquire)) {
    const std::scoped_lock lock{making_};
    if (!combiner_) combiner_ = std::make_unique<Combiner>(group_, library_, kernel_);
    made_.store(true, std::memory_order_release);
  }
  return *combiner_;
}

Provider::Provider(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core_functions)
    : core_{handle, core_functions},
      library_{nullptr, OSSL_LIB_CTX_free},
      version_{get_version()},
      revision_{hqc::revision} {
  const hqc::Kernel& kernel = hqc::chosen_kernel();
  kernel_name_ = kernel.name;
  build_info_ = std::format("HQC revision {}, kernel {}", revision_, kernel_name_);

  library_.reset(OSSL_LIB_CTX_new_child(handle, core_functions));
  if (!library_) throw Error{"cannot make a library context for the provider"};

  constexpr const char* properties = "provider=pqshake";
  for (const Group& group : get_all_groups()) {
    if (group.source != Group::Implementation::pqshake) continue;
    const OSSL_DISPATCH* key_functions = key_management_functions(algorithms_.size());
    const char* name = algorithms_.emplace_back(group, core_, library_.get(), kernel).name();
    key_managers_.push_back({name, properties, key_functions, nullptr});
    kems_.push_back({name, properties, kem_functions(), nullptr});
  }
  key_managers_.emplace_back();
  kems_.emplace_back();
}

const OSSL_ALGORITHM* Provider::query(int operation) const {
  if (operation == OSSL_OP_KEYMGMT) return key_managers_.data();
  return operation == OSSL_OP_KEM ? kems_.data() : nullptr;
}

bool Provider::describe(OSSL_PARAM* params) const {
  return answer(params, OSSL_PROV_PARAM_NAME, "pqshake: HQC and hybrid TLS groups, for measurement") &&
         answer(params, OSSL_PROV_PARAM_VERSION, version_.c_str()) &&
         answer(params, OSSL_PROV_PARAM_BUILDINFO, build_info_.c_str()) &&
         answer(params, revision_param, revision_.c_str()) && answer(params, kernel_param, kernel_name_.c_str()) &&
         answer_number(params, OSSL_PROV_PARAM_STATUS, 1);
}

// See provider-base(7), "TLS-GROUP capability".
bool Provider::announce_tls_groups(OSSL_CALLBACK* callback, void* argument) const {
  unsigned is_kem = 1;
  int first_version = TLS1_3_VERSION;
  int no_limit = 0;
  int never = -1;
  for (const Algorithm& algorithm : algorithms_) {
    char* name = const_cast<char*>(algorithm.name());
    unsigned id = std::to_underlying(algorithm.group().id);
    unsigned security_bits = algorithm.group().security_bits;
    const OSSL_PARAM params[]{
        OSSL_PARAM_construct_utf8_string(OSSL_CAPABILITY_TLS_GROUP_NAME, name, 0),
        OSSL_PARAM_construct_utf8_string(OSSL_CAPABILITY_TLS_GROUP_NAME_INTERNAL, name, 0),
        OSSL_PARAM_construct_utf8_string(OSSL_CAPABILITY_TLS_GROUP_ALG, name, 0),
        OSSL_PARAM_uint(OSSL_CAPABILITY_TLS_GROUP_ID, &id),
        OSSL_PARAM_uint(OSSL_CAPABILITY_TLS_GROUP_SECURITY_BITS, &security_bits),
        OSSL_PARAM_uint(OSSL_CAPABILITY_TLS_GROUP_IS_KEM, &is_kem),
        OSSL_PARAM_int(OSSL_CAPABILITY_TLS_GROUP_MIN_TLS, &first_version),
        OSSL_PARAM_int(OSSL_CAPABILITY_TLS_GROUP_MAX_TLS, &no_limit),
        OSSL_PARAM_int(OSSL_CAPABILITY_TLS_GROUP_MIN_DTLS, &never),
        OSSL_PARAM_int(OSSL_CAPABILITY_TLS_GROUP_MAX_DTLS, &never),
        OSSL_PARAM_END,
    };
    if (!callback(params, argument)) return false;
  }
  return true;
}

}  // namespace pqshake::provider

extern "C" [[gnu::visibility("default")]] int OSSL_provider_init(const OSSL_CORE_HANDLE* handle,
                                                                 const OSSL_DISPATCH* in, const OSSL_DISPATCH** out,
                                                                 void** provctx) {
  using namespace pqshake::provider;
  return Core{handle, in}.guard([&] {
    *provctx = new Provider{handle, in};
    *out = provider_functions;
    return 1;
  });
}
