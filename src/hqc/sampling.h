#pragma once

#include "hqc/kernel.h"
#include "hqc/revision.h"
#include "hqc/ring.h"
#include "hqc/sha3.h"

namespace pqshake::hqc {

/// Draws y or x by rejection. Its time shows which candidates were dropped, which says nothing of those kept.
[[nodiscard]] Support sample_key_support(Sponge& stream, const Parameters& set, const Routines& routines);

/// Draws r2, e and r1 from a fixed number of bytes, because decapsulation repeats this on a secret message.
[[nodiscard]] Noise sample_noise(Sponge& stream, const Parameters& set, const Routines& routines);

}  // namespace pqshake::hqc
