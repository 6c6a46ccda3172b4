#include "tls/system_roots.h"

#include <openssl/ssl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "tls/openssl.h"

namespace pqshake::tls {
namespace {

constexpr std::array bundles{
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch, Alpine, NixOS
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, Red Hat
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",
};

const char* get_environment_variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

const char* find_system_bundle() {
  const auto* found = std::ranges::find_if(bundles, [](const char* path) { return ::access(path, R_OK) == 0; });
  return found == bundles.end() ? nullptr : *found;
}

void load_system_roots(SSL_CTX* context) {
  const char* bundle = get_environment_variable("SSL_CERT_FILE", find_system_bundle());
  if (bundle != nullptr && SSL_CTX_load_verify_file(context, bundle) != 1) {
    throw InputError{std::format("cannot read the system's root certificates from '{}': {}. Name others with --ca",
                                 escape_control_characters(bundle), take_openssl_error())};
  }
  require_success(SSL_CTX_load_verify_dir(context, get_environment_variable("SSL_CERT_DIR", "/etc/ssl/certs")) == 1,
                  "load the system's root certificates");
}

}  // namespace

void trust_system_roots(SSL_CTX* context, const Library& library) {
  // Parsing the bundle takes as long as 20 handshakes, so contexts share one store. Like `library`, it is never freed.
  static std::mutex mutex;
  static auto& stores = *new std::map<const Library*, X509_STORE*>;
  const std::scoped_lock lock{mutex};
  if (!stores.contains(&library)) {
    load_system_roots(context);
    X509_STORE_up_ref(stores[&library] = SSL_CTX_get_cert_store(context));
  }
  SSL_CTX_set1_cert_store(context, stores.at(&library));
}

}  // namespace pqshake::tls
