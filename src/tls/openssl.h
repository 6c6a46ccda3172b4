#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace pqshake::tls {

struct Free {
  void operator()(BIO* bio) const;
  void operator()(EVP_MD_CTX* context) const;
  void operator()(EVP_PKEY* key) const;
  void operator()(EVP_PKEY_CTX* context) const;
  void operator()(SSL* connection) const;
  void operator()(SSL_CTX* context) const;
  void operator()(X509* certificate) const;
  void operator()(X509_NAME* name) const;
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

/// Owns an object of any other type: `Freed<PKCS7, PKCS7_free>`.
template <class T, auto free_object>
using Freed = std::unique_ptr<T, std::integral_constant<decltype(free_object), free_object>>;

/// The first reason in this thread's queue of OpenSSL errors, which it empties.
[[nodiscard]] std::string take_openssl_error();

/// Throws `Error` with the attempt named: `require(X509_sign(...) > 0, "sign a certificate")`.
void require_success(bool succeeded, std::string_view attempt);

template <class T>
[[nodiscard]] Owned<T> take_ownership(T* made, std::string_view attempt) {
  require_success(made != nullptr, attempt);
  return Owned<T>{made};
}

}  // namespace pqshake::tls
