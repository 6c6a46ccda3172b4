#include "capture/cipher_suite.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>

#include <algorithm>
#include <format>
#include <memory>
#include <optional>
#include <utility>

#include "base/error.h"

namespace pqshake::capture {
namespace {

template <auto free_object>
struct OpenSslDeleter {
  void operator()(auto* object) const { free_object(object); }
};
using CipherContext = std::unique_ptr<EVP_CIPHER_CTX, OpenSslDeleter<EVP_CIPHER_CTX_free>>;
using MacContext = std::unique_ptr<EVP_MAC_CTX, OpenSslDeleter<EVP_MAC_CTX_free>>;

Error make_missing_algorithm_error(const char* name) {
  return Error{std::format("cannot decrypt: OpenSSL's configuration provides no {}", name)};
}

CipherContext create_cipher_context(const char* name, bool encrypts) {
  const std::unique_ptr<EVP_CIPHER, OpenSslDeleter<EVP_CIPHER_free>> cipher{EVP_CIPHER_fetch(nullptr, name, nullptr)};
  CipherContext context{EVP_CIPHER_CTX_new()};
  if (!cipher || EVP_CipherInit_ex2(context.get(), cipher.get(), nullptr, nullptr, encrypts ? 1 : 0, nullptr) != 1)
    throw make_missing_algorithm_error(name);
  return context;
}

MacContext create_hmac_context(const char* digest_name) {
  const std::unique_ptr<EVP_MAC, OpenSslDeleter<EVP_MAC_free>> hmac{EVP_MAC_fetch(nullptr, "HMAC", nullptr)};
  MacContext context{hmac ? EVP_MAC_CTX_new(hmac.get()) : nullptr};
  const std::array parameters{
      OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, const_cast<char*>(digest_name), 0),
      OSSL_PARAM_construct_end()};
  if (!context || EVP_MAC_CTX_set_params(context.get(), parameters.data()) != 1)
    throw make_missing_algorithm_error(digest_name);
  return context;
}

struct SuiteContexts {
  explicit SuiteContexts(const CipherSuite& suite)
      : hmac{create_hmac_context(suite.digest_name)},
        aead{create_cipher_context(suite.aead_name, false)},
        header_cipher{create_cipher_context(suite.header_cipher_name, true)},
        is_ccm{EVP_CIPHER_CTX_get_mode(aead.get()) == EVP_CIPH_CCM_MODE},
        is_header_cipher_ecb{EVP_CIPHER_CTX_get_mode(header_cipher.get()) == EVP_CIPH_ECB_MODE} {
    EVP_CIPHER_CTX_ctrl(aead.get(), EVP_CTRL_AEAD_SET_IVLEN, sizeof(CipherSuite::Nonce), nullptr);
  }

  MacContext hmac;
  CipherContext aead;
  CipherContext header_cipher;
  bool is_ccm;
  bool is_header_cipher_ecb;
};

SuiteContexts& get_thread_contexts(const CipherSuite& suite) {
  thread_local std::array<std::optional<SuiteContexts>, tls13_suites.size()> all_contexts;
  std::optional<SuiteContexts>& contexts = all_contexts.at(suite.id - tls13_suites.front().id);
  return contexts ? *contexts : contexts.emplace(suite);
}

/// An empty `key` stands for that of the previous call.
bool compute_hmac(EVP_MAC_CTX* context, ByteView key, ByteView data, ByteSpan output) {
  std::array<std::uint8_t, CipherSuite::max_hash_bytes> digest{};
  std::size_t digest_bytes = 0;
  if (EVP_MAC_init(context, key.data(), key.size(), nullptr) != 1 ||
      EVP_MAC_update(context, data.data(), data.size()) != 1 ||
      EVP_MAC_final(context, digest.data(), &digest_bytes, digest.size()) != 1) {
    return false;
  }
  std::ranges::copy(ByteView{digest}.first(output.size()), output.begin());
  return true;
}

}  // namespace

const CipherSuite* find_cipher_suite(std::uint16_t id) {
  const auto* found = std::ranges::find(tls13_suites, id, &CipherSuite::id);
  return found == tls13_suites.end() ? nullptr : found;
}

bool CipherSuite::extract_secret(ByteView salt, ByteView input, ByteSpan secret) const {
  return compute_hmac(get_thread_contexts(*this).hmac.get(), salt, input, secret);
}

// An output of at most one hash is a single HMAC (RFC 5869, section 2.3). EVP_KDF would set the key up for each.
bool CipherSuite::expand_labels(ByteView secret, std::initializer_list<Expansion> expansions) const {
  constexpr std::string_view prefix = "tls13 ";
  EVP_MAC_CTX* context = get_thread_contexts(*this).hmac.get();
  for (const auto& [label, output] : expansions) {
    std::array<std::uint8_t, 32> info{0, static_cast<std::uint8_t>(output.size()),
                                      static_cast<std::uint8_t>(prefix.size() + label.size())};
    auto* end = std::ranges::copy(label, std::ranges::copy(prefix, info.begin() + 3).out).out;
    end[1] = 1;  // The block's number follows the empty context.
    if (!compute_hmac(context, std::exchange(secret, {}), {info.begin(), end + 2}, output)) return false;
  }
  return true;
}

// The order of the calls is the one that CCM demands; the other modes accept it.
bool CipherSuite::decrypt_payload(const Key& key, const Nonce& iv, std::uint64_t sequence_number, ByteView header,
                                  ByteView ciphertext, ByteSpan plaintext) const {
  Nonce nonce = iv;
  for (auto byte = nonce.rbegin(); sequence_number != 0; ++byte, sequence_number >>= 8U)
    *byte ^= sequence_number & 0xffU;
  const SuiteContexts& contexts = get_thread_contexts(*this);
  EVP_CIPHER_CTX* context = contexts.aead.get();
  auto* tag = const_cast<std::uint8_t*>(ciphertext.last(tag_bytes).data());
  const int length = static_cast<int>(plaintext.size());
  int written = 0;
  const bool is_authentic =
      EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, static_cast<int>(tag_bytes), tag) == 1 &&
      EVP_DecryptInit_ex2(context, nullptr, key.data(), nonce.data(), nullptr) == 1 &&
      (!contexts.is_ccm || EVP_DecryptUpdate(context, nullptr, &written, nullptr, length) == 1) &&
      EVP_DecryptUpdate(context, nullptr, &written, header.data(), static_cast<int>(header.size())) == 1 &&
      EVP_DecryptUpdate(context, plaintext.data(), &written, ciphertext.data(), length) == 1 &&
      (contexts.is_ccm || EVP_DecryptFinal_ex(context, plaintext.data(), &written) == 1);
  if (!is_authentic) ERR_clear_error();  // A stale error would be blamed on this thread's next TLS call.
  return is_authentic;
}

// AES encrypts the sample. ChaCha20 takes it as counter and nonce, and encrypts zeros.
CipherSuite::HeaderMask CipherSuite::compute_header_mask(const Key& key, ByteView sample) const {
  const SuiteContexts& contexts = get_thread_contexts(*this);
  const bool is_aes = contexts.is_header_cipher_ecb;
  HeaderMask mask{};
  int written = 0;
  EVP_EncryptInit_ex2(contexts.header_cipher.get(), nullptr, key.data(), is_aes ? nullptr : sample.data(), nullptr);
  EVP_EncryptUpdate(contexts.header_cipher.get(), mask.data(), &written, is_aes ? sample.data() : mask.data(),
                    sizeof mask);
  return mask;
}

}  // namespace pqshake::capture
