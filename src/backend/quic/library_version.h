#pragma once

#include <string_view>

namespace pqshake::quic {

// The version of the linked ngtcp2, such as "1.22.1".
std::string_view get_library_version();

}  // namespace pqshake::quic
