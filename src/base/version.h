#pragma once

#include <string_view>

namespace pqshake {

[[nodiscard]] std::string_view get_version();

}  // namespace pqshake
