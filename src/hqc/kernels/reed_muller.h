#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "hqc/kernels/field.h"
#include "hqc/kernels/vector.h"
#include "hqc/revision.h"
#include "hqc/ring.h"

namespace pqshake::hqc {

/// The 128-bit code word of each bit of a symbol.
inline constexpr auto reed_muller_words = []() consteval {
  std::array<std::array<std::uint8_t, 16>, 8> words{};
  for (std::size_t bit = 0; bit < 8; ++bit) {
    for (unsigned j = 0; j < 128; ++j) {
      words[bit][j / 8] |= std::popcount(reed_muller_rows[bit] & (j | 0x80U)) % 2 << j % 8;
    }
  }
  return words;
}();

/// The symbol whose code word is each linear function of the position and, last, the constant 1.
inline constexpr auto reed_muller_symbols = []() consteval {
  const ByteMap inverse = inverse_of(reed_muller_rows);
  std::array<std::uint8_t, 129> symbols{};
  for (unsigned function = 0; function < symbols.size(); ++function) symbols[function] = image_of(inverse, function);
  return symbols;
}();

/// The repeated RM(1,7) code. The decoder gives each block a lane of its own, so that it never shuffles.
template <class Cpu, std::size_t Set>
class ReedMuller {
 public:
  static void add_encoded(Polynomial& sum, const std::uint8_t* symbols) {
    using Word = Vector<std::int8_t, 16>;
    for (std::size_t i = 0; i < set.symbols; ++i) {
      Word word{};
#pragma GCC unroll 8
      for (unsigned bit = 0; bit < 8; ++bit) {
        const Word tested = splat<Word>(1U << bit);
        word ^= ((splat<Word>(symbols[i]) & tested) == tested) & load<Word>(&reed_muller_words[bit]);
      }
#pragma GCC unroll 8
      for (std::size_t copy = 0; copy < set.copies; ++copy)
        add_to(sum.bytes() + i * set.block_bytes() + 16 * copy, word);
    }
  }

  static void decode(std::uint8_t* symbols, const Polynomial& received) {
    for (std::size_t first = 0; first < set.symbols; first += lanes) {
      const std::size_t count = set.symbols - first < lanes ? set.symbols - first : lanes;
      Columns columns{};
      for (std::size_t lane = 0; lane < count; ++lane) {
        const std::uint8_t* block = received.bytes() + (first + lane) * set.block_bytes();
#pragma GCC unroll 40
        for (std::size_t k = 0; k < columns.size(); ++k) columns[k][lane] = load<std::uint16_t>(block + 2 * k);
      }

      V spectrum[128];
      for (std::size_t k = 0; k < 8; ++k) {
        count_ones(spectrum + 16 * k, columns, k);
        transform<16, 1>(spectrum + 16 * k);
      }
      for (std::size_t k = 0; k < 16; ++k) transform<8, 16>(spectrum + k);
      spectrum[0] -= splat<V>(64 * set.copies);  // As if half of the copies were subtracted from every count.

      const V nearest = nearest_symbols(spectrum);
      for (std::size_t lane = 0; lane < count; ++lane) symbols[first + lane] = static_cast<std::uint8_t>(nearest[lane]);
    }
  }

 private:
  using V = Shorts<Cpu>;
  using Unsigned = Vector<std::uint16_t, Cpu::width>;
  static constexpr Parameters set = parameter_sets[Set];
  static constexpr std::size_t lanes = Cpu::width / 2;
  using Columns = std::array<std::array<std::uint16_t, lanes>, set.block_bytes() / 2>;

  /// How many copies have a 1 at each of the positions 16 k to 16 k + 15. Four counts at a time share a lane.
  [[gnu::always_inline]] static void count_ones(V* counts, const Columns& columns, std::size_t k) {
    static_assert(set.copies < 16);
#pragma GCC unroll 4
    for (unsigned bit = 0; bit < 4; ++bit) {
      Unsigned nibbles{};
#pragma GCC unroll 8
      for (std::size_t copy = 0; copy < set.copies; ++copy)
        nibbles += load<Unsigned>(&columns[8 * copy + k]) >> bit & 0x1111;
#pragma GCC unroll 4
      for (unsigned shift = 0; shift < 16; shift += 4) counts[bit + shift] = as<V>(nibbles >> shift & 15);
    }
  }

  /// The Walsh-Hadamard transform of N values that lie `Stride` apart.
  template <std::size_t N, std::size_t Stride>
  [[gnu::always_inline]] static void transform(V* values) {
    if constexpr (N > 1) {
      V* upper = values + N / 2 * Stride;
      transform<N / 2, Stride>(values);
      transform<N / 2, Stride>(upper);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < N / 2 * Stride; i += Stride) {
        const V difference = values[i] - upper[i];
        values[i] += upper[i];
        upper[i] = difference;
      }
    }
  }

  /// A knock-out, in which the earlier of equal peaks wins. The spectrum counts ones, so a positive peak means the
  /// complemented word.
  static V nearest_symbols(V* spectrum) {
    V symbols[128];
    for (std::size_t a = 0; a < 128; ++a) {
      const V positive = spectrum[a] > 0;
      spectrum[a] = positive - (spectrum[a] ^ positive);
      symbols[a] = splat<V>(reed_muller_symbols[a]) ^ (positive & splat<V>(reed_muller_symbols[128]));
    }
    for (std::size_t left = 64; left > 0; left /= 2) {
      for (std::size_t i = 0; i < left; ++i) {
        const V later_wins = spectrum[2 * i + 1] > spectrum[2 * i];
        spectrum[i] = select(later_wins, spectrum[2 * i + 1], spectrum[2 * i]);
        symbols[i] = select(later_wins, symbols[2 * i + 1], symbols[2 * i]);
      }
    }
    return symbols[0];
  }
};

}  // namespace pqshake::hqc
