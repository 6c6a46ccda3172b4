#pragma once

#include <string>
#include <vector>

#include "tls/credentials.h"

// Files of certificates and keys: PEM, DER, PKCS#7, and PKCS#12 without a password.

namespace pqshake::tls {

/// Each certificate once, in the file's order. Throws `InputError` if there is none, or any part is damaged.
[[nodiscard]] std::vector<Certificate> read_certificates(const Library& library, const std::string& path);

/// Every block of `text`, duplicates included. Throws `InputError`.
[[nodiscard]] std::vector<Certificate> parse_pem_certificates(const Library& library, std::string_view text);

/// Whether `read_private_key` would return a key. Throws `InputError` if the file is damaged.
[[nodiscard]] bool has_usable_private_key(const Library& library, const std::string& path);

/// Throws `InputError`.
[[nodiscard]] Key read_private_key(const Library& library, const std::string& path);

/// Encrypted keys, OpenSSH's and Java's count too. False if the file cannot be read.
[[nodiscard]] bool holds_private_key(const std::string& path);

}  // namespace pqshake::tls
