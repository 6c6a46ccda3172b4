#pragma once

#include <openssl/types.h>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>

#include "base/bytes.h"

namespace pqshake::hqc {

/// A hash function that has absorbed its input. OpenSSL wipes the state when it is freed.
class Sponge {
 public:
  Sponge(const EVP_MD* function, std::initializer_list<ByteView> input);

  /// The next bytes of an extendable output.
  void take(ByteSpan output);

  /// The whole digest of a fixed-length function.
  void finish(ByteSpan digest);

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_;
};

/// OpenSSL's FIPS 202 functions, fetched once. Threads may share it.
class Sha3 {
 public:
  explicit Sha3(OSSL_LIB_CTX* library = nullptr, const char* properties = nullptr);

  [[nodiscard]] std::array<std::uint8_t, 32> hash256(std::initializer_list<ByteView> input) const;
  [[nodiscard]] std::array<std::uint8_t, 64> hash512(std::initializer_list<ByteView> input) const;

  /// HQC's byte stream of a seed.
  [[nodiscard]] Sponge stream(ByteView seed) const;

 private:
  using Function = std::unique_ptr<EVP_MD, void (*)(EVP_MD*)>;

  Function sha3_256_;
  Function sha3_512_;
  Function shake256_;
};

}  // namespace pqshake::hqc
