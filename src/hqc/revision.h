#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// The constants that differ between revisions of HQC. Revisions with equal sizes derive different secrets, so a change
// here needs a new `revision` name.
namespace pqshake::hqc {

/// The specification's date, and the commit of the designers' code whose bytes this gives (as does liboqs 0.16.0).
inline constexpr std::string_view revision = "2025-08-22+161cd4f";

inline constexpr std::size_t seed_bytes = 32;
inline constexpr std::size_t salt_bytes = 16;
inline constexpr std::size_t secret_bytes = 32;

struct Parameters {
  std::string_view name;
  std::size_t ring_bits;       // n
  std::size_t symbols;         // n1, the Reed-Solomon length
  std::size_t message_bytes;   // k
  std::size_t copies;          // of each Reed-Muller word
  std::size_t key_weight;      // of x and y
  std::size_t encrypt_weight;  // of r1, r2 and e

  [[nodiscard]] constexpr std::size_t parity_symbols() const { return symbols - message_bytes; }
  [[nodiscard]] constexpr std::size_t correctable_symbols() const { return parity_symbols() / 2; }
  [[nodiscard]] constexpr std::size_t block_bytes() const { return 16 * copies; }
  [[nodiscard]] constexpr std::size_t codeword_bytes() const { return symbols * block_bytes(); }
  [[nodiscard]] constexpr std::size_t ring_bytes() const { return (ring_bits + 7) / 8; }
  [[nodiscard]] constexpr std::size_t public_key_bytes() const { return seed_bytes + ring_bytes(); }
  [[nodiscard]] constexpr std::size_t ciphertext_bytes() const { return ring_bytes() + codeword_bytes() + salt_bytes; }
};

/// Smallest first.
inline constexpr std::array parameter_sets{
    Parameters{"HQC-1", 17669, 46, 16, 3, 66, 75},
    Parameters{"HQC-3", 35851, 56, 24, 5, 100, 114},
    Parameters{"HQC-5", 57637, 90, 32, 5, 131, 149},
};

/// The bytes that follow each hash function's input.
namespace domain {
inline constexpr std::array<std::uint8_t, 1> g{0};
inline constexpr std::array<std::uint8_t, 1> h{1};
inline constexpr std::array<std::uint8_t, 1> i{2};
inline constexpr std::array<std::uint8_t, 1> j{3};
inline constexpr std::array<std::uint8_t, 1> stream{1};
}  // namespace domain

inline constexpr unsigned field_modulus = 0x11d;
inline constexpr std::uint8_t field_generator = 2;

/// The Reed-Muller generator row of each bit of a symbol, as an affine function of the position: bits 0 to 6 choose
/// binary digits of the position, and bit 7 is the constant 1.
inline constexpr std::array<std::uint8_t, 8> reed_muller_rows{0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80};

}  // namespace pqshake::hqc
