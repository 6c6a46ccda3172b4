#pragma once

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>

#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"

// The provider as a program sees it, through the calls that libssl makes.
namespace pqshake::provider {

using Pkey = std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)>;
using Operation = std::unique_ptr<EVP_PKEY_CTX, void (*)(EVP_PKEY_CTX*)>;

/// Throws the details in OpenSSL's error queue unless a call succeeded.
inline void require(int result) {
  if (result > 0) return;
  std::string details;
  const char* data = nullptr;
  while (ERR_get_error_all(nullptr, nullptr, nullptr, &data, nullptr) != 0) details.append(data).append("\n");
  throw Error{details};
}

struct Encapsulation {
  ByteBuffer share;
  ByteBuffer secret;
};

/// A private library context with the named providers, loaded in order.
class Library {
 public:
  explicit Library(std::initializer_list<const char*> names = {"default", "pqshake"}) {
    require(OSSL_PROVIDER_set_default_search_path(context_.get(), PQSHAKE_MODULES));
    for (const char* name : names) {
      providers_.emplace_back(OSSL_PROVIDER_load(context_.get(), name), OSSL_PROVIDER_unload);
      require(providers_.back() != nullptr);
    }
  }

  [[nodiscard]] OSSL_PROVIDER* last_provider() const { return providers_.back().get(); }

  /// `algorithm` may also be a curve, such as P-256.
  [[nodiscard]] Pkey generate(std::string_view algorithm) const { return make_key(algorithm, EVP_PKEY_keygen_init); }

  [[nodiscard]] Pkey peer_key(std::string_view algorithm, ByteView share) const {
    Pkey key = make_key(algorithm, EVP_PKEY_paramgen_init);
    require(EVP_PKEY_set1_encoded_public_key(key.get(), share.data(), share.size()));
    return key;
  }

  [[nodiscard]] static ByteBuffer share_of(const Pkey& key) {
    unsigned char* bytes = nullptr;
    const std::size_t size = EVP_PKEY_get1_encoded_public_key(key.get(), &bytes);
    require(size > 0);
    ByteBuffer share(bytes, bytes + size);
    OPENSSL_free(bytes);
    return share;
  }

  [[nodiscard]] Encapsulation encapsulate(const Pkey& key) const {
    const Operation operation = operation_on(key);
    std::size_t share_size = 0;
    std::size_t secret_size = 0;
    require(EVP_PKEY_encapsulate_init(operation.get(), nullptr));
    require(EVP_PKEY_encapsulate(operation.get(), nullptr, &share_size, nullptr, &secret_size));
    Encapsulation result{ByteBuffer(share_size), ByteBuffer(secret_size)};
    require(
        EVP_PKEY_encapsulate(operation.get(), result.share.data(), &share_size, result.secret.data(), &secret_size));
    return result;
  }

  [[nodiscard]] ByteBuffer decapsulate(const Pkey& key, ByteView share) const {
    const Operation operation = operation_on(key);
    std::size_t size = 0;
    require(EVP_PKEY_decapsulate_init(operation.get(), nullptr));
    require(EVP_PKEY_decapsulate(operation.get(), nullptr, &size, share.data(), share.size()));
    ByteBuffer secret(size);
    require(EVP_PKEY_decapsulate(operation.get(), secret.data(), &size, share.data(), share.size()));
    return secret;
  }

  /// Ready for EVP_PKEY_derive.
  [[nodiscard]] Operation derivation(const Pkey& own, const Pkey& peer) const {
    Operation operation = operation_on(own);
    require(EVP_PKEY_derive_init(operation.get()));
    require(EVP_PKEY_derive_set_peer(operation.get(), peer.get()));
    return operation;
  }

  [[nodiscard]] Operation operation_on(const Pkey& key) const {
    return {EVP_PKEY_CTX_new_from_pkey(context_.get(), key.get(), nullptr), EVP_PKEY_CTX_free};
  }

 private:
  [[nodiscard]] Pkey make_key(std::string_view algorithm, int (*begin)(EVP_PKEY_CTX*)) const {
    const std::string name{algorithm};
    const bool curve = name.starts_with("P-");
    const Operation operation{EVP_PKEY_CTX_new_from_name(context_.get(), curve ? "EC" : name.c_str(), nullptr),
                              EVP_PKEY_CTX_free};
    require(begin(operation.get()));
    require(EVP_PKEY_CTX_set_group_name(operation.get(), name.c_str()));
    EVP_PKEY* key = nullptr;
    require(EVP_PKEY_generate(operation.get(), &key));
    return {key, EVP_PKEY_free};
  }

  std::unique_ptr<OSSL_LIB_CTX, void (*)(OSSL_LIB_CTX*)> context_{OSSL_LIB_CTX_new(), OSSL_LIB_CTX_free};
  std::vector<std::unique_ptr<OSSL_PROVIDER, int (*)(OSSL_PROVIDER*)>> providers_;
};

}  // namespace pqshake::provider
