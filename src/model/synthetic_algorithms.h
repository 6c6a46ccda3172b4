#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/cell.h"

namespace pqshake {

/// The word in the description of a user's chain that has an algorithm which OpenSSL lacks.
inline constexpr std::string_view modelled_marker = "modelled";

/// The parts of the handshake that are modelled by their size: synthetic groups and signatures by their names, and
/// `merkle_cert landmark` or the like.
[[nodiscard]] std::vector<std::string> list_modelled_algorithms(const HandshakeSpec& spec);

[[nodiscard]] inline bool has_modelled_algorithm(const HandshakeSpec& spec) {
  return !list_modelled_algorithms(spec).empty();
}

}  // namespace pqshake
