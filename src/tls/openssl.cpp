#include "tls/openssl.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <format>

#include "base/error.h"

namespace pqshake::tls {

void Free::operator()(BIO* bio) const { BIO_free(bio); }
void Free::operator()(EVP_MD_CTX* context) const { EVP_MD_CTX_free(context); }
void Free::operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
void Free::operator()(EVP_PKEY_CTX* context) const { EVP_PKEY_CTX_free(context); }
void Free::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
void Free::operator()(X509* certificate) const { X509_free(certificate); }
void Free::operator()(X509_NAME* name) const { X509_NAME_free(name); }

void Free::operator()(SSL* connection) const {
  // Otherwise OpenSSL locks the context, which all threads share, to evict the session from a cache that is off.
  SSL_set_shutdown(connection, SSL_SENT_SHUTDOWN | SSL_RECEIVED_SHUTDOWN);
  SSL_free(connection);
}

std::string take_openssl_error() {
  const unsigned long code = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason ? reason : "OpenSSL gave no reason";
}

void require_success(bool succeeded, std::string_view attempt) {
  if (!succeeded) throw Error{std::format("cannot {}: {}", attempt, take_openssl_error())};
}

}  // namespace pqshake::tls
