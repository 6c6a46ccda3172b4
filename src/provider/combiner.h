#pragma once

#include <openssl/types.h>

#include <memory>
#include <vector>

#include "base/bytes.h"
#include "base/groups.h"
#include "hqc/kernel.h"
#include "provider/part.h"

namespace pqshake::provider {

/// A group's key, which never changes. Shares and secrets are those of its parts, joined in the table's order.
class GroupKey {
 public:
  [[nodiscard]] ByteView client_share() const { return client_share_; }
  [[nodiscard]] bool is_private() const { return is_private_; }

  /// The outputs have the group's lengths.
  void encapsulate(ByteSpan server_share, ByteSpan secret) const;
  /// Throws Error if the share has the wrong length.
  void decapsulate(ByteView server_share, ByteSpan secret) const;

  GroupKey(const Group& group, bool is_private) : group_{group}, is_private_{is_private} {}

 private:
  friend class Combiner;

  struct Member {
    const Scheme* scheme;
    std::unique_ptr<PartKey> key;
  };

  const Group& group_;
  bool is_private_;
  ByteBuffer client_share_;
  std::vector<Member> members_;
};

/// Makes the keys of one group, of one part or two. Threads may share it, and it must outlive its keys.
class Combiner {
 public:
  Combiner(const Group& group, OSSL_LIB_CTX* library, const hqc::Kernel& kernel);

  [[nodiscard]] std::shared_ptr<const GroupKey> generate() const;
  /// Throws Error if the share has the wrong length, or a part of it is not a key.
  [[nodiscard]] std::shared_ptr<const GroupKey> parse(ByteView client_share) const;

 private:
  struct Member {
    const Scheme* scheme;
    std::unique_ptr<Part> part;
  };

  const Group& group_;
  std::vector<Member> members_;
};

}  // namespace pqshake::provider
