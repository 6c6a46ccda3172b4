#pragma once

#include <openssl/types.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/groups.h"
#include "model/cell.h"
#include "protocol/tls_message.h"

namespace pqshake::tls {

using Description = std::vector<std::pair<std::string, std::string>>;

/// A TLS 1.3 group that a loaded provider implements.
struct AvailableGroup {
  std::string name;  // As in the table of groups, if it is there.
  GroupId id;
  bool is_post_quantum = false;  // As the table says; for any other group, if its provider declares a KEM.
};

/// OpenSSL with its default provider and one more: ours, or the one that the user names. It reads no configuration.
class Library {
 public:
  /// `provider` is a path or a module's name; empty for ours. Each is loaded once and stays. Throws `InputError`.
  [[nodiscard]] static const Library& load_with_provider(const std::string& provider);

  [[nodiscard]] OSSL_LIB_CTX* get_context() const { return context_; }
  [[nodiscard]] const std::vector<AvailableGroup>& get_groups() const { return groups_; }
  /// By name, alias or code point, synthetic groups included. Throws `InputError` with the nearest spelling.
  [[nodiscard]] const AvailableGroup& get_group(std::string_view name) const;
  /// The ClientHello of an unconfigured client of this library.
  [[nodiscard]] const protocol::Message& get_default_offer() const { return default_offer_; }
  [[nodiscard]] std::string get_name(GroupId id) const;
  [[nodiscard]] Description describe_providers() const;

 private:
  explicit Library(const std::string& provider);
  void add_groups(const OSSL_PROVIDER* provider);

  std::string foreign_;
  OSSL_LIB_CTX* context_ = nullptr;
  OSSL_PROVIDER* second_ = nullptr;  // Null if ours is not installed.
  std::vector<AvailableGroup> groups_;
  protocol::Message default_offer_;
};

/// OpenSSL's version, the providers, and HQC's revision and kernel.
[[nodiscard]] Description describe_library(const std::string& provider = {});

[[nodiscard]] const std::vector<AvailableGroup>& get_available_groups(const std::string& provider = {});

/// The kinds and lengths of the certificates that each side sends. Nothing of a private key.
[[nodiscard]] Description describe_certificates(const HandshakeSpec& spec);

}  // namespace pqshake::tls
