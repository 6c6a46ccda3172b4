#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace pqshake {

/// A TLS NamedGroup code point.
enum class GroupId : std::uint16_t {};

/// One key-agreement scheme: a whole group, or half of a hybrid.
struct Scheme {
  enum class Algorithm : std::uint8_t { montgomery, weierstrass, finite_field, ml_kem, hqc };

  std::string_view name;  // As OpenSSL knows it, apart from HQC.
  Algorithm family;
  std::uint16_t client_share_bytes;
  std::uint16_t server_share_bytes;
  std::uint16_t secret_bytes;

  [[nodiscard]] constexpr bool is_post_quantum() const {
    return family == Algorithm::ml_kem || family == Algorithm::hqc;
  }
};

struct Group {
  enum class Implementation : std::uint8_t {
    openssl,  // The library's default provider.
    pqshake,  // Our provider.
    foreign,  // Only named, when a capture holds it.
  };

  std::string_view name;
  GroupId id;
  Implementation source;
  int security_bits;
  const Scheme* first;   // Shares and secrets are `first`, then `second`, with nothing between.
  const Scheme* second;  // Null unless the group is a hybrid.
  std::string_view alias;

  [[nodiscard]] constexpr std::size_t get_client_share_bytes() const {
    return sum_scheme_sizes(&Scheme::client_share_bytes);
  }
  [[nodiscard]] constexpr std::size_t get_server_share_bytes() const {
    return sum_scheme_sizes(&Scheme::server_share_bytes);
  }
  [[nodiscard]] constexpr std::size_t get_secret_bytes() const { return sum_scheme_sizes(&Scheme::secret_bytes); }
  [[nodiscard]] constexpr bool is_post_quantum() const {
    return first->is_post_quantum() || (second && second->is_post_quantum());
  }

 private:
  [[nodiscard]] constexpr std::size_t sum_scheme_sizes(std::uint16_t Scheme::* size) const {
    return first->*size + (second ? second->*size : 0);
  }
};

/// The one table of groups.
[[nodiscard]] std::span<const Group> get_all_groups();

/// By name or alias, ignoring case, `-` and `_`; or by code point, decimal or `0x` hexadecimal. Null if unknown.
[[nodiscard]] const Group* find_group(std::string_view name);
[[nodiscard]] const Group* find_group(GroupId id);

/// The group's name, `GREASE`, or the code point in hexadecimal.
[[nodiscard]] std::string get_group_name(GroupId id);

/// Also covers the code points that `get_group_name` names and `find_group` does not return. False if `id` is unknown.
[[nodiscard]] bool is_post_quantum_group(GroupId id);

}  // namespace pqshake
