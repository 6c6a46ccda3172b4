#include "tls/user_chain.h"

#include <openssl/err.h>
#include <openssl/x509.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <format>
#include <functional>

#include "base/error.h"
#include "base/text.h"
#include "model/inputs.h"
#include "tls/credential_file.h"
#include "tls/openssl.h"

namespace pqshake::tls {
namespace {

constexpr std::size_t max_certificates = 64;

std::string format_date(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return std::format("{}-{:02}-{:02}", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
}

void check_dates(const std::vector<Certificate>& certificates, const std::string& path) {
  for (std::size_t i = 0; i < certificates.size(); ++i) {
    const ASN1_TIME* start = X509_get0_notBefore(certificates[i].get());
    const ASN1_TIME* end = X509_get0_notAfter(certificates[i].get());
    const std::string which = std::format("certificate {} in '{}'", i + 1, escape_control_characters(path));
    if (ASN1_TIME_cmp_time_t(end, std::time(nullptr)) == -1)
      throw InputError{std::format("{} expired on {}: renew it", which, format_date(end))};
    if (ASN1_TIME_cmp_time_t(start, std::time(nullptr)) == 1) {
      throw InputError{std::format("{} is not valid before {}: check this host's clock", which, format_date(start))};
    }
  }
}

/// By names and key identifiers alone where OpenSSL lacks an algorithm.
bool is_issued_by(X509* subject, X509* issuer) {
  const int result = X509_check_issued(issuer, subject);
  ERR_clear_error();
  return std::ranges::contains(std::array{X509_V_OK, X509_V_ERR_UNSUPPORTED_SIGNATURE_ALGORITHM,
                                          X509_V_ERR_NO_ISSUER_PUBLIC_KEY, X509_V_ERR_UNSPECIFIED},
                               result);
}

/// From the first certificate up to its highest issuer, in whatever order `chain` has them.
std::vector<Certificate> find_certification_path(const std::vector<Certificate>& chain) {
  std::vector<Certificate> path;
  for (std::size_t index = 0; index < chain.size() && !std::ranges::contains(path, chain[index]);
       index = find_issuer_index(chain, index))
    path.push_back(chain[index]);
  return path;
}

std::vector<Certificate> read_chain(const Library& library, const std::string& path) {
  std::vector<Certificate> chain = read_certificates(library, path);
  if (chain.size() <= max_certificates) return chain;
  throw InputError{std::format("'{}' holds over {} certificates: give one chain", escape_control_characters(path),
                               max_certificates)};
}

/// A self-signed root is trusted and not sent. `chain` has its leaf first.
Credentials separate_root(Key key, std::vector<Certificate> chain) {
  const Certificate anchor = find_certification_path(chain).back();
  if (anchor != chain.front() && is_self_signed(anchor.get())) std::erase(chain, anchor);
  return {.key = std::move(key), .chain = std::move(chain), .anchor = anchor};
}

/// Without a key, the leaf is the certificate that issued no other.
Certificate find_leaf(const std::vector<Certificate>& chain, const std::string& path) {
  const auto has_host_names = [](const Certificate& each) {
    return X509_get_ext_by_NID(each.get(), NID_subject_alt_name, -1) >= 0;
  };
  std::vector<Certificate> candidates = chain;
  std::erase_if(candidates, [&](const Certificate& candidate) {
    const bool is_authority = (X509_get_extension_flags(candidate.get()) & EXFLAG_KUSAGE) != 0 &&
                              (X509_get_key_usage(candidate.get()) & KU_KEY_CERT_SIGN) != 0 &&
                              !has_host_names(candidate);
    return is_authority || std::ranges::any_of(chain, [&](const Certificate& other) {
             return other != candidate && is_issued_by(other.get(), candidate.get());
           });
  });
  if (std::ranges::any_of(candidates, has_host_names)) std::erase_if(candidates, std::not_fn(has_host_names));
  if (candidates.empty()) {
    throw InputError{
        std::format("'{}' holds only CA certificates: give the full chain, with the server's own certificate",
                    escape_control_characters(path))};
  }
  if (candidates.size() > 1) {
    throw InputError{std::format("'{}' holds more than one leaf certificate, {} and {}: give one chain",
                                 escape_control_characters(path), format_subject(candidates[0].get()),
                                 format_subject(candidates[1].get()))};
  }
  return candidates.front();
}

}  // namespace

Credentials load_credentials(const Library& library, std::span<const std::string> paths) {
  const std::string& chain_path = paths.front();
  const std::string& key_path = paths.back();
  if (is_server_url(chain_path))
    throw InputError{std::format("{} gives no private key: name the chain and its key as CHAIN.pem+KEY.pem",
                                 escape_control_characters(chain_path))};
  std::vector<Certificate> chain = read_chain(library, chain_path);
  check_dates(chain, chain_path);
  const Key key = read_private_key(library, key_path);
  const auto leaf = std::ranges::find_if(
      chain, [&](const Certificate& each) { return X509_check_private_key(each.get(), key.get()) == 1; });
  ERR_clear_error();
  if (leaf == chain.end()) {
    throw InputError{std::format("the key in '{}' does not match any certificate in '{}': name the leaf's own key",
                                 escape_control_characters(key_path), escape_control_characters(chain_path))};
  }
  std::rotate(chain.begin(), leaf, leaf + 1);
  return separate_root(key, std::move(chain));
}

Credentials load_user_chain(const Library& library, std::span<const std::string> paths) {
  if (paths.size() > 1 && is_server_url(paths.front())) {
    const std::vector<Certificate> chain = parse_pem_certificates(library, paths.back());
    if (chain.size() > max_certificates)
      throw InputError{std::format("{} sends over {} certificates, which is the limit",
                                   escape_control_characters(paths.front()), max_certificates)};
    return {.chain = chain, .anchor = find_certification_path(chain).back()};
  }
  if (paths.size() > 1 || is_server_url(paths.front()) || has_usable_private_key(library, paths.front()))
    return load_credentials(library, paths);
  std::vector<Certificate> chain = read_chain(library, paths.front());
  const auto leaf = std::ranges::find(chain, find_leaf(chain, paths.front()));
  std::rotate(chain.begin(), leaf, leaf + 1);
  const std::vector<Certificate> path = find_certification_path(chain);
  std::ranges::stable_sort(chain, {}, [&](const Certificate& each) { return std::ranges::find(path, each); });
  return separate_root(nullptr, std::move(chain));
}

bool has_unsent_root(const Credentials& loaded) { return !std::ranges::contains(loaded.chain, loaded.anchor); }

std::size_t find_issuer_index(std::span<const Certificate> certificates, std::size_t index) {
  X509* subject = certificates[index].get();
  if (is_self_signed(subject)) return index;
  const auto issuer =
      std::ranges::find_if(certificates, [&](const Certificate& each) { return is_issued_by(subject, each.get()); });
  return static_cast<std::size_t>(issuer - certificates.begin());
}

bool is_self_signed(X509* certificate) {
  return X509_self_signed(certificate, 0) == 1 || is_issued_by(certificate, certificate);
}

std::string format_subject(const X509* certificate) {
  std::array<char, 200> subject{};
  X509_NAME_oneline(X509_get_subject_name(certificate), subject.data(), subject.size());
  return escape_control_characters(subject.data());
}

}  // namespace pqshake::tls
