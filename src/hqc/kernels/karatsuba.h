#pragma once

#include <cstddef>

#include "hqc/kernels/vector.h"

namespace pqshake::hqc {

/// Carry-less products of polynomials held as 128-bit chunks. Each 128-bit lane of `Cpu::Lanes` is a separate product.
template <class Cpu>
class Karatsuba {
 public:
  using Lanes = typename Cpu::Lanes;

  /// Writes 2 N chunks.
  template <std::size_t N>
  [[gnu::always_inline]] static void multiply(Lanes* product, const Lanes* a, const Lanes* b) {
    if constexpr (N == 1) {
      multiply_chunks(product, *a, *b);
    } else if constexpr (N == 3) {
      split_in_three(product, a, b);
    } else if constexpr (N < Cpu::inline_chunks) {
      split_in_two<N>(product, a, b);
    } else {
      call_split_in_two<N>(product, a, b);
    }
  }

 private:
  [[gnu::always_inline]] static void multiply_chunks(Lanes* product, Lanes a, Lanes b) {
    const Lanes low = Cpu::multiply_low(a, b);
    const Lanes high = Cpu::multiply_high(a, b);
    const Lanes middle = Cpu::multiply_low(a ^ Cpu::straddle(a, a), b ^ Cpu::straddle(b, b)) ^ low ^ high;
    product[0] = low ^ Cpu::straddle(Lanes{}, middle);
    product[1] = high ^ Cpu::straddle(middle, Lanes{});
  }

  /// Six products, where two uneven halvings would take seven.
  [[gnu::always_inline]] static void split_in_three(Lanes* product, const Lanes* a, const Lanes* b) {
    Lanes p0[2], p1[2], p2[2], p01[2], p02[2], p12[2];
    multiply_chunks(p0, a[0], b[0]);
    multiply_chunks(p1, a[1], b[1]);
    multiply_chunks(p2, a[2], b[2]);
    multiply_chunks(p01, a[0] ^ a[1], b[0] ^ b[1]);
    multiply_chunks(p02, a[0] ^ a[2], b[0] ^ b[2]);
    multiply_chunks(p12, a[1] ^ a[2], b[1] ^ b[2]);
    const Lanes lower = p0[1] ^ p1[0];
    const Lanes upper = p1[1] ^ p2[0];
    product[0] = p0[0];
    product[1] = lower ^ p0[0] ^ p01[0];
    product[2] = lower ^ upper ^ p0[0] ^ p01[1] ^ p02[0];
    product[3] = lower ^ upper ^ p2[1] ^ p02[1] ^ p12[0];
    product[4] = upper ^ p2[1] ^ p12[1];
    product[5] = p2[1];
  }

  template <std::size_t N>
  [[gnu::noinline]] static void call_split_in_two(Lanes* __restrict product, const Lanes* a, const Lanes* b) {
    split_in_two<N>(product, a, b);
  }

  template <std::size_t N>
  [[gnu::always_inline]] static void split_in_two(Lanes* product, const Lanes* a, const Lanes* b) {
    constexpr std::size_t high = N / 2;
    constexpr std::size_t low = N - high;

    Lanes a_sum[low], b_sum[low], middle[2 * low];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < low; ++i) {
      a_sum[i] = i < high ? a[i] ^ a[low + i] : a[i];
      b_sum[i] = i < high ? b[i] ^ b[low + i] : b[i];
    }
    multiply<low>(middle, a_sum, b_sum);
    multiply<low>(product, a, b);
    multiply<high>(product + 2 * low, a + low, b + low);

#pragma GCC unroll 16
    for (std::size_t i = 0; i < low; ++i) {
      const Lanes shared = product[low + i] ^ product[2 * low + i];
      const Lanes top = low + i < 2 * high ? product[3 * low + i] : Lanes{};
      product[low + i] = shared ^ middle[i] ^ product[i];
      product[2 * low + i] = shared ^ middle[low + i] ^ top;
    }
  }
};

}  // namespace pqshake::hqc
