#pragma once

#include <cstdint>
#include <string_view>

namespace pqshake {

/// A point in a tree of random streams. Every draw is a pure function of the path to it, the same on every machine.
class RandomKey {
 public:
  constexpr explicit RandomKey(std::uint64_t seed) : bits_{mix_bits(seed)} {}

  /// The inverse of `bits`.
  [[nodiscard]] static constexpr RandomKey from_bits(std::uint64_t bits) {
    RandomKey key{0};
    key.bits_ = bits;
    return key;
  }

  [[nodiscard]] constexpr RandomKey derive_key(std::uint64_t branch) const { return RandomKey{bits_ + branch}; }
  [[nodiscard]] constexpr RandomKey derive_key(std::string_view branch) const {
    RandomKey key = derive_key(branch.size());
    for (const char letter : branch) key = key.derive_key(static_cast<unsigned char>(letter));
    return key;
  }

  [[nodiscard]] constexpr std::uint64_t get_bits() const { return bits_; }
  /// In [0, 1).
  [[nodiscard]] constexpr double draw_uniform() const { return static_cast<double>(bits_ >> 11U) * 0x1p-53; }

 private:
  // One step of SplitMix64.
  static constexpr std::uint64_t mix_bits(std::uint64_t x) {
    x += 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31U);
  }

  std::uint64_t bits_;
};

}  // namespace pqshake
