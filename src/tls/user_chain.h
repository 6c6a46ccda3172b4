#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "tls/credentials.h"

// The user's own chain, with or without its key.

namespace pqshake::tls {

/// From a chain and its key, or from one file that holds both. Throws `InputError`.
[[nodiscard]] Credentials load_credentials(const Library& library, std::span<const std::string> paths);

/// Like `load_credentials`, but `paths` may also be a file without a key, or a server's URL and chain. Then the
/// result's `key` is null. Throws `InputError`.
[[nodiscard]] Credentials load_user_chain(const Library& library, std::span<const std::string> paths);

/// Whether the file of a loaded chain holds a self-signed root, which is sent only if `chain` counts it.
[[nodiscard]] bool has_unsent_root(const Credentials& loaded);

/// The index of the certificate that issued `certificates[index]`: `index` itself if it is self-signed, and
/// `certificates.size()` if the issuer is absent.
[[nodiscard]] std::size_t find_issuer_index(std::span<const Certificate> certificates, std::size_t index);

[[nodiscard]] bool is_self_signed(X509* certificate);

/// Safe to print.
[[nodiscard]] std::string format_subject(const X509* certificate);

}  // namespace pqshake::tls
