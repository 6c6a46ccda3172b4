#pragma once

#include <openssl/types.h>

#include <memory>

#include "base/bytes.h"
#include "base/groups.h"
#include "hqc/kernel.h"

namespace pqshake::provider {

/// Preferred for whatever is borrowed from OpenSSL, so that another provider's code is not timed by accident.
inline constexpr const char* borrowed_properties = "?provider=default";

/// A key of one scheme. Spans have the scheme's lengths, and failures are thrown.
class PartKey {
 public:
  virtual ~PartKey() = default;

  virtual void encapsulate(ByteSpan server_share, ByteSpan secret) const = 0;
  /// Only for a key that was generated.
  virtual void decapsulate(ByteView server_share, ByteSpan secret) const = 0;
};

/// One scheme as a key-encapsulation mechanism: a whole group, or half of a hybrid. Threads may share it, and it must
/// outlive its keys.
class Part {
 public:
  virtual ~Part() = default;

  [[nodiscard]] virtual std::unique_ptr<PartKey> generate(ByteSpan client_share) const = 0;
  [[nodiscard]] virtual std::unique_ptr<PartKey> parse(ByteView client_share) const = 0;
};

[[nodiscard]] std::unique_ptr<Part> make_hqc_part(const Scheme& scheme, OSSL_LIB_CTX* library,
                                                  const hqc::Kernel& kernel);

/// OpenSSL's ML-KEM, or its Diffie-Hellman with an ephemeral key as the ciphertext.
[[nodiscard]] std::unique_ptr<Part> make_openssl_part(const Scheme& scheme, OSSL_LIB_CTX* library);

}  // namespace pqshake::provider
