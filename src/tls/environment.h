#pragma once

#include <span>

#include "model/records.h"

namespace pqshake::tls {

/// The libraries, providers and certificates that `cells` use, for a session's record.
[[nodiscard]] Environment describe_environment(std::span<const Cell> cells);

}  // namespace pqshake::tls
