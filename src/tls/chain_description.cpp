#include "tls/chain_description.h"

#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <format>
#include <fstream>

#include "base/text.h"
#include "model/synthetic_algorithms.h"
#include "tls/chain_template.h"
#include "tls/timestamps.h"
#include "tls/user_chain.h"

namespace pqshake::tls {
namespace {

std::string get_signature_name(const X509* certificate) {
  const X509_ALGOR* algorithm = nullptr;
  X509_get0_signature(nullptr, &algorithm, certificate);
  std::array<char, 80> name{};
  OBJ_obj2txt(name.data(), name.size(), algorithm->algorithm, 0);
  return name.data() == synthetic_signature_algorithm ? "a modelled signature" : name.data();
}

bool has_unknown_algorithm(const Library& library, const Credentials& credentials) {
  return std::ranges::any_of(make_clone_template(library, credentials).certificates, &KeyType::is_synthetic,
                             &CertificateTemplate::key_type);
}

}  // namespace

std::string get_certificate_kind(const X509* certificate) {
  const EVP_PKEY* key = X509_get0_pubkey(certificate);
  if (!key) {
    ERR_clear_error();
    return "unknown";
  }
  if (EVP_PKEY_is_a(key, "RSA")) return std::format("rsa{}", EVP_PKEY_get_bits(key));
  if (EVP_PKEY_is_a(key, "EC")) return std::format("ecdsa-p{}", EVP_PKEY_get_bits(key));
  return get_kind_name({.algorithm = EVP_PKEY_get0_type_name(key)});
}

std::string describe_chain(const Credentials& credentials) {
  std::vector<std::string> parts;
  parts.reserve(credentials.chain.size());
  for (const Certificate& certificate : credentials.chain) {
    parts.push_back(std::format("{} signed with {}, {} bytes", get_certificate_kind(certificate.get()),
                                get_signature_name(certificate.get()), i2d_X509(certificate.get(), nullptr)));
  }
  return join_items(parts, "; ");
}

std::vector<CertificateDescription> list_sent_certificates(const HandshakeSpec& spec) {
  const Library& library = Library::load_with_provider(spec.get_provider_module());
  const Credentials credentials = get_credentials(spec, Side::server);
  const std::vector<CertificateTemplate> fields = make_clone_template(library, credentials).certificates;
  std::vector<CertificateDescription> descriptions;
  descriptions.reserve(credentials.chain.size());
  for (const auto& [certificate, own_fields] : std::views::zip(credentials.chain, fields)) {
    descriptions.push_back({.key_kind = get_certificate_kind(certificate.get()),
                            .signature_kind = get_kind_name(fields[own_fields.issuer_index].key_type),
                            .der_bytes = i2d_X509(certificate.get(), nullptr),
                            .is_self_signed = is_self_signed(certificate.get()),
                            .sct_count = static_cast<int>(parse_timestamps(library, own_fields.extensions).size())});
  }
  return descriptions;
}

void identify_input(std::string_view key, InputFile& input, const std::string& provider_module) {
  ByteBuffer content;
  if (key == "provider") {
    std::ifstream file{input.paths.front(), std::ios::binary};
    content.assign(std::istreambuf_iterator<char>{file}, {});
  } else {
    const Library& library = Library::load_with_provider(provider_module);
    const Credentials credentials =
        key == "cert" ? load_user_chain(library, input.paths) : load_credentials(library, input.paths);
    for (const Certificate& certificate : credentials.chain) content.append_range(encode_der(certificate.get()));
    input.description = describe_chain(credentials);
    if (!credentials.key && has_unknown_algorithm(library, credentials))
      input.description += std::format("; algorithms that OpenSSL lacks are {} by size", modelled_marker);
  }
  std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(content.data(), content.size(), digest.data());
  input.sha256 = std::format("{:n:02x}", digest);
  std::erase_if(input.sha256, [](char letter) { return letter == ',' || letter == ' '; });
}

Description describe_certificates(const HandshakeSpec& spec) {
  Description facts{{"server_chain", describe_chain(get_credentials(spec, Side::server))}};
  if (!spec.client_cert.empty())
    facts.emplace_back("client_chain", describe_chain(get_credentials(spec, Side::client)));
  return facts;
}

}  // namespace pqshake::tls
