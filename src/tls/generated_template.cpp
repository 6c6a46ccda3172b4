#include <openssl/x509v3.h>

#include <format>
#include <random>

#include "base/random.h"
#include "model/host.h"
#include "tls/chain_template.h"
#include "tls/der.h"
#include "tls/session.h"

// Every field has a fixed length, so a chain's size is the same in every run.

namespace pqshake::tls {
namespace {

constexpr int days_back = 30;  // Small devices' clocks are often behind.
constexpr int days_ahead = 365;

ByteBuffer encode_serial(std::size_t byte_count) {
  ByteBuffer digits = generate_random_bytes(byte_count);
  digits.front() = static_cast<std::uint8_t>(digits.front() >> 2U | 0x40U);  // Positive, with no leading zero.
  return der::encode_element(der::integer_tag, {digits});
}

ByteBuffer encode_validity() {
  const auto encode_time = [](int days) {
    return der::encode_with(i2d_ASN1_TIME,
                            Freed<ASN1_TIME, ASN1_TIME_free>{X509_time_adj_ex(nullptr, days, 0, nullptr)}.get());
  };
  return der::encode_sequence({encode_time(-days_back), encode_time(days_ahead)});
}

ByteBuffer encode_name_attribute(const char* type, std::string_view value) {
  return der::encode_element(der::set_tag,
                             {der::encode_sequence({der::encode_object_identifier(type),
                                                    der::encode_element(der::utf8_string_tag, {to_bytes(value)})})});
}

ByteBuffer encode_issuer_name(const CertificateKind& kind, std::size_t level, CertificateProfile profile) {
  std::string kind_name{kind.is_synthetic() ? "modelled" : kind.name};
  kind_name.resize(get_real_counterpart(kind).name.size(), '-');
  const ByteBuffer common_name = encode_name_attribute("CN", std::format("pqshake {} CA {:x}", kind_name, level));
  if (profile == CertificateProfile::minimal) return der::encode_sequence({common_name});
  return der::encode_sequence({encode_name_attribute("C", "US"), encode_name_attribute("O", "pqshake"), common_name});
}

// Not through OpenSSL's configuration syntax, which would read a host name's punctuation as its own.
ByteBuffer encode_host_names(const std::vector<std::string>& hosts) {
  ByteBuffer names;
  for (const std::string& host : hosts) {
    const Freed<GENERAL_NAME, GENERAL_NAME_free> name{
        a2i_GENERAL_NAME(nullptr, nullptr, nullptr, is_ip_address(host) ? GEN_IPADD : GEN_DNS, host.c_str(), 0)};
    names.append_range(der::encode_with(i2d_GENERAL_NAME, name.get()));
  }
  return encode_extension("subjectAltName", der::encode_sequence({names}));
}

/// The same for one subject within a process, as its key is.
ByteBuffer derive_key_identifier(const ByteBuffer& subject_name) {
  static const RandomKey process_key{std::random_device{}()};
  const RandomKey key = process_key.derive_key(std::string{subject_name.begin(), subject_name.end()});
  ByteBuffer identifier(20);
  for (std::size_t index = 0; index < identifier.size(); ++index)
    identifier[index] = static_cast<std::uint8_t>(key.derive_key(index).get_bits());
  return identifier;
}

void add_key_identifiers(CertificateTemplate& certificate) {
  certificate.extensions.push_back(
      encode_extension("subjectKeyIdentifier",
                       der::encode_element(der::octet_string_tag, {derive_key_identifier(certificate.subject_name)})));
  if (certificate.issuer_name == certificate.subject_name) return;
  certificate.extensions.push_back(encode_extension(
      "authorityKeyIdentifier", der::encode_sequence({der::encode_element(
                                    der::implicit_tag, {derive_key_identifier(certificate.issuer_name)})})));
}

/// What the CA/Browser Forum's Baseline Requirements, section 7.1.2, add to a certificate below the root.
void add_web_extensions(CertificateTemplate& certificate, std::size_t issuer_level, bool is_leaf) {
  constexpr const char* domain_validated_policy = "2.23.140.1.2.1";
  const std::string issuer_domain = std::format("r{}.pqshake.test", issuer_level);
  const std::string responder = is_leaf ? std::format("OCSP;URI:http://ocsp.{},", issuer_domain) : "";
  certificate.extensions.append_range(std::array{
      encode_configured_extension(NID_ext_key_usage, "serverAuth,clientAuth"),
      encode_configured_extension(NID_info_access,
                                  std::format("{}caIssuers;URI:http://crt.{}/", responder, issuer_domain)),
      encode_extension("certificatePolicies", der::encode_sequence({der::encode_sequence(
                                                  {der::encode_object_identifier(domain_validated_policy)})})),
      encode_configured_extension(NID_crl_distribution_points, std::format("URI:http://crl.{}/1.crl", issuer_domain))});
}

void fill_leaf(CertificateTemplate& leaf, const CertificateKind& kind, std::vector<std::string> hosts, bool is_web) {
  leaf.subject_name =
      der::encode_sequence({encode_name_attribute("CN", hosts.empty() ? "pqshake client" : "pqshake server")});
  leaf.extensions = {encode_configured_extension(NID_key_usage, is_web && get_real_counterpart(kind).bits > 0
                                                                    ? "critical,digitalSignature,keyEncipherment"
                                                                    : "critical,digitalSignature"),
                     is_web
                         ? encode_configured_extension(NID_basic_constraints, "critical,CA:FALSE")
                         : encode_configured_extension(NID_ext_key_usage, hosts.empty() ? "clientAuth" : "serverAuth")};
  if (hosts.empty()) return;
  if (is_web) hosts.push_back("www." + hosts.front());
  leaf.extensions.push_back(encode_host_names(hosts));
}

}  // namespace

ChainTemplate make_generated_template(std::span<const CertificateKind* const> kinds,
                                      const std::vector<std::string>& hosts, CertificateProfile profile,
                                      KeyIdentifiers identifiers) {
  const bool is_web = profile == CertificateProfile::web;
  const std::size_t root_index = kinds.size() - 1;
  ChainTemplate chain;
  chain.path_indices.assign_range(std::views::iota(0UZ, kinds.size()));
  chain.sent_indices.assign_range(std::views::iota(0UZ, root_index));
  chain.certificates.reserve(kinds.size());
  for (const std::size_t index : chain.path_indices) {
    const std::size_t level = root_index - index;
    const std::size_t issuer_index = std::min(index + 1, root_index);
    CertificateTemplate certificate{
        .serial = encode_serial(is_web ? 16 : 8),
        .issuer_name = encode_issuer_name(*kinds[issuer_index], root_index - issuer_index, profile),
        .validity = encode_validity(),
        .key_type = get_key_type(*kinds[index]),
        .issuer_index = issuer_index};
    if (index == 0) {
      fill_leaf(certificate, *kinds[index], hosts, is_web);
    } else {
      // Each level has its own key: a repeated one would compress.
      certificate.key_index = level + 1;
      certificate.subject_name = encode_issuer_name(*kinds[index], level, profile);
      certificate.extensions = {
          encode_configured_extension(NID_basic_constraints, is_web && level > 0
                                                                 ? std::format("critical,CA:TRUE,pathlen:{}", index - 1)
                                                                 : "critical,CA:TRUE"),
          encode_configured_extension(
              NID_key_usage, is_web ? "critical,digitalSignature,keyCertSign,cRLSign" : "critical,keyCertSign")};
    }
    if (is_web || identifiers == KeyIdentifiers::include) add_key_identifiers(certificate);
    if (is_web && level > 0) add_web_extensions(certificate, level - 1, index == 0);
    chain.certificates.push_back(std::move(certificate));
  }
  return chain;
}

}  // namespace pqshake::tls
