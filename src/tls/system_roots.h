#pragma once

#include <openssl/types.h>

#include "tls/library.h"

namespace pqshake::tls {

/// Trusts what this host's administrator trusts, or what SSL_CERT_FILE and SSL_CERT_DIR name. OpenSSL's own default
/// paths will not do: unless the distribution built it, they lead to where it was built. Throws `InputError`.
void trust_system_roots(SSL_CTX* context, const Library& library);

}  // namespace pqshake::tls
