#pragma once

#if defined(__aarch64__)

#include <arm_neon.h>

#include "hqc/kernels/make_kernel.h"

namespace pqshake::hqc {

/// ARM64. The kernels differ only in `Multiplier`, which supplies `inline_chunks` and the 64-bit carry-less product.
template <class Multiplier>
struct Neon {
  static constexpr std::size_t width = 16;
  static constexpr std::size_t inline_chunks = Multiplier::inline_chunks;
  using Lanes = Vector<std::uint64_t, width>;
  using Router = TableRouter<Neon>;
  using V = Vector<std::int8_t, width>;

  static Lanes multiply_low(Lanes a, Lanes b) { return as<Lanes>(Multiplier::product(a[0], b[0])); }
  static Lanes multiply_high(Lanes a, Lanes b) { return as<Lanes>(Multiplier::product(a[1], b[1])); }
  static Lanes straddle(Lanes a, Lanes b) { return __builtin_shufflevector(a, b, 1, 2); }
  static V look_up_name(V table, V indices) {
    return as<V>(vqtbl1q_u8(as<uint8x16_t>(table), as<uint8x16_t>(indices)));
  }
};

}  // namespace pqshake::hqc

#endif
