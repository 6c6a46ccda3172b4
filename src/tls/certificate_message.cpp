#include "tls/certificate_message.h"

#include <openssl/comp.h>
#include <openssl/ssl.h>

#include <array>
#include <format>
#include <utility>

#include "base/error.h"
#include "tls/der.h"

namespace pqshake::tls {
namespace {

ByteBuffer add_length_prefix(ByteView bytes, std::size_t width, std::string_view field) {
  if (const std::size_t limit = (1UZ << 8 * width) - 1; bytes.size() > limit) {
    throw InputError{std::format("{} would have {} bytes, and the limit of TLS is {}: choose smaller algorithms", field,
                                 bytes.size(), limit)};
  }
  return der::concatenate_bytes({der::encode_number(bytes.size(), width), bytes});
}

int staple_response(SSL* connection, void* argument) {
  const auto& response = *static_cast<const ByteBuffer*>(argument);
  void* copy = OPENSSL_memdup(response.data(), response.size());  // OpenSSL takes it over.
  return copy && SSL_set_tlsext_status_ocsp_resp(connection, copy, std::ssize(response)) == 1
             ? SSL_TLSEXT_ERR_OK
             : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/// Empty if OpenSSL was built without `algorithm`.
ByteBuffer compress_message([[maybe_unused]] ByteSpan message, [[maybe_unused]] CertificateCompression algorithm) {
#ifdef OPENSSL_NO_COMP_ALG
  return {};
#else
  using enum CertificateCompression;
  const Freed<COMP_CTX, COMP_CTX_free> compressor{COMP_CTX_new(algorithm == zlib     ? COMP_zlib_oneshot()
                                                               : algorithm == brotli ? COMP_brotli_oneshot()
                                                                                     : COMP_zstd_oneshot())};
  if (!compressor) return {};
  ByteBuffer compressed(2 * message.size() + 64);
  const int size = COMP_compress_block(compressor.get(), compressed.data(), static_cast<int>(compressed.size()),
                                       message.data(), static_cast<int>(message.size()));
  require_success(size > 0, "compress the certificates");
  compressed.resize(static_cast<std::size_t>(size));
  return compressed;
#endif
}

}  // namespace

ByteBuffer encode_certificate_message(const Credentials& credentials) {
  constexpr std::string_view staple = "the extension with the OCSP response";
  ByteBuffer extensions;
  if (!credentials.ocsp_response.empty()) {
    const ByteBuffer status = der::concatenate_bytes(
        {der::encode_number(TLSEXT_STATUSTYPE_ocsp, 1), add_length_prefix(credentials.ocsp_response, 3, staple)});
    extensions = der::concatenate_bytes(
        {der::encode_number(TLSEXT_TYPE_status_request, 2), add_length_prefix(status, 2, staple)});
  }
  ByteBuffer entries;
  for (const Certificate& certificate : credentials.chain) {
    entries.append_range(add_length_prefix(encode_der(certificate.get()), 3, "a certificate"));
    entries.append_range(add_length_prefix(std::exchange(extensions, {}), 2, staple));
  }
  ByteBuffer body = der::concatenate_bytes({der::encode_number(0, 1), add_length_prefix(entries, 3, "the chain")});
  std::ignore = add_length_prefix(body, 3, "the Certificate message");
  return body;
}

void enable_certificate_compression(SSL_CTX* context, const Credentials& credentials,
                                    CertificateCompression algorithm) {
  ByteBuffer message = encode_certificate_message(credentials);
  // SSL_CTX_compress_certs uses the same compressor, but would leave out the OCSP response.
  ByteBuffer compressed = compress_message(message, algorithm);
  int code_point = std::to_underlying(algorithm);
  if (compressed.empty()) {
    constexpr std::array names{"none", "zlib", "brotli", "zstd"};
    throw InputError{std::format(
        "cert_compression: OpenSSL {} was built without {}. Choose another algorithm, or link an OpenSSL that has it",
        OpenSSL_version(OPENSSL_VERSION_STRING), names.at(code_point))};
  }
  SSL_CTX_clear_options(context, SSL_OP_NO_TX_CERTIFICATE_COMPRESSION);
  require_success(
      SSL_CTX_set1_cert_comp_preference(context, &code_point, 1) == 1 &&
          SSL_CTX_set1_compressed_cert(context, code_point, compressed.data(), compressed.size(), message.size()) == 1,
      "install the compressed certificates");
}

void enable_ocsp_stapling(SSL_CTX* context, const ByteBuffer& response) {
  SSL_CTX_set_tlsext_status_cb(context, staple_response);
  SSL_CTX_set_tlsext_status_arg(context, const_cast<ByteBuffer*>(&response));
}

}  // namespace pqshake::tls
