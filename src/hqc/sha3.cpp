#include "hqc/sha3.h"

#include <openssl/evp.h>

#include <string>

#include "base/error.h"
#include "hqc/revision.h"

namespace pqshake::hqc {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw Error{"OpenSSL failed to compute SHA-3"};
}

EVP_MD* fetch(OSSL_LIB_CTX* library, const char* name, const char* properties) {
  if (EVP_MD* function = EVP_MD_fetch(library, name, properties)) return function;
  throw Error{std::string{"HQC needs "} + name + "; load OpenSSL's default provider too"};
}

}  // namespace

Sponge::Sponge(const EVP_MD* function, std::initializer_list<ByteView> input)
    : context_{EVP_MD_CTX_new(), EVP_MD_CTX_free} {
  require(context_ && EVP_DigestInit_ex2(context_.get(), function, nullptr));
  for (const ByteView piece : input) require(EVP_DigestUpdate(context_.get(), piece.data(), piece.size()));
}

void Sponge::take(ByteSpan output) { require(EVP_DigestSqueeze(context_.get(), output.data(), output.size())); }

void Sponge::finish(ByteSpan digest) { require(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr)); }

Sha3::Sha3(OSSL_LIB_CTX* library, const char* properties)
    : sha3_256_{fetch(library, "SHA3-256", properties), EVP_MD_free},
      sha3_512_{fetch(library, "SHA3-512", properties), EVP_MD_free},
      shake256_{fetch(library, "SHAKE-256", properties), EVP_MD_free} {}

std::array<std::uint8_t, 32> Sha3::hash256(std::initializer_list<ByteView> input) const {
  std::array<std::uint8_t, 32> digest;
  Sponge{sha3_256_.get(), input}.finish(digest);
  return digest;
}

std::array<std::uint8_t, 64> Sha3::hash512(std::initializer_list<ByteView> input) const {
  std::array<std::uint8_t, 64> digest;
  Sponge{sha3_512_.get(), input}.finish(digest);
  return digest;
}

Sponge Sha3::stream(ByteView seed) const { return Sponge{shake256_.get(), {seed, domain::stream}}; }

}  // namespace pqshake::hqc
