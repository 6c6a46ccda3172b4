#if defined(__x86_64__)

#include <immintrin.h>

#include "hqc/kernels/make_kernel.h"

namespace pqshake::hqc {
namespace {

struct Avx2 {
  static constexpr std::size_t width = 32;
  static constexpr std::size_t inline_chunks = 6;
  using Lanes = Vector<std::uint64_t, 16>;
  using Router = TableRouter<Avx2>;
  using V = Vector<std::int8_t, width>;

  static Lanes multiply_low(Lanes a, Lanes b) {
    return as<Lanes>(_mm_clmulepi64_si128(as<__m128i>(a), as<__m128i>(b), 0x00));
  }
  static Lanes multiply_high(Lanes a, Lanes b) {
    return as<Lanes>(_mm_clmulepi64_si128(as<__m128i>(a), as<__m128i>(b), 0x11));
  }
  static Lanes straddle(Lanes a, Lanes b) { return __builtin_shufflevector(a, b, 1, 2); }
  static V look_up_name(V table, V indices) {
    return as<V>(_mm256_shuffle_epi8(as<__m256i>(table), as<__m256i>(indices)));
  }
};

}  // namespace

constinit const Kernel avx2_kernel = make_kernel<Avx2>("avx2");

}  // namespace pqshake::hqc

#endif
