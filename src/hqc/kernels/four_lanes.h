#pragma once

#include <cstddef>
#include <cstdint>

#include "hqc/kernels/karatsuba.h"
#include "hqc/kernels/vector.h"
#include "hqc/ring.h"

namespace pqshake::hqc {

/// Spreads one product over four 128-bit lanes. Two levels of Karatsuba make nine products of quarters: eight fill
/// the lanes twice, and the ninth is split in the same way again, so that hardly a lane is idle.
template <class Cpu>
class FourLanes {
 public:
  using Lanes = typename Cpu::Lanes;

  /// The operands have N vectors. The product has 2 N, and needs room for one more.
  template <std::size_t N>
  [[gnu::noinline]] static void multiply(Lanes* product, const Lanes* a, const Lanes* b) {
    constexpr std::size_t quarter = divide_up(N, 4);

    Lanes x[N], y[N];
    Lanes singles[round_up(2 * N, 4)], pairs[round_up(2 * N, 4)], whole[2 * quarter + 1];
    for (std::size_t i = 2 * N; i % 4 != 0; ++i) singles[i] = pairs[i] = Lanes{};

    for (std::size_t i = 0; i < N; ++i) {
      x[i] = gather_quarters<N>(a, i);
      y[i] = gather_quarters<N>(b, i);
    }
    Karatsuba<Cpu>::template multiply<N>(singles, x, y);

    for (std::size_t i = 0; i < N; ++i) {
      x[i] = sum_pairs(x[i]);
      y[i] = sum_pairs(y[i]);
    }
    Karatsuba<Cpu>::template multiply<N>(pairs, x, y);

    sum_quarters<N>(x);
    sum_quarters<N>(y);
    if constexpr (N > 1) {
      multiply<quarter>(whole, x, y);
    } else {
      Karatsuba<Cpu>::template multiply<1>(whole, x, y);
      whole[0] = shuffle<0, 4, 1, 1>(whole[0], whole[1]);
    }
    recombine<N>(product, singles, pairs, whole);
  }

 private:
  using Chunk = Vector<std::uint64_t, 16>;

  /// Picks four of the eight lanes of two vectors.
  template <int... Lane>
  static Lanes shuffle(Lanes a, Lanes b) {
    constexpr int lane[]{Lane...};
    return __builtin_shufflevector(a, b, 2 * lane[0], 2 * lane[0] + 1, 2 * lane[1], 2 * lane[1] + 1, 2 * lane[2],
                                   2 * lane[2] + 1, 2 * lane[3], 2 * lane[3] + 1);
  }

  /// Chunk `i` of each quarter.
  template <std::size_t N>
  static Lanes gather_quarters(const Lanes* operand, std::size_t i) {
    const Chunk* chunks = reinterpret_cast<const Chunk*>(operand) + i;
    return Cpu::join(chunks[0], chunks[N], chunks[2 * N], chunks[3 * N]);
  }

  /// From quarters 0, 1, 2, 3 to 0+1, 2+3, 0+2, 1+3.
  static Lanes sum_pairs(Lanes v) { return shuffle<0, 2, 0, 1>(v, v) ^ shuffle<1, 3, 2, 3>(v, v); }

  /// From the sums of pairs to the sum of all quarters, in place, as an operand of its own.
  template <std::size_t N>
  static void sum_quarters(Lanes* operand) {
    for (std::size_t i = 0; i < N; i += 4) {
      const auto at = [&](std::size_t k) { return i + k < N ? operand[i + k] : Lanes{}; };
      const Lanes front = shuffle<0, 1, 4, 5>(at(0), at(1));
      const Lanes back = shuffle<0, 1, 4, 5>(at(2), at(3));
      operand[i / 4] = shuffle<0, 2, 4, 6>(front, back) ^ shuffle<1, 3, 5, 7>(front, back);
    }
  }

  struct Quartet {
    Lanes first, second, third, fourth;
  };

  static Quartet transpose(const Lanes* v) {
    const Lanes a = shuffle<0, 1, 4, 5>(v[0], v[1]), b = shuffle<0, 1, 4, 5>(v[2], v[3]);
    const Lanes c = shuffle<2, 3, 6, 7>(v[0], v[1]), d = shuffle<2, 3, 6, 7>(v[2], v[3]);
    return {shuffle<0, 2, 4, 6>(a, b), shuffle<1, 3, 5, 7>(a, b), shuffle<0, 2, 4, 6>(c, d), shuffle<1, 3, 5, 7>(c, d)};
  }

  template <std::size_t N>
  static void recombine(Lanes* product, const Lanes* singles, const Lanes* pairs, const Lanes* whole) {
    for (std::size_t i = 0; i <= 2 * N; ++i) product[i] = Lanes{};
    for (std::size_t i = 0; i < 2 * N; i += 4) {
      const auto [p0, p1, p2, p3] = transpose(singles + i);
      const auto [p01, p23, p02, p13] = transpose(pairs + i);
      const Lanes lower = p01 ^ p0 ^ p1;
      const Lanes upper = p23 ^ p2 ^ p3;
      const Lanes terms[]{
          p0, lower, p02 ^ p0 ^ p1 ^ p2, whole[i / 4] ^ lower ^ upper ^ p02 ^ p13, p13 ^ p1 ^ p2 ^ p3, upper, p3};
#pragma GCC unroll 7
      for (std::size_t k = 0; k < 7; ++k) add_to(reinterpret_cast<Chunk*>(product) + k * N + i, terms[k]);
    }
  }
};

}  // namespace pqshake::hqc
