#include <openssl/async.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <array>
#include <utility>

#include "base/error.h"
#include "hqc/kem.h"
#include "provider/part.h"

namespace pqshake::provider {
namespace {

/// Wiped when destroyed.
template <std::size_t Size>
struct RandomBytes {
  std::array<std::uint8_t, Size> bytes;

  explicit RandomBytes(OSSL_LIB_CTX* library) {
    if (RAND_priv_bytes_ex(library, bytes.data(), Size, 0) != 1) throw Error{"OpenSSL gave no random bytes for HQC"};
  }
  ~RandomBytes() { OPENSSL_cleanse(bytes.data(), Size); }
};

/// An asynchronous job runs on a stack of 32 KiB, which a product would overrun.
void require_full_stack() {
  if (ASYNC_get_current_job()) throw Error{"HQC cannot run in an asynchronous job; turn OpenSSL's async mode off"};
}

class HqcPart final : public Part {
 public:
  HqcPart(const Scheme& scheme, OSSL_LIB_CTX* library, const hqc::Kernel& kernel)
      : library_{library}, sha3_{library, borrowed_properties}, kem_{scheme.name, kernel, sha3_} {}

  [[nodiscard]] std::unique_ptr<PartKey> generate(ByteSpan client_share) const override {
    require_full_stack();
    const RandomBytes<hqc::seed_bytes> seed{library_};
    return std::make_unique<Key>(*this, kem_.generate(seed.bytes, client_share), nullptr);
  }

  [[nodiscard]] std::unique_ptr<PartKey> parse(ByteView client_share) const override {
    return std::make_unique<Key>(*this, nullptr, kem_.parse(client_share));
  }

 private:
  /// Holds either our own pair or a peer's public key.
  class Key final : public PartKey {
   public:
    Key(const HqcPart& part, std::unique_ptr<hqc::KeyPair> own, std::unique_ptr<hqc::PublicKey> peer)
        : part_{part}, own_{std::move(own)}, peer_{std::move(peer)} {}

    void encapsulate(ByteSpan server_share, ByteSpan secret) const override {
      require_full_stack();
      const RandomBytes<hqc::largest_set.message_bytes + hqc::salt_bytes> random{part_.library_};
      const ByteView message = ByteView{random.bytes}.first(part_.kem_.parameters().message_bytes);
      const ByteView salt = ByteView{random.bytes}.last(hqc::salt_bytes);
      part_.kem_.encapsulate(own_ ? own_->public_key : *peer_, message, salt, server_share, secret);
    }

    void decapsulate(ByteView server_share, ByteSpan secret) const override {
      require_full_stack();
      part_.kem_.decapsulate(*own_, server_share, secret);
    }

   private:
    const HqcPart& part_;
    std::unique_ptr<hqc::KeyPair> own_;
    std::unique_ptr<hqc::PublicKey> peer_;
  };

  OSSL_LIB_CTX* library_;
  hqc::Sha3 sha3_;
  hqc::Kem kem_;
};

}  // namespace

std::unique_ptr<Part> make_hqc_part(const Scheme& scheme, OSSL_LIB_CTX* library, const hqc::Kernel& kernel) {
  return std::make_unique<HqcPart>(scheme, library, kernel);
}

}  // namespace pqshake::provider
