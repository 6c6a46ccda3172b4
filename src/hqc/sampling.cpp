#include "hqc/sampling.h"

#include "hqc/secrets.h"

namespace pqshake::hqc {
namespace {

constexpr std::uint16_t out_of_range = 0xffff;

/// Fills the positions from `first` on with 24-bit candidates modulo n, or `out_of_range` where that would be biased.
void draw_candidates(Support& support, std::size_t first, Sponge& stream, const Parameters& set) {
  const std::uint64_t n = set.ring_bits;
  const std::uint64_t bound = (1U << 24U) / n * n;
  const std::uint64_t reciprocal = divide_up(std::uint64_t{1} << 48U, n);  // Division takes a variable time.

  std::array<std::uint8_t, 3 * largest_set.key_weight> bytes;
  stream.take(ByteSpan{bytes}.first(3 * (set.key_weight - first)));
  for (std::size_t i = first; i < set.key_weight; ++i) {
    const std::uint8_t* three = &bytes[3 * (i - first)];
    const std::uint64_t candidate = three[0] | three[1] << 8U | three[2] << 16U;
    const std::uint64_t biased = opaque((bound - 1 - candidate) >> 48U);
    support.positions[i] = static_cast<std::uint16_t>((candidate - (candidate * reciprocal >> 48U) * n) | biased);
  }
}

}  // namespace

Support sample_key_support(Sponge& stream, const Parameters& set, const Routines& routines) {
  Support support{};
  for (std::size_t kept = 0; kept < set.key_weight;) {
    draw_candidates(support, kept, stream, set);

    Support dropped;
    routines.mark_repeats(dropped, support);
    for (std::size_t i = 0; i < set.key_weight; ++i) dropped.positions[i] |= support.positions[i] == out_of_range;
    declassify(&dropped, sizeof dropped);

    kept = 0;
    for (std::size_t i = 0; i < set.key_weight; ++i) {
      if (!dropped.positions[i]) support.positions[kept++] = support.positions[i];
    }
  }
  return support;
}

Noise sample_noise(Sponge& stream, const Parameters& set, const Routines& routines) {
  Noise noise{};
  std::array<std::uint32_t, noise.size() * largest_set.encrypt_weight> draws;
  stream.take({reinterpret_cast<std::uint8_t*>(draws.data()), 4 * noise.size() * set.encrypt_weight});

  const std::uint32_t* draw = draws.data();
  for (Support& support : noise) {
    for (std::uint64_t i = 0; i < set.encrypt_weight; ++i) {
      support.positions[i] = static_cast<std::uint16_t>(i + (*draw++ * (set.ring_bits - i) >> 32U));
    }
  }
  routines.settle_repeats(noise);
  return noise;
}

}  // namespace pqshake::hqc
