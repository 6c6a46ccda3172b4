#include "tls/credential_file.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/pkcs7.h>

#include <algorithm>
#include <format>
#include <fstream>
#include <set>

#include "base/command_line.h"
#include "base/error.h"
#include "base/text.h"
#include "tls/openssl.h"
#include "tls/pem.h"

namespace pqshake::tls {
namespace {

constexpr std::size_t max_file_bytes = 4 << 20;
constexpr char der_sequence_tag = 0x30;

/// Up to one byte more than the limit.
std::string read_file_start(std::ifstream& file) {
  std::string content(max_file_bytes + 1, '\0');
  content.resize(static_cast<std::size_t>(file.read(content.data(), std::ssize(content)).gcount()));
  return content;
}

Owned<BIO> open_memory(std::string_view content) {
  return take_ownership(BIO_new_mem_buf(content.data(), static_cast<int>(content.size())),
                        "read a file of certificates");
}

int refuse_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*argument*/) { return -1; }

bool is_der(std::string_view content) {
  return content.starts_with(der_sequence_tag) && !content.contains("-----BEGIN");
}

class CredentialFile {
 public:
  CredentialFile(const Library& library, const std::string& path) : library_{library.get_context()}, path_{path} {
    std::ifstream file{path, std::ios::binary};
    if (!file)
      throw InputError{
          std::format("cannot read '{}': {}", escape_control_characters(path), std::generic_category().message(errno))};
    std::string content = read_file_start(file);
    try {
      if (content.size() > max_file_bytes) throw InputError{"it is over 4 MiB, and so not a certificate or key"};
      if (content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff"))
        throw InputError{"it is UTF-16 text: save it as UTF-8"};
      if (is_der(content)) {
        read_der(content);
      } else {
        if (!content.contains('\n')) std::ranges::replace(content, '\r', '\n');
        for (const PemBlock& block : split_pem_blocks(content)) read_pem_block(block);
      }
    } catch (const InputError& error) {
      ERR_clear_error();
      throw InputError{std::format("'{}': {}", escape_control_characters(path), error.what())};
    }
    ERR_clear_error();
  }

  std::vector<Certificate> certificates;
  Key key;
  bool has_encrypted_key = false;

 private:
  void read_pem_block(const PemBlock& block) {
    const Owned<BIO> text = open_memory(block.text);
    bool is_readable = true;
    if (block.label.ends_with("CERTIFICATE")) {
      const Certificate certificate{PEM_read_bio_X509_AUX(text.get(), nullptr, refuse_passphrase, nullptr), Free{}};
      is_readable = certificate && add_certificate(certificate.get());
    } else if (block.label == "PKCS7") {
      is_readable = add_pkcs7(
          Freed<PKCS7, PKCS7_free>{PEM_read_bio_PKCS7(text.get(), nullptr, refuse_passphrase, nullptr)}.get());
    } else if (block.label == "ENCRYPTED PRIVATE KEY" || block.text.contains("Proc-Type: 4,ENCRYPTED")) {
      has_encrypted_key = true;
    } else if (block.label.ends_with("PRIVATE KEY") && !key) {
      key = {PEM_read_bio_PrivateKey_ex(text.get(), nullptr, refuse_passphrase, nullptr, library_, nullptr), Free{}};
      is_readable = key != nullptr;
    }
    if (!is_readable) {
      throw InputError{
          std::format("the {} that begins on line {} is damaged, or of a kind that OpenSSL cannot read: {}",
                      escape_control_characters(block.label), block.line_number, take_openssl_error())};
    }
  }

  void read_der(std::string_view content) {
    if (const Freed<PKCS12, PKCS12_free> archive{d2i_PKCS12_bio(open_memory(content).get(), nullptr)})
      return add_pkcs12(archive.get());
    if (add_pkcs7(Freed<PKCS7, PKCS7_free>{d2i_PKCS7_bio(open_memory(content).get(), nullptr)}.get())) return;
    const Owned<BIO> input = open_memory(content);
    for (Certificate next; (next = {d2i_X509_bio(input.get(), nullptr), Free{}}) && add_certificate(next.get());) {
      if (BIO_eof(input.get())) return;
    }
    if (!certificates.empty()) throw InputError{std::format("DER certificate {} is damaged", certificates.size() + 1)};
    has_encrypted_key = Freed<X509_SIG, X509_SIG_free>{d2i_PKCS8_bio(open_memory(content).get(), nullptr)} != nullptr;
    key = {d2i_PrivateKey_ex_bio(open_memory(content).get(), nullptr, library_, nullptr), Free{}};
    if (!key && !has_encrypted_key)
      throw InputError{"it is damaged, or is no DER certificate, key, PKCS#7 or PKCS#12 file"};
  }

  bool add_pkcs7(const PKCS7* bundle) {
    if (!bundle || !PKCS7_type_is_signed(bundle) || !bundle->d.sign) return false;
    return add_certificates(bundle->d.sign->cert);
  }

  void add_pkcs12(PKCS12* archive) {
    EVP_PKEY* parsed_key = nullptr;
    X509* parsed_leaf = nullptr;
    STACK_OF(X509)* parsed_issuers = nullptr;
    if (PKCS12_parse(archive, "", &parsed_key, &parsed_leaf, &parsed_issuers) != 1) {
      throw InputError{
          std::format("it is a PKCS#12 file with a password or an obsolete cipher. Convert a copy, with "
                      "-legacy for an old file: openssl pkcs12 -in {} -nokeys -out chain.pem. Where the key is needed, "
                      "write -nodes instead of -nokeys",
                      quote_for_shell(path_))};
    }
    const Owned<EVP_PKEY> default_key{parsed_key};
    const Owned<X509> leaf{parsed_leaf};
    const Freed<STACK_OF(X509), OSSL_STACK_OF_X509_free> issuers{parsed_issuers};
    if ((leaf && !add_certificate(leaf.get())) || !add_certificates(issuers.get()))
      throw InputError{"a certificate in it is damaged"};
    if (!default_key) return;
    const auto der = take_ownership(BIO_new(BIO_s_secmem()), "read a key");
    require_success(i2d_PKCS8PrivateKeyInfo_bio(der.get(), default_key.get()) == 1, "read a key");
    key = {d2i_PrivateKey_ex_bio(der.get(), nullptr, library_, nullptr), Free{}};
  }

  bool add_certificates(const STACK_OF(X509) * stack) {
    return std::ranges::all_of(std::views::iota(0, std::max(0, sk_X509_num(stack))),
                               [&](int index) { return add_certificate(sk_X509_value(stack, index)); });
  }

  /// Decodes it again, into our library context and without the trust settings of a `TRUSTED CERTIFICATE`.
  bool add_certificate(const X509* parsed) {
    const ByteBuffer der = encode_der(parsed);
    if (!known_encodings_.insert(der).second) return true;
    const Certificate certificate = decode_certificate(library_, der);
    if (certificate) certificates.push_back(certificate);
    return certificate != nullptr;
  }

  OSSL_LIB_CTX* library_;
  std::string path_;
  std::set<ByteBuffer> known_encodings_;
};

}  // namespace

std::vector<Certificate> read_certificates(const Library& library, const std::string& path) {
  CredentialFile file{library, path};
  if (file.certificates.empty()) {
    throw InputError{std::format("'{}' holds no certificate. Name the chain before its key, as in CHAIN.pem+KEY.pem",
                                 escape_control_characters(path))};
  }
  return std::move(file.certificates);
}

std::vector<Certificate> parse_pem_certificates(const Library& library, std::string_view text) {
  std::vector<Certificate> certificates;
  for (const PemBlock& block : split_pem_blocks(text)) {
    const Owned<X509> parsed{PEM_read_bio_X509(open_memory(block.text).get(), nullptr, refuse_passphrase, nullptr)};
    certificates.push_back(parsed ? decode_certificate(library.get_context(), encode_der(parsed.get())) : nullptr);
  }
  if (certificates.empty() || std::ranges::contains(certificates, nullptr))
    throw InputError{std::format("the stored chain is damaged: {}", take_openssl_error())};
  return certificates;
}

bool has_usable_private_key(const Library& library, const std::string& path) {
  return CredentialFile{library, path}.key != nullptr;
}

Key read_private_key(const Library& library, const std::string& path) {
  const CredentialFile file{library, path};
  if (file.key) return file.key;
  if (file.has_encrypted_key) {
    throw InputError{std::format("the key in '{}' is encrypted. Decrypt a copy: openssl pkey -in {} -out plain.pem",
                                 escape_control_characters(path), quote_for_shell(path))};
  }
  throw InputError{std::format("'{}' holds no private key. Name the chain and its key as CHAIN.pem+KEY.pem",
                               escape_control_characters(path))};
}

bool holds_private_key(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::string content = read_file_start(file);
  if (content.starts_with("SQLite format")) return false;
  const bool is_java_keystore = content.starts_with("\xfe\xed\xfe\xed") || content.starts_with("\xce\xce\xce\xce");
  const bool is_der_key = content.starts_with(der_sequence_tag) &&
                          (Freed<PKCS12, PKCS12_free>{d2i_PKCS12_bio(open_memory(content).get(), nullptr)} ||
                           Freed<X509_SIG, X509_SIG_free>{d2i_PKCS8_bio(open_memory(content).get(), nullptr)} ||
                           Freed<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free>{
                               d2i_PKCS8_PRIV_KEY_INFO_bio(open_memory(content).get(), nullptr)} ||
                           Owned<EVP_PKEY>{d2i_PrivateKey_bio(open_memory(content).get(), nullptr)});
  ERR_clear_error();
  std::erase(content, '\0');  // For UTF-16.
  return is_java_keystore || is_der_key || content.contains("PRIVATE KEY--") ||
         content.contains("PRIVATE KEY BLOCK--") || content.starts_with("PuTTY-User-Key-File");
}

}  // namespace pqshake::tls
