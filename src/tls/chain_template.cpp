#include "tls/chain_template.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <format>
#include <numeric>

#include "base/error.h"
#include "tls/der.h"
#include "tls/synthetic_provider.h"
#include "tls/user_chain.h"

namespace pqshake::tls {
namespace {

CertificateTemplate parse_certificate_fields(const X509* certificate) {
  const ByteBuffer encoding = encode_der(certificate);
  const std::vector<der::Element> outer = der::parse_children(encoding);
  std::vector<der::Element> fields =
      outer.size() == 3 ? der::parse_elements(outer[0].content) : std::vector<der::Element>{};
  CertificateTemplate result{.version = {}};
  if (!fields.empty() && fields.front().tag == der::explicit_tag) {
    result.version = fields.front().copy_encoding();
    fields.erase(fields.begin());
  }
  const auto key_fields = fields.size() < 6 ? std::vector<der::Element>{} : der::parse_elements(fields[5].content);
  if (key_fields.size() != 2 || key_fields[1].content.size() < 2 || outer[2].content.size() < 2)
    throw InputError{
        std::format("the certificate {} is not valid DER, or lacks a key or a signature", format_subject(certificate))};
  result.serial = fields[0].copy_encoding();
  result.signature_algorithm = fields[1].copy_encoding();
  result.issuer_name = fields[2].copy_encoding();
  result.validity = fields[3].copy_encoding();
  result.subject_name = fields[4].copy_encoding();
  result.key_algorithm = key_fields[0].copy_encoding();
  result.signature_bytes = outer[2].content.size() - 1;
  for (const der::Element& field : fields | std::views::drop(6)) {
    if (field.tag != der::explicit_tag + 3) {
      result.unique_identifiers.append_range(field.encoding);
      continue;
    }
    result.extensions.assign_range(der::parse_children(field.content) |
                                   std::views::transform(&der::Element::copy_encoding));
  }
  // Replaced by the real type where OpenSSL has it.
  result.key_type = {.algorithm = std::string{synthetic_signature_algorithm},
                     .key_bytes = key_fields[1].content.size() - 1,
                     .identifier_bytes = result.key_algorithm.size()};
  return result;
}

/// A root that matches what `child` says of its issuer.
CertificateTemplate make_missing_root(const X509* child, const CertificateTemplate& child_fields, std::size_t index) {
  CertificateTemplate root{.serial = child_fields.serial,
                           .issuer_name = child_fields.issuer_name,
                           .validity = child_fields.validity,
                           .subject_name = child_fields.issuer_name,
                           .extensions = {encode_configured_extension(NID_basic_constraints, "critical,CA:TRUE")},
                           .key_type = {.algorithm = std::string{synthetic_signature_algorithm}, .key_bytes = 32},
                           .key_index = index,
                           .issuer_index = index};
  const Freed<AUTHORITY_KEYID, AUTHORITY_KEYID_free> authority{
      static_cast<AUTHORITY_KEYID*>(X509_get_ext_d2i(child, NID_authority_key_identifier, nullptr, nullptr))};
  if (authority && authority->serial) root.serial = der::encode_with(i2d_ASN1_INTEGER, authority->serial);
  const GENERAL_NAME* name = authority ? sk_GENERAL_NAME_value(authority->issuer, 0) : nullptr;
  if (name && name->type == GEN_DIRNAME) root.issuer_name = der::encode_with(i2d_X509_NAME, name->d.directoryName);
  return root;
}

/// The length of a signature whose AlgorithmIdentifier is `algorithm`, or 0 if `chain` has none.
std::size_t find_signature_bytes(const ChainTemplate& chain, const ByteBuffer& algorithm) {
  const auto found = std::ranges::find(chain.certificates, algorithm, &CertificateTemplate::signature_algorithm);
  return found == chain.certificates.end() ? 0 : found->signature_bytes;
}

/// Finds the issuer of each of `originals`, and appends the roots that they lack.
void link_issuers(ChainTemplate& chain, std::span<const Certificate> originals) {
  std::vector<CertificateTemplate>& certificates = chain.certificates;
  for (std::size_t index = 0; index < originals.size(); ++index) {
    std::size_t issuer_index = find_issuer_index(originals, index);
    if (issuer_index == originals.size()) {
      issuer_index = certificates.size();
      certificates.push_back(make_missing_root(originals[index].get(), certificates[index], issuer_index));
    }
    certificates[index].issuer_index = issuer_index;
  }
  for (std::size_t index = 0; !std::ranges::contains(chain.path_indices, index);
       index = certificates[index].issuer_index)
    chain.path_indices.push_back(index);
}

/// Gives each key its real type, unless OpenSSL lacks that or the algorithm of a signature that it made.
void select_key_types(const Library& library, ChainTemplate& chain, std::span<const Certificate> originals) {
  std::vector<CertificateTemplate>& certificates = chain.certificates;
  std::vector<std::optional<KeyType>> real_types(certificates.size());
  for (std::size_t index = 0; index < originals.size(); ++index) {
    CertificateTemplate& certificate = certificates[index];
    auto& type = real_types[index] = get_key_type(X509_get0_pubkey(originals[index].get()));
    // An uncompressed point has a prefix and two coordinates.
    if (type && type->algorithm == "EC")
      type->has_compressed_point = std::cmp_less(certificate.key_type.key_bytes,
                                                 EVP_PKEY_get_bits(X509_get0_pubkey(originals[index].get())) / 4);
    certificate.key_type.signature_bytes = find_signature_bytes(chain, certificate.key_algorithm);
  }
  ERR_clear_error();
  for (std::size_t index = 0; index < originals.size(); ++index) {
    const CertificateTemplate& child = certificates[index];
    const auto inferred =
        infer_key_type(library, X509_get_signature_nid(originals[index].get()), child.signature_bytes);
    if (!inferred || child.issuer_index >= originals.size()) real_types[child.issuer_index] = inferred;
    certificates[child.issuer_index].key_type.signature_bytes = child.signature_bytes;
  }
  for (auto&& [certificate, type] : std::views::zip(certificates, real_types)) {
    if (type && !type->is_synthetic()) certificate.key_type = *type;
    if (certificate.key_type.is_synthetic()) certificate.key_algorithm.clear();
  }
  for (CertificateTemplate& certificate : certificates) {
    if (certificates[certificate.issuer_index].key_type.is_synthetic())
      certificate.signature_algorithm = encode_synthetic_algorithm(certificate.signature_algorithm.size());
  }
}

}  // namespace

ChainTemplate make_clone_template(const Library& library, const Credentials& original) {
  std::vector<Certificate> originals = original.chain;
  if (has_unsent_root(original)) originals.push_back(original.anchor);
  ChainTemplate chain{.sent_indices = std::vector<std::size_t>(original.chain.size())};
  std::ranges::iota(chain.sent_indices, 0UZ);
  chain.certificates.reserve(2 * originals.size());
  const auto get_key_bytes = [](const Certificate& each) {
    return der::encode_with(i2d_X509_PUBKEY, X509_get_X509_PUBKEY(each.get()));
  };
  for (const Certificate& certificate : originals) {
    // A cross-signed CA has one key in two certificates.
    const auto first_with_key = std::ranges::find(originals, get_key_bytes(certificate), get_key_bytes);
    chain.certificates.emplace_back(parse_certificate_fields(certificate.get())).key_index =
        static_cast<std::size_t>(first_with_key - originals.begin());
  }
  link_issuers(chain, originals);
  select_key_types(library, chain, originals);
  return chain;
}

void shorten_chain(ChainTemplate& chain, std::size_t length) {
  std::ranges::stable_sort(chain.sent_indices, {},
                           [&](std::size_t index) { return std::ranges::find(chain.path_indices, index); });
  chain.sent_indices.resize(std::min(chain.sent_indices.size(), length));
  chain.path_indices.resize(std::min(chain.path_indices.size(), length + 1));
}

void set_key_type(ChainTemplate& chain, std::size_t index, const KeyType& type) {
  chain.certificates[index].key_type = type;
  chain.certificates[index].key_algorithm.clear();
  for (CertificateTemplate& child : chain.certificates) {
    if (child.issuer_index != index) continue;
    child.signature_algorithm.clear();
    child.signature_bytes = 0;
  }
}

ByteBuffer encode_extension(const char* name, ByteView value) {
  return der::encode_sequence(
      {der::encode_object_identifier(name), der::encode_element(der::octet_string_tag, {value})});
}

ByteBuffer encode_configured_extension(int nid, const std::string& configuration) {
  const Freed<X509_EXTENSION, X509_EXTENSION_free> extension{
      X509V3_EXT_nconf_nid(nullptr, nullptr, nid, configuration.c_str())};
  return der::encode_with(i2d_X509_EXTENSION, extension.get());
}

}  // namespace pqshake::tls
