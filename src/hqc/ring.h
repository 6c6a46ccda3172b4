#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "hqc/revision.h"

namespace pqshake::hqc {

static_assert(std::endian::native == std::endian::little, "words are read as their packed bytes");

inline constexpr Parameters largest_set = parameter_sets.back();

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) { return (count + unit - 1) / unit; }
constexpr std::size_t round_up(std::size_t count, std::size_t unit) { return divide_up(count, unit) * unit; }

/// An element of F2[X]/(X^n - 1), lowest degree first. Kernels work on whole tiles, and need zeros from degree n on.
struct alignas(64) Polynomial {
  static constexpr std::size_t tile_bytes = 256;

  std::array<std::uint64_t, round_up(largest_set.ring_bytes(), tile_bytes) / 8> words;

  [[nodiscard]] std::uint8_t* bytes() { return reinterpret_cast<std::uint8_t*>(words.data()); }
  [[nodiscard]] const std::uint8_t* bytes() const { return reinterpret_cast<const std::uint8_t*>(words.data()); }

  /// Clears the coefficients from degree `ring_bits` to the end of its tile.
  [[gnu::always_inline]] void trim(std::size_t ring_bits) {
    words[ring_bits / 64] &= (std::uint64_t{1} << ring_bits % 64) - 1;
    for (std::size_t i = ring_bits / 64 + 1; i % (tile_bytes / 8) != 0; ++i) words[i] = 0;
  }
};

/// The exponents of a sparse polynomial.
struct alignas(64) Support {
  static_assert(largest_set.ring_bits < 0xffff);

  std::array<std::uint16_t, round_up(std::max(largest_set.key_weight, largest_set.encrypt_weight), 32)> positions;
};

/// What an encryption draws: r2, e and r1.
using Noise = std::array<Support, 3>;

}  // namespace pqshake::hqc
