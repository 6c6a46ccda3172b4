#pragma once

#include <string>
#include <string_view>

// Algorithms by the names that papers give them.

namespace pqshake::report {

/// `HQC-3` for `hqc3`, `X25519+HQC-3` for `x25519_hqc3`, `ML-DSA-65` for `mldsa65`. Any text other than the canonical
/// name of a group or a kind of certificate is returned unchanged.
[[nodiscard]] std::string format_proper_name(std::string_view value);

/// `format_proper_name` for each word of `label`.
[[nodiscard]] std::string format_proper_names(std::string_view label);

}  // namespace pqshake::report
