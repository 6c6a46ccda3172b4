#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>

#include <format>
#include <string>
#include <utility>

#include "base/error.h"
#include "provider/part.h"

namespace pqshake::provider {
namespace {

using Pkey = std::unique_ptr<EVP_PKEY, decltype([](EVP_PKEY* key) { EVP_PKEY_free(key); })>;
using PkeyContext = std::unique_ptr<EVP_PKEY_CTX, decltype([](EVP_PKEY_CTX* context) { EVP_PKEY_CTX_free(context); })>;

class OpensslPart final : public Part {
 public:
  OpensslPart(const Scheme& scheme, OSSL_LIB_CTX* library) : scheme_{scheme}, library_{library} {
    const std::string name{scheme.name};
    const bool curve = scheme.family == Scheme::Algorithm::weierstrass;
    const PkeyContext operation{EVP_PKEY_CTX_new_from_name(library, curve ? "EC" : name.c_str(), borrowed_properties)};
    require(operation != nullptr, "find the algorithm; load OpenSSL's default provider too");
    EVP_PKEY* blank = nullptr;
    require(EVP_PKEY_paramgen_init(operation.get()) > 0 &&
                (!curve || EVP_PKEY_CTX_set_group_name(operation.get(), name.c_str()) > 0) &&
                EVP_PKEY_paramgen(operation.get(), &blank) > 0,
            "set up the parameters");
    blank_.reset(blank);
  }

  [[nodiscard]] std::unique_ptr<PartKey> generate(ByteSpan client_share) const override {
    return std::make_unique<Key>(*this, new_key(client_share));
  }

  [[nodiscard]] std::unique_ptr<PartKey> parse(ByteView client_share) const override {
    return std::make_unique<Key>(*this, peer_key(client_share));
  }

 private:
  class Key final : public PartKey {
   public:
    Key(const OpensslPart& part, Pkey key) : part_{part}, key_{std::move(key)} {}

    void encapsulate(ByteSpan server_share, ByteSpan secret) const override {
      if (!part_.scheme_.is_post_quantum()) return part_.derive(part_.new_key(server_share), key_, secret);
      const PkeyContext operation = part_.operation_on(key_);
      std::size_t share_size = server_share.size();
      std::size_t secret_size = secret.size();
      part_.require(
          EVP_PKEY_encapsulate_init(operation.get(), nullptr) > 0 &&
              EVP_PKEY_encapsulate(operation.get(), server_share.data(), &share_size, secret.data(), &secret_size) > 0,
          "encapsulate");
    }

    void decapsulate(ByteView server_share, ByteSpan secret) const override {
      if (!part_.scheme_.is_post_quantum()) return part_.derive(key_, part_.peer_key(server_share), secret);
      const PkeyContext operation = part_.operation_on(key_);
      std::size_t size = secret.size();
      part_.require(
          EVP_PKEY_decapsulate_init(operation.get(), nullptr) > 0 &&
              EVP_PKEY_decapsulate(operation.get(), secret.data(), &size, server_share.data(), server_share.size()) > 0,
          "decapsulate");
    }

   private:
    const OpensslPart& part_;
    Pkey key_;
  };

  void require(bool succeeded, std::string_view attempt) const {
    if (!succeeded) throw Error{std::format("{}: cannot {}", scheme_.name, attempt)};
  }

  [[nodiscard]] PkeyContext operation_on(const Pkey& key) const {
    PkeyContext operation{EVP_PKEY_CTX_new_from_pkey(library_, key.get(), borrowed_properties)};
    require(operation != nullptr, "begin an operation");
    return operation;
  }

  [[nodiscard]] Pkey new_key(ByteSpan share) const {
    const PkeyContext operation = operation_on(blank_);
    EVP_PKEY* generated = nullptr;
    require(EVP_PKEY_keygen_init(operation.get()) > 0 && EVP_PKEY_keygen(operation.get(), &generated) > 0,
            "generate a key");
    Pkey key{generated};
    std::size_t size = 0;
    require(EVP_PKEY_get_octet_string_param(key.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, share.data(), share.size(),
                                            &size) &&
                size == share.size(),
            "encode the public key");
    return key;
  }

  [[nodiscard]] Pkey peer_key(ByteView share) const {
    // RFC 8446, section 4.2.8.2. OpenSSL would also take the "hybrid" form, which has the same length.
    require(scheme_.family != Scheme::Algorithm::weierstrass || share.front() == POINT_CONVERSION_UNCOMPRESSED,
            "use a point that is not in uncompressed form");
    Pkey key{EVP_PKEY_dup(blank_.get())};
    require(key && EVP_PKEY_set1_encoded_public_key(key.get(), share.data(), share.size()) > 0,
            "use the peer's key share, which is not a valid key");
    return key;
  }

  void derive(const Pkey& own, const Pkey& peer, ByteSpan secret) const {
    const PkeyContext operation = operation_on(own);
    std::size_t size = secret.size();
    require(EVP_PKEY_derive_init(operation.get()) > 0 && EVP_PKEY_derive_set_peer(operation.get(), peer.get()) > 0 &&
                EVP_PKEY_derive(operation.get(), secret.data(), &size) > 0 && size == secret.size(),
            "derive a secret from the peer's key share");
  }

  const Scheme& scheme_;
  OSSL_LIB_CTX* library_;
  Pkey blank_;  // Parameters without a key: the pattern of every key, so that none looks its algorithm up by name.
};

}  // namespace

std::unique_ptr<Part> make_openssl_part(const Scheme& scheme, OSSL_LIB_CTX* library) {
  return std::make_unique<OpensslPart>(scheme, library);
}

}  // namespace pqshake::provider
