#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>
#include <map>
#include <mutex>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "model/inputs.h"
#include "tls/certificate_message.h"
#include "tls/chain_description.h"
#include "tls/chain_template.h"
#include "tls/credentials.h"
#include "tls/openssl.h"
#include "tls/user_chain.h"

// Decides from the settings which chain a side sends: a generated one, the user's own, or a clone of that.

namespace pqshake::tls {
namespace {

constexpr int max_chain_length = 16;
constexpr std::array tls13_signature_curves{"P-256",           "P-384",           "P-521",
                                            "brainpoolP256r1", "brainpoolP384r1", "brainpoolP512r1"};

std::string to_asn1_text(const ASN1_STRING* text) {
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(text)), static_cast<size_t>(ASN1_STRING_length(text))};
}

// Empty if the certificate names no host.
std::string get_first_host(X509* leaf) {
  const std::unique_ptr<GENERAL_NAMES, decltype(&GENERAL_NAMES_free)> names{
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(leaf, NID_subject_alt_name, nullptr, nullptr)), GENERAL_NAMES_free};
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), i);
    if (name->type != GEN_DNS) continue;
    const std::string host = to_asn1_text(name->d.dNSName);
    return host.starts_with("*.") ? "www" + host.substr(1) : host;
  }
  const X509_NAME* subject = X509_get_subject_name(leaf);
  const X509_NAME_ENTRY* common = X509_NAME_get_entry(subject, X509_NAME_get_index_by_NID(subject, NID_commonName, -1));
  return common ? to_asn1_text(X509_NAME_ENTRY_get_data(common)) : "";
}

// A user's certificate is not for our default name. Unless they chose a name, it is checked against its own.
std::string select_host_to_verify(const HandshakeSpec& spec, X509* leaf) {
  if (spec.sni.empty() || spec.sni == HandshakeSpec{}.sni) return get_first_host(leaf);
  if (X509_check_host(leaf, spec.sni.c_str(), 0, 0, nullptr) == 1 ||
      X509_check_ip_asc(leaf, spec.sni.c_str(), 0) == 1) {
    return spec.sni;
  }
  throw InputError{std::format("the certificate in '{}' is for '{}', not for the sni '{}': change sni, or leave it out",
                               escape_control_characters(spec.cert), escape_control_characters(get_first_host(leaf)),
                               escape_control_characters(spec.sni))};
}

void refuse_misspelt_kind(const std::string& name) {
  if (name.find_first_of("./+") != std::string::npos || std::filesystem::exists(name)) return;
  std::vector<std::string_view> kinds(get_all_certificate_kinds().size());
  std::ranges::transform(get_all_certificate_kinds(), kinds.begin(), &CertificateKind::name);
  throw InputError{std::format("'{}' is neither a kind of certificate nor a file: did you mean {}?",
                               escape_control_characters(name), find_nearest_spelling(name, kinds))};
}

/// The settings of `spec` that change the server's chain.
HandshakeSpec select_chain_settings(const HandshakeSpec& spec) {
  return {.chain = spec.chain,
          .rekey = spec.rekey,
          .issuers = spec.issuers,
          .cert_profile = spec.cert_profile,
          .scts = spec.scts,
          .ocsp_stapling = spec.ocsp_stapling,
          .merkle_cert = spec.merkle_cert};
}

const CertificateKind& get_kind(const std::string& name) {
  const CertificateKind* kind = find_certificate_kind(name);
  if (!kind) throw InputError{std::format("unknown kind of certificate '{}'", escape_control_characters(name))};
  return *kind;
}

/// The kinds of `count` issuers, upward. The last of `issuers` is the root's, and the one before it fills any gap.
std::vector<const CertificateKind*> list_issuer_kinds(const std::vector<std::string>& issuers, std::size_t count) {
  if (issuers.size() > count) {
    throw InputError{
        std::format("issuers is too long: it lists {}, but this chain has {} above the leaf, the root included",
                    issuers.size(), count)};
  }
  const std::size_t last_intermediate = std::max(issuers.size(), 2UZ) - 2;
  std::vector<const CertificateKind*> kinds(count, &get_kind(issuers.back()));
  for (std::size_t index = 0; index + 1 < count; ++index)
    kinds[index] = &get_kind(issuers[std::min(index, last_intermediate)]);
  return kinds;
}

/// Calls `make_template` and issues its chain, once in a process for each `source` and `settings`.
Credentials issue_once(const Library& library, std::vector<std::string> source, const HandshakeSpec& settings,
                       const auto& make_template) {
  static std::mutex mutex;
  // Never freed: OpenSSL's own clean-up at exit may run first.
  static auto& issued = *new std::map<std::tuple<const Library*, std::vector<std::string>, HandshakeSpec>, Credentials>;
  const std::scoped_lock lock{mutex};
  const std::tuple cache_key{&library, std::move(source), settings};
  if (!issued.contains(cache_key)) {
    Credentials credentials = issue_chain(library, make_template(), settings);
    std::ignore = encode_certificate_message(credentials);  // Checks the limits of TLS.
    issued.emplace(cache_key, std::move(credentials));
  }
  return issued.at(cache_key);
}

bool has_slh_dsa_counterpart(const CertificateKind& kind) {
  return get_real_counterpart(kind).algorithm.starts_with("SLH-DSA");
}

Credentials generate_chain(const Library& library, const CertificateKind& kind, const HandshakeSpec& settings,
                           const std::vector<std::string>& hosts, KeyIdentifiers identifiers) {
  std::vector<std::string> source{std::string{kind.name}, identifiers == KeyIdentifiers::include ? "identifiers" : ""};
  source.append_range(hosts);
  Credentials credentials = issue_once(library, std::move(source), settings, [&] {
    const std::size_t length = std::max({1UZ, static_cast<std::size_t>(settings.chain), settings.issuers.size()});
    std::vector<const CertificateKind*> kinds{&kind};
    kinds.append_range(
        list_issuer_kinds(settings.issuers.empty() ? std::vector{std::string{kind.name}} : settings.issuers, length));
    return make_generated_template(kinds, hosts, settings.cert_profile, identifiers);
  });
  if (!hosts.empty()) credentials.host = hosts.front();
  credentials.has_slh_dsa_sizes = has_slh_dsa_counterpart(kind);
  return credentials;
}

/// `chain` is 1 by default, which means the whole of a user's chain, and 0 for its leaf alone.
std::size_t get_sent_count(const Credentials& original, const HandshakeSpec& spec) {
  if (std::cmp_greater(spec.chain, original.chain.size())) {
    throw InputError{std::format("chain is {}, but '{}' has only {} to send: lower chain, or leave it out", spec.chain,
                                 escape_control_characters(spec.cert), original.chain.size())};
  }
  return spec.chain == 1 ? original.chain.size() : static_cast<std::size_t>(std::max(spec.chain, 1));
}

ChainTemplate make_adjusted_clone(const Library& library, const Credentials& original, const HandshakeSpec& spec) {
  ChainTemplate chain = make_clone_template(library, original);
  if (spec.chain != 1) shorten_chain(chain, get_sent_count(original, spec));
  for (std::size_t index = 0; !spec.rekey.empty() && index < chain.certificates.size(); ++index)
    set_key_type(chain, index, get_key_type(get_kind(spec.rekey)));
  if (!spec.issuers.empty()) {
    const std::span<const std::size_t> issuer_indices = std::span{chain.path_indices}.subspan(1);
    for (const auto& [index, kind] :
         std::views::zip(issuer_indices, list_issuer_kinds(spec.issuers, issuer_indices.size())))
      set_key_type(chain, index, get_key_type(*kind));
  }
  const KeyType& leaf_type = chain.certificates.front().key_type;
  if (leaf_type.is_synthetic() && (leaf_type.signature_bytes == 0 || leaf_type.signature_bytes > max_signature_bytes)) {
    ASN1_OBJECT* algorithm = nullptr;
    X509_PUBKEY_get0_param(&algorithm, nullptr, nullptr, nullptr, X509_get_X509_PUBKEY(original.chain.front().get()));
    std::array<char, 80> name{};
    OBJ_obj2txt(name.data(), name.size(), algorithm, 0);
    throw InputError{
        std::format("OpenSSL cannot sign a handshake with the algorithm {} of the leaf in '{}', and the chain does not "
                    "show the length of its signatures. Give it with --rekey sig-{}-SIGNATURE",
                    name.data(), escape_control_characters(spec.cert), leaf_type.key_bytes)};
  }
  return chain;
}

/// Throws `InputError`, which names the certificate, if a client of TLS 1.3 would reject `clone`.
void check_clone(const Library& library, const Credentials& clone, const std::string& label) {
  const auto make_error = [&](const X509* certificate, std::string_view reason) {
    return InputError{std::format("a client would reject {} in '{}' ({}): {}", format_subject(certificate),
                                  escape_control_characters(label), describe_chain(clone), reason)};
  };
  X509* leaf = clone.chain.front().get();
  const std::string curve = get_key_type(clone.key.get()).value_or(KeyType{}).curve;
  if (!curve.empty() && !std::ranges::contains(tls13_signature_curves, curve))
    throw make_error(leaf,
                     std::format("TLS 1.3 has no signature scheme for the curve {}; change it with rekey", curve));

  constexpr std::string_view attempt = "verify a clone";
  const auto context = take_ownership(SSL_CTX_new_ex(library.get_context(), nullptr, TLS_client_method()), attempt);
  clone.add_trust_anchor(context.get());
  X509_STORE* store = SSL_CTX_get_cert_store(context.get());
  const Freed<STACK_OF(X509), OSSL_STACK_OF_X509_free> issuers{sk_X509_new_null()};
  for (const Certificate& each : clone.chain) X509_add_cert(issuers.get(), each.get(), X509_ADD_FLAG_UP_REF);
  const Freed<X509_STORE_CTX, X509_STORE_CTX_free> verification{X509_STORE_CTX_new_ex(library.get_context(), nullptr)};
  require_success(verification && X509_STORE_CTX_init(verification.get(), store, leaf, issuers.get()) == 1, attempt);
  X509_VERIFY_PARAM* checks = X509_STORE_CTX_get0_param(verification.get());
  X509_VERIFY_PARAM_set1(checks, SSL_CTX_get0_param(context.get()));
  X509_VERIFY_PARAM_set_purpose(checks, X509_PURPOSE_SSL_SERVER);
  X509_VERIFY_PARAM_set_auth_level(checks, SSL_CTX_get_security_level(context.get()));
  if (X509_verify_cert(verification.get()) == 1) return;
  const X509* rejected = X509_STORE_CTX_get_current_cert(verification.get());
  throw make_error(rejected ? rejected : leaf,
                   X509_verify_cert_error_string(X509_STORE_CTX_get_error(verification.get())));
}

Credentials get_user_credentials(const Library& library, const HandshakeSpec& spec,
                                 std::span<const std::string> paths) {
  Credentials original = load_user_chain(library, paths);
  if (has_unsent_root(original) && std::cmp_equal(spec.chain, original.chain.size() + 1))
    original.chain.push_back(original.anchor);
  const bool is_modified = get_sent_count(original, spec) < original.chain.size() || !spec.rekey.empty() ||
                           !spec.issuers.empty() || spec.scts > 0 || spec.ocsp_stapling ||
                           spec.merkle_cert != MerkleCertificate::none;
  if (original.key && !is_modified) return original;
  std::vector<std::string> source{original.get_anchor_pem()};
  source.append_range(original.chain |
                      std::views::transform([](const Certificate& each) { return encode_pem(each.get()); }));
  Credentials clone = issue_once(library, std::move(source), select_chain_settings(spec),
                                 [&] { return make_adjusted_clone(library, original, spec); });
  clone.is_clone = true;
  check_clone(library, clone, spec.cert);
  clone.has_slh_dsa_sizes = !spec.rekey.empty() && has_slh_dsa_counterpart(get_kind(spec.rekey));
  return clone;
}

}  // namespace

Credentials generate_credentials(const Library& library, const CertificateKind& kind, int length,
                                 const std::vector<std::string>& hosts, KeyIdentifiers identifiers) {
  return generate_chain(library, kind, {.chain = length}, hosts, identifiers);
}

Credentials get_credentials(const HandshakeSpec& spec, Side side) {
  const Library& library = Library::load_with_provider(spec.get_provider_module());
  const std::string& name = side == Side::server ? spec.cert : spec.client_cert;
  if (spec.chain < 0 || spec.chain > max_chain_length) {
    throw InputError{std::format("chain must be from 1 to {}, not {}", max_chain_length, spec.chain)};
  }
  if (const CertificateKind* kind = find_certificate_kind(name)) {
    if (side == Side::client) return generate_credentials(library, *kind, spec.chain, {});
    return generate_chain(library, *kind, select_chain_settings(spec),
                          {spec.sni.empty() ? HandshakeSpec{}.sni : spec.sni}, KeyIdentifiers::omit);
  }
  const auto input = spec.files.find(side == Side::server ? "cert" : "client_cert");
  if (input == spec.files.end()) refuse_misspelt_kind(name);
  const std::vector<std::string> paths = input == spec.files.end() ? resolve_input_paths(name) : input->second.paths;
  if (side == Side::client) return load_credentials(library, paths);
  Credentials credentials = get_user_credentials(library, spec, paths);
  credentials.host = select_host_to_verify(spec, credentials.chain.front().get());
  return credentials;
}

}  // namespace pqshake::tls
