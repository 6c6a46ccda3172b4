#pragma once

#include <cstddef>

namespace pqshake {

inline constexpr std::size_t record_header_bytes = 5;

}  // namespace pqshake
