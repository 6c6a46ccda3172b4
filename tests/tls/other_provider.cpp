// Someone else's provider. It has `hqc1` too, but on its own code point and with ML-KEM-512 inside, so the wire shows
// whose group was used.

#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/params.h>
#include <openssl/prov_ssl.h>

#include <array>
#include <string_view>

namespace {

int declare(const char* name, unsigned id, unsigned is_kem, OSSL_CALLBACK* callback, void* argument) {
  const auto text = [](const char* key, const char* value) {
    return OSSL_PARAM_construct_utf8_string(key, const_cast<char*>(value), 0);
  };
  unsigned bits = 128;
  int oldest = TLS1_3_VERSION;
  int no_limit = 0;
  int never = -1;
  const std::array group{text(OSSL_CAPABILITY_TLS_GROUP_NAME, name),
                         text(OSSL_CAPABILITY_TLS_GROUP_NAME_INTERNAL, ""),
                         text(OSSL_CAPABILITY_TLS_GROUP_ALG, "ML-KEM-512"),
                         OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_GROUP_ID, &id),
                         OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_GROUP_SECURITY_BITS, &bits),
                         OSSL_PARAM_construct_uint(OSSL_CAPABILITY_TLS_GROUP_IS_KEM, &is_kem),
                         OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MIN_TLS, &oldest),
                         OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MAX_TLS, &no_limit),
                         OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MIN_DTLS, &never),
                         OSSL_PARAM_construct_int(OSSL_CAPABILITY_TLS_GROUP_MAX_DTLS, &never),
                         OSSL_PARAM_construct_end()};
  return callback(group.data(), argument);
}

int get_capabilities(void* /*context*/, const char* kind, OSSL_CALLBACK* callback, void* argument) {
  return std::string_view{kind} != "TLS-GROUP" ||
         (declare("hqc1", 0xfe70, 1, callback, argument) && declare("novelkem", 0xfe71, 1, callback, argument) &&
          declare("novelcurve", 0xfe72, 0, callback, argument));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int OSSL_provider_init(const OSSL_CORE_HANDLE* /*handle*/,
                                                                 const OSSL_DISPATCH* /*in*/, const OSSL_DISPATCH** out,
                                                                 void** /*provctx*/) {
  static const std::array<OSSL_DISPATCH, 2> functions{
      {{OSSL_FUNC_PROVIDER_GET_CAPABILITIES, reinterpret_cast<void (*)()>(get_capabilities)}, {}}};
  *out = functions.data();
  return 1;
}
