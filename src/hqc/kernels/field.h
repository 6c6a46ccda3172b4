#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "hqc/kernels/vector.h"
#include "hqc/revision.h"

// The field of 256 elements.
namespace pqshake::hqc {

/// For tables only: it branches on its operands.
consteval std::uint8_t field_product(unsigned a, unsigned b, unsigned modulus = field_modulus) {
  unsigned product = 0;
  for (; b != 0; b >>= 1U) {
    if (b & 1U) product ^= a;
    a = a << 1U ^ (a & 0x80U ? modulus : 0);
  }
  return static_cast<std::uint8_t>(product);
}

inline constexpr std::size_t field_order = 255;  // Of the generator.

inline constexpr auto generator_powers = []() consteval {
  std::array<std::uint8_t, field_order> powers{1};
  for (std::size_t i = 1; i < field_order; ++i) powers[i] = field_product(powers[i - 1], field_generator);
  return powers;
}();

/// A linear map of bytes, given by the image of each bit.
using ByteMap = std::array<std::uint8_t, 8>;

consteval std::uint8_t image_of(const ByteMap& map, unsigned byte) {
  std::uint8_t image = 0;
  for (unsigned bit = 0; bit < 8; ++bit) image ^= byte >> bit & 1U ? map[bit] : 0;
  return image;
}

consteval ByteMap inverse_of(const ByteMap& map) {
  ByteMap inverse{};
  for (unsigned bit = 0; bit < 8; ++bit) {
    while (image_of(map, inverse[bit]) != 1U << bit) ++inverse[bit];
  }
  return inverse;
}

/// Element by element: with the processor's own instruction if it has one, else by shifting and adding.
template <class Cpu>
[[gnu::always_inline]] inline Octets<Cpu> field_multiply(Octets<Cpu> a, Octets<Cpu> b) {
  if constexpr (requires { Cpu::field_multiply(a, b); }) {
    return Cpu::field_multiply(a, b);
  } else {
    using V = Octets<Cpu>;
    using Unsigned = Vector<std::uint8_t, Cpu::width>;
    V product{};
#pragma GCC unroll 8
    for (int bit = 7; bit >= 0; --bit) {
      product = as<V>(as<Unsigned>(product) + as<Unsigned>(product)) ^ ((product < 0) & splat<V>(field_modulus));
      product ^= a & (b < 0);
      b = as<V>(as<Unsigned>(b) + as<Unsigned>(b));
    }
    return product;
  }
}

/// The 254th power, so that zero gives zero.
template <class Cpu>
Octets<Cpu> field_invert(Octets<Cpu> a) {
  Octets<Cpu> power = a;
  for (int step = 0; step < 6; ++step) power = field_multiply<Cpu>(field_multiply<Cpu>(power, power), a);
  return field_multiply<Cpu>(power, power);
}

}  // namespace pqshake::hqc
