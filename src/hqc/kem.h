#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/bytes.h"
#include "hqc/kernel.h"
#include "hqc/revision.h"
#include "hqc/ring.h"
#include "hqc/sha3.h"

namespace pqshake::hqc {

/// An encapsulation key, with what every use of it needs worked out once.
struct PublicKey {
  Polynomial h;
  Polynomial s;
  std::array<std::uint8_t, 32> hash;
};

/// Wiped when destroyed.
struct PrivateKey {
  Polynomial y;
  std::array<std::uint8_t, largest_set.message_bytes> rejection_secret;

  ~PrivateKey();
};

struct KeyPair {
  PublicKey public_key;
  PrivateKey private_key;
};

/// One parameter set of HQC on one kernel. Randomness comes in as arguments, and threads may share it.
/// Every method throws Error if a span has the wrong length.
class Kem {
 public:
  /// `name` is one of `parameter_sets`. The kernel and the hash functions must outlive this.
  Kem(std::string_view name, const Kernel& kernel, const Sha3& sha3);

  [[nodiscard]] const Parameters& parameters() const { return set_; }

  /// Also writes the encapsulation key's bytes.
  [[nodiscard]] std::unique_ptr<KeyPair> generate(ByteView seed, ByteSpan encoded_key) const;

  /// Padding bits are hashed as received, and take no part in the arithmetic.
  [[nodiscard]] std::unique_ptr<PublicKey> parse(ByteView encoded_key) const;

  void encapsulate(const PublicKey& key, ByteView message, ByteView salt, ByteSpan ciphertext, ByteSpan secret) const;

  /// An altered ciphertext gives the implicit-rejection secret, not an error.
  void decapsulate(const KeyPair& keys, ByteView ciphertext, ByteSpan secret) const;

 private:
  using Secret = std::array<std::uint8_t, secret_bytes>;
  using Message = std::array<std::uint8_t, largest_set.message_bytes>;

  Kem(std::size_t set_index, const Kernel& kernel, const Sha3& sha3);

  void expand(Polynomial& h, ByteView seed) const;
  void unpack(Polynomial& polynomial, ByteView packed) const;
  void derive_keys(KeyPair& keys, ByteView seed, ByteSpan encoded_key) const;
  [[nodiscard]] Secret encrypt(const PublicKey& key, ByteView message, ByteView salt, ByteSpan ciphertext) const;
  [[nodiscard]] Message decrypt(const PrivateKey& key, ByteView ciphertext) const;
  void recover_secret(const KeyPair& keys, ByteView ciphertext, ByteSpan secret) const;
  void require_length(ByteView bytes, std::size_t expected, std::string_view what) const;
  [[nodiscard]] std::size_t stack_depth() const;

  const Parameters& set_;
  const Routines& routines_;
  const Sha3& sha3_;
};

}  // namespace pqshake::hqc
