#include "tls/credentials.h"

#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <format>

#include "base/error.h"
#include "tls/chain_description.h"
#include "tls/der.h"
#include "tls/openssl.h"

namespace pqshake::tls {

ByteBuffer encode_der(const X509* certificate) { return der::encode_with(i2d_X509, certificate); }

std::string encode_pem(const X509* certificate) {
  const auto memory = take_ownership(BIO_new(BIO_s_mem()), "write a certificate");
  require_success(PEM_write_bio_X509(memory.get(), certificate) == 1, "write a certificate");
  char* text = nullptr;
  const auto length = static_cast<std::size_t>(BIO_get_mem_data(memory.get(), &text));
  return {text, length};
}

Certificate decode_certificate(OSSL_LIB_CTX* library, ByteView encoding) {
  const std::uint8_t* cursor = encoding.data();
  X509* decoded = X509_new_ex(library, nullptr);
  const bool is_decoded = d2i_X509(&decoded, &cursor, std::ssize(encoding)) != nullptr;
  const Certificate certificate{decoded, Free{}};
  return is_decoded ? certificate : nullptr;
}

bool Credentials::needs_slh_dsa() const {
  return has_slh_dsa_sizes || std::string_view{EVP_PKEY_get0_type_name(key.get())}.starts_with("SLH-DSA");
}

bool Credentials::needs_synthetic_scheme() const {
  return EVP_PKEY_is_a(key.get(), std::string{synthetic_signature_algorithm}.c_str());
}

void Credentials::install_into(SSL_CTX* context) const {
  bool usable =
      SSL_CTX_use_certificate(context, chain.front().get()) == 1 && SSL_CTX_use_PrivateKey(context, key.get()) == 1;
  for (const Certificate& issuer : std::span{chain}.subspan(1)) {
    usable = usable && SSL_CTX_add1_chain_cert(context, issuer.get()) == 1;
  }
  if (!usable) {
    throw InputError{
        std::format("TLS 1.3 cannot use this certificate ({}): {}", describe_chain(*this), take_openssl_error())};
  }
}

void Credentials::add_trust_anchor(SSL_CTX* context) const {
  require_success(X509_STORE_add_cert(SSL_CTX_get_cert_store(context), anchor.get()) == 1, "trust a certificate");
  // A user's chain usually comes without its root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context),
                              X509_V_FLAG_PARTIAL_CHAIN | (is_clone ? X509_V_FLAG_NO_CHECK_TIME : 0));
  // OpenSSL's default is 100 KiB, less than a chain with large keys or signatures.
  SSL_CTX_set_max_cert_list(context, max_certificate_message_bytes);
}

std::string Credentials::get_anchor_pem() const { return encode_pem(anchor.get()); }

}  // namespace pqshake::tls
