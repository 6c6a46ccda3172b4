#pragma once

#include <cstddef>
#include <cstdint>

#include "hqc/kernels/four_lanes.h"
#include "hqc/kernels/karatsuba.h"
#include "hqc/kernels/vector.h"
#include "hqc/ring.h"

namespace pqshake::hqc {

/// The product in the ring. A sparse operand is treated as dense, since its positions are secret.
template <class Cpu, std::size_t RingBits>
void multiply(Polynomial& product, const Polynomial& a, const Polynomial& b) {
  using Lanes = typename Cpu::Lanes;
  constexpr std::size_t length = divide_up(RingBits, 8 * sizeof(Lanes));
  constexpr std::size_t slack = 2 * Cpu::width / sizeof(Lanes);  // The fold reads whole vectors.

  Lanes wide[2 * length + slack];
  for (std::size_t i = 0; i < slack; ++i) wide[2 * length + i] = Lanes{};
  const auto* x = reinterpret_cast<const Lanes*>(a.words.data());
  const auto* y = reinterpret_cast<const Lanes*>(b.words.data());
  if constexpr (sizeof(Lanes) == 64) {
    FourLanes<Cpu>::template multiply<length>(wide, x, y);
  } else {
    Karatsuba<Cpu>::template multiply<length>(wide, x, y);
  }

  // X^n = 1. The ring's length is prime, so the shift is never zero.
  constexpr unsigned shift = RingBits % 64;
  const auto* low = reinterpret_cast<const std::uint64_t*>(wide);
  const std::uint64_t* high = low + RingBits / 64;
  for (std::size_t i = 0; 64 * i < RingBits; i += Cpu::width / 8) {
    const auto folded = load<Words<Cpu>>(high + i) >> shift | load<Words<Cpu>>(high + i + 1) << (64 - shift);
    store(&product.words[i], load<Words<Cpu>>(low + i) ^ folded);
  }
  product.trim(RingBits);
}

}  // namespace pqshake::hqc
