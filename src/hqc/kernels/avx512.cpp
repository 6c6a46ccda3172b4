#if defined(__x86_64__)

#include <immintrin.h>

#include "hqc/kernels/make_kernel.h"

namespace pqshake::hqc {
namespace {

/// GFNI multiplies modulo the AES polynomial. Sending t to a root there of HQC's modulus carries one field to the
/// other.
consteval ByteMap isomorphism_to_aes_field() {
  constexpr unsigned aes_modulus = 0x11b;
  for (unsigned root = 2;; ++root) {
    ByteMap powers{1};
    for (std::size_t i = 1; i < 8; ++i) powers[i] = field_product(powers[i - 1], root, aes_modulus);
    if (field_product(powers[7], root, aes_modulus) == image_of(powers, field_modulus)) return powers;
  }
}

/// The entry of a GF2P8AFFINEQB matrix that adds one bit of the input to one bit of the output.
constexpr std::uint64_t matrix_entry(unsigned from, unsigned to) { return std::uint64_t{1} << (8 * (7 - to) + from); }

consteval std::uint64_t matrix_of(const ByteMap& map) {
  std::uint64_t matrix = 0;
  for (unsigned from = 0; from < 8; ++from) {
    for (unsigned to = 0; to < 8; ++to) matrix |= map[from] >> to & 1U ? matrix_entry(from, to) : 0;
  }
  return matrix;
}

struct Avx512 {
  static constexpr std::size_t width = 64;
  static constexpr std::size_t inline_chunks = 6;
  using Lanes = Vector<std::uint64_t, width>;
  using Chunk = Vector<std::uint64_t, 16>;
  using V = Vector<std::int8_t, width>;

  static Lanes multiply_low(Lanes a, Lanes b) {
    return as<Lanes>(_mm512_clmulepi64_epi128(as<__m512i>(a), as<__m512i>(b), 0x00));
  }
  static Lanes multiply_high(Lanes a, Lanes b) {
    return as<Lanes>(_mm512_clmulepi64_epi128(as<__m512i>(a), as<__m512i>(b), 0x11));
  }
  static Lanes straddle(Lanes a, Lanes b) { return as<Lanes>(_mm512_alignr_epi8(as<__m512i>(b), as<__m512i>(a), 8)); }

  static Lanes join(Chunk a, Chunk b, Chunk c, Chunk d) {
    __m512i joined = _mm512_maskz_broadcast_i32x4(0x000f, as<__m128i>(a));
    joined = _mm512_mask_broadcast_i32x4(joined, 0x00f0, as<__m128i>(b));
    joined = _mm512_mask_broadcast_i32x4(joined, 0x0f00, as<__m128i>(c));
    return as<Lanes>(_mm512_mask_broadcast_i32x4(joined, 0xf000, as<__m128i>(d)));
  }

  static V apply(std::uint64_t matrix, V bytes) {
    return as<V>(_mm512_gf2p8affine_epi64_epi8(as<__m512i>(bytes), as<__m512i>(splat<Lanes>(matrix)), 0));
  }

  static V field_multiply(V a, V b) {
    constexpr std::uint64_t there = matrix_of(isomorphism_to_aes_field());
    constexpr std::uint64_t back = matrix_of(inverse_of(isomorphism_to_aes_field()));
    return apply(back, as<V>(_mm512_gf2p8mul_epi8(as<__m512i>(apply(there, a)), as<__m512i>(apply(there, b)))));
  }

  class Router {
   public:
    static constexpr std::size_t bits = 8;

    explicit Router(const unsigned* targets) {
#pragma GCC unroll 8
      for (unsigned i = 0; i < bits; ++i) matrix_ |= matrix_entry(i, targets[i]);
    }

    V operator()(V bytes) const { return apply(matrix_, bytes); }

   private:
    std::uint64_t matrix_ = 0;
  };
};

}  // namespace

constinit const Kernel avx512_kernel = make_kernel<Avx512>("avx512");

}  // namespace pqshake::hqc

#endif
