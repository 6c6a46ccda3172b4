#pragma once

#include <cstdint>

namespace pqshake {

/// Tells a running measurement how to continue.
enum class RunControl : std::uint8_t {
  proceed,
  drain,  // Start no new sample, and finish those in flight: dropping them would drop the slow ones first.
  abort,
};

}  // namespace pqshake
