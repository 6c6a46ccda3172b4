#include "provider/combiner.h"

#include <format>
#include <utility>

#include "base/error.h"

namespace pqshake::provider {
namespace {

/// Cuts `count` bytes off the front.
template <class Byte>
std::span<Byte> cut(std::span<Byte>& rest, std::size_t count) {
  return std::exchange(rest, rest.subspan(count)).first(count);
}

void require_length(const Group& group, std::string_view side, ByteView share, std::size_t expected) {
  if (share.size() == expected) return;
  throw Error{
      std::format("the {}'s key share for {} must have {} bytes, not {}", side, group.name, expected, share.size())};
}

}  // namespace

void GroupKey::encapsulate(ByteSpan server_share, ByteSpan secret) const {
  for (const auto& [scheme, key] : members_) {
    key->encapsulate(cut(server_share, scheme->server_share_bytes), cut(secret, scheme->secret_bytes));
  }
}

void GroupKey::decapsulate(ByteView server_share, ByteSpan secret) const {
  if (!is_private_) throw Error{"decapsulation needs a private key"};
  require_length(group_, "server", server_share, group_.get_server_share_bytes());
  for (const auto& [scheme, key] : members_) {
    key->decapsulate(cut(server_share, scheme->server_share_bytes), cut(secret, scheme->secret_bytes));
  }
}

Combiner::Combiner(const Group& group, OSSL_LIB_CTX* library, const hqc::Kernel& kernel) : group_{group} {
  for (const Scheme* scheme : {group.first, group.second}) {
    if (!scheme) continue;
    members_.push_back({scheme, scheme->family == Scheme::Algorithm::hqc ? make_hqc_part(*scheme, library, kernel)
                                                                         : make_openssl_part(*scheme, library)});
  }
}

std::shared_ptr<const GroupKey> Combiner::generate() const {
  auto key = std::make_shared<GroupKey>(group_, true);
  key->client_share_.resize(group_.get_client_share_bytes());
  ByteSpan share = key->client_share_;
  for (const auto& [scheme, part] : members_) {
    key->members_.push_back({scheme, part->generate(cut(share, scheme->client_share_bytes))});
  }
  return key;
}

std::shared_ptr<const GroupKey> Combiner::parse(ByteView client_share) const {
  require_length(group_, "client", client_share, group_.get_client_share_bytes());
  auto key = std::make_shared<GroupKey>(group_, false);
  key->client_share_.assign(client_share.begin(), client_share.end());
  for (const auto& [scheme, part] : members_) {
    key->members_.push_back({scheme, part->parse(cut(client_share, scheme->client_share_bytes))});
  }
  return key;
}

}  // namespace pqshake::provider
