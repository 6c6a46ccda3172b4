#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "base/groups.h"

// Groups that are modelled by their sizes: `kem-9616-9720`, and hybrids such as `x25519_kem-1900-2600`.

namespace pqshake {

/// A hello's extensions have at most 65,535 bytes together. This leaves room for the others.
inline constexpr std::size_t max_key_share_bytes = 65'000;

struct SyntheticSizes {
  std::size_t key_bytes;
  std::size_t output_bytes;  // Of a ciphertext or a signature.
};

/// Reads `PREFIX-KEY-OUTPUT`, ignoring case. A number that overflows becomes the largest `std::size_t`.
[[nodiscard]] std::optional<SyntheticSizes> parse_synthetic_sizes(std::string_view name, std::string_view prefix);

/// Returns the group of that name, and registers it on first use. Null if `name` does not have the form of a synthetic
/// group. Throws `InputError` if a size is out of range.
const Group* register_synthetic_group(std::string_view name);

/// Null unless a registered group has this code point.
[[nodiscard]] const Group* find_synthetic_group(GroupId id);

[[nodiscard]] std::vector<const Group*> list_synthetic_groups();

}  // namespace pqshake
