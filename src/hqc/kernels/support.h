#pragma once

#include <cstddef>
#include <cstdint>

#include "hqc/kernels/vector.h"
#include "hqc/ring.h"

namespace pqshake::hqc {

/// A `Cpu::Router` moves bit i of every byte to bit `targets[i]`, for i below `bits`, adding those that meet.
/// This one is a 16-entry table in a register.
template <class Cpu>
class TableRouter {
 public:
  static constexpr std::size_t bits = 4;

  explicit TableRouter(const unsigned* targets) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < bits; ++i) {
      table_ ^= ((iota<Octets<Cpu>> & splat<Octets<Cpu>>(1U << i)) != 0) & splat<Octets<Cpu>>(1U << targets[i]);
    }
  }

  Octets<Cpu> operator()(Octets<Cpu> bytes) const { return Cpu::look_up_name(table_, bytes); }

 private:
  Octets<Cpu> table_{};
};

/// Adds a sparse polynomial by visiting every byte, for several positions at once. Each position of a batch owns one
/// bit of a byte. That bit survives only in the byte whose tile, vector and place all match the position, and the
/// router then moves it to where it belongs in that byte.
template <class Cpu, std::size_t RingBytes>
void add_support(Polynomial& sum, const Support& support, std::size_t weight) {
  using V = Octets<Cpu>;
  using Router = typename Cpu::Router;
  constexpr std::size_t width = Cpu::width;
  constexpr std::size_t per_tile = 4;
  constexpr std::size_t tiles = divide_up(RingBytes, per_tile * width);
  static_assert(tiles <= 128 && Polynomial::tile_bytes % (per_tile * width) == 0);

  for (std::size_t first = 0; first < weight; first += Router::bits) {
    unsigned targets[Router::bits];
    V in_place{};
    V in_vector{};
    V in_tile[divide_up(tiles, width)]{};
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Router::bits; ++i) {
      const unsigned position = support.positions[first + i];
      const V owned = splat<V>(first + i < weight ? 1U << i : 0);
      targets[i] = position % 8;
      in_place |= owned & (iota<V> == splat<V>(position / 8 % width));
      in_vector |= owned & (iota<V> == splat<V>(position / 8 / width % per_tile));
      const V tile = splat<V>(position / 8 / width / per_tile);
#pragma GCC unroll 8
      for (std::size_t t = 0; t < tiles; t += width) in_tile[t / width] |= owned & ((iota<V> | splat<V>(t)) == tile);
    }

    const Router route{targets};
    V columns[per_tile];
#pragma GCC unroll 4
    for (std::size_t k = 0; k < per_tile; ++k) columns[k] = in_place & splat<V>(in_vector[k]);
    for (std::size_t t = 0; t < tiles; ++t) {
      const V row = splat<V>(reinterpret_cast<const std::uint8_t*>(in_tile)[t]);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < per_tile; ++k)
        add_to(sum.bytes() + (per_tile * t + k) * width, route(columns[k] & row));
    }
  }
}

template <class Cpu, std::size_t Weight>
void mark_repeats(Support& repeats, const Support& support) {
  using V = Shorts<Cpu>;
  constexpr std::size_t lanes = Cpu::width / 2;
  for (std::size_t first = 0; first < Weight; first += lanes) {
    const V positions = load<V>(&support.positions[first]);
    V found{};
    for (std::size_t j = 0; j < first; ++j) found |= positions == splat<V>(support.positions[j]);
    for (std::size_t j = 0; j < lanes && first + j < Weight; ++j) {
      found |= (positions == splat<V>(support.positions[first + j])) & (iota<V> > splat<V>(j));
    }
    store(&repeats.positions[first], found);
  }
}

/// A position is never below its index, so one that has been replaced matches no later one again.
template <class Cpu, std::size_t Weight>
void settle_repeats(Noise& noise) {
  using V = Shorts<Cpu>;
  constexpr std::size_t lanes = Cpu::width / 2;
  for (std::size_t first = round_up(Weight, lanes); first > 0;) {
    const std::size_t end = first < Weight ? first : Weight;
    first -= lanes;
    const V indices = iota<V> | splat<V>(first);

    for (Support& support : noise) {
      const V positions = load<V>(&support.positions[first]);
      V found{};
      for (std::size_t j = end; j < Weight; ++j) found |= positions == splat<V>(support.positions[j]);
      store(&support.positions[first], select(found, indices, positions));
    }

    // Within a vector each step waits for the last, so the three supports advance together.
    for (std::size_t j = end - 1; j > first; --j) {
      const V earlier = indices < splat<V>(j);
      for (Support& support : noise) {
        const V positions = load<V>(&support.positions[first]);
        const V found = earlier & (positions == splat<V>(support.positions[j]));
        store(&support.positions[first], select(found, indices, positions));
      }
    }
  }
}

}  // namespace pqshake::hqc
