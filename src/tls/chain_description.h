#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/chain_description.h"
#include "tls/credentials.h"

namespace pqshake::tls {

/// The name of the certificate's kind of key: as in the table of certificates, where that has it.
[[nodiscard]] std::string get_certificate_kind(const X509* certificate);

/// The algorithms and the size of each certificate, in one line.
[[nodiscard]] std::string describe_chain(const Credentials& credentials);

/// What the server of `spec` sends. Throws `InputError`.
[[nodiscard]] std::vector<CertificateDescription> list_sent_certificates(const HandshakeSpec& spec);

/// Reads the files of the setting `key`, which is `cert`, `client_cert` or `provider`, and fills in their digest and
/// description. Nothing of a private key enters those. Throws `InputError`.
void identify_input(std::string_view key, InputFile& input, const std::string& provider_module);

}  // namespace pqshake::tls
