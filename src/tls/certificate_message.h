#pragma once

#include <openssl/types.h>

#include "base/bytes.h"
#include "tls/credentials.h"

namespace pqshake::tls {

/// The body of the Certificate message (RFC 8446, section 4.4.2), with the OCSP response if there is one. Throws
/// `InputError` if it exceeds a limit of TLS.
[[nodiscard]] ByteBuffer encode_certificate_message(const Credentials& credentials);

/// Makes a server's `context`, which has `credentials` installed, send them compressed (RFC 8879). Throws `InputError`
/// if OpenSSL lacks the algorithm.
void enable_certificate_compression(SSL_CTX* context, const Credentials& credentials, CertificateCompression algorithm);

/// Makes a server's `context` staple `response`, which must outlive it.
void enable_ocsp_stapling(SSL_CTX* context, const ByteBuffer& response);

}  // namespace pqshake::tls
