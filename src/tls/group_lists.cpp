#include "tls/group_lists.h"

#include <openssl/ssl.h>

#include <algorithm>
#include <format>

#include "base/error.h"
#include "base/synthetic_groups.h"
#include "tls/openssl.h"

namespace pqshake::tls {
namespace {

constexpr std::size_t max_shares = 4;  // OpenSSL's limit.

/// Lists each group once, where it is first named.
class GroupList {
 public:
  explicit GroupList(const Library& library) : library_{library} {}

  void add_group(std::string_view name, std::string_view prefix = "") {
    const AvailableGroup& group = library_.get_group(name);
    if (std::ranges::count(listed_, group.id) > 0) return;
    if (!listed_.empty()) text_ += separator_;
    separator_ = ':';
    listed_.push_back(group.id);
    text_.append(prefix).append(group.name);
  }
  void add_with_share(std::string_view name) { add_group(name, "*"); }
  void start_tuple() { separator_ = '/'; }

  [[nodiscard]] const std::string& get_text() const { return text_; }

 private:
  const Library& library_;
  std::vector<GroupId> listed_;
  std::string text_;
  char separator_ = ':';
};

/// Whether the groups are the same, or `own_id` is synthetic and has the sizes of `default_id`.
bool is_equivalent_group(GroupId own_id, GroupId default_id) {
  const Group* synthetic = find_synthetic_group(own_id);
  const Group* real = find_group(default_id);
  return own_id == default_id ||
         (synthetic && real && synthetic->get_client_share_bytes() == real->get_client_share_bytes() &&
          synthetic->get_server_share_bytes() == real->get_server_share_bytes());
}

/// Adds the library's default offer. The cell's own groups replace its post-quantum ones, unless the cell sends the
/// same post-quantum share: then the offer is the library's, unchanged.
void add_default_offer(GroupList& list, const Library& library, const HandshakeSpec& spec) {
  const protocol::Message& offer = library.get_default_offer();
  const auto is_post_quantum = [&](const std::string& name) { return library.get_group(name).is_post_quantum; };
  const auto is_replaced = [&](GroupId id) {
    return offer.has_key_share(id) && is_post_quantum_group(id) &&
           std::ranges::any_of(spec.shares, [&](const std::string& name) {
             return is_equivalent_group(library.get_group(name).id, id);
           });
  };
  const bool keeps_post_quantum_groups = std::ranges::any_of(offer.facts.offered_groups, is_replaced);
  // A stock client backs its post-quantum share with a classical one, to spare older servers a retry.
  const bool needs_fallback = spec.shares.size() < max_shares && std::ranges::all_of(spec.shares, is_post_quantum);
  for (const GroupId id : offer.facts.offered_groups) {
    const std::string name = library.get_name(id);
    if (is_post_quantum(name)) {
      if (keeps_post_quantum_groups && !is_replaced(id)) list.add_group(name);
    } else {
      needs_fallback&& offer.has_key_share(id) ? list.add_with_share(name) : list.add_group(name);
    }
  }
}

void check_key_share_bytes(const HandshakeSpec& spec) {
  constexpr std::size_t max_classical_share_bytes = 133;  // P-521's, in a hybrid.
  std::size_t share_bytes = 0;
  for (const std::string& name : spec.shares) {
    if (const Group* group = find_group(name)) share_bytes += group->get_client_share_bytes();
  }
  if (share_bytes <= max_key_share_bytes + max_classical_share_bytes) return;
  throw InputError{
      std::format("the key shares have {} bytes together, and the limit is {}, because TLS limits all the extensions "
                  "of a hello to 65535 bytes",
                  share_bytes, max_key_share_bytes)};
}

}  // namespace

std::string format_client_group_list(const Library& library, const HandshakeSpec& spec) {
  if (spec.shares.empty() || spec.shares.size() > max_shares) {
    throw InputError{std::format("a client sends from 1 to {} key shares, not {}: offer further groups with also_offer",
                                 max_shares, spec.shares.size())};
  }
  check_key_share_bytes(spec);
  GroupList list{library};
  for (const std::string& name : spec.shares) list.add_with_share(name);
  for (const std::string& name : spec.also_offer) list.add_group(name);
  if (spec.hello.offer != HelloStyle::Offer::tls13) add_default_offer(list, library, spec);
  return list.get_text();
}

std::string format_server_group_list(const Library& library, const HandshakeSpec& spec) {
  GroupList list{library};
  for (const auto& tuple :
       spec.server_groups.empty() ? std::vector<std::vector<std::string>>{spec.shares} : spec.server_groups) {
    list.start_tuple();
    for (const std::string& name : tuple) list.add_group(name);
  }
  return list.get_text();
}

void set_groups(SSL_CTX* context, const std::string& list) {
  if (SSL_CTX_set1_groups_list(context, list.c_str()) != 1) {
    throw InputError{std::format("OpenSSL refuses the groups {}: {}", list, take_openssl_error())};
  }
}

}  // namespace pqshake::tls
