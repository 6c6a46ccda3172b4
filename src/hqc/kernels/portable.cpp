#include "hqc/kernels/make_kernel.h"

namespace pqshake::hqc {
namespace {

struct Portable {
  static constexpr std::size_t width = 16;
  static constexpr std::size_t inline_chunks = 2;
  using Lanes = Vector<std::uint64_t, 16>;

  /// Integer multiplication of every fourth bit, so that carries die in the gaps. Sixteen terms would overflow a gap,
  /// so the lowest four bits of `a` are multiplied separately.
  [[gnu::noinline]] static Lanes carryless_product(std::uint64_t a, std::uint64_t b) {
    using Wide = __uint128_t;
    constexpr std::uint64_t comb = 0x1111111111111111;
    Wide product = 0;
#pragma GCC unroll 4
    for (unsigned k = 0; k < 4; ++k) {
      Wide sum = 0;
#pragma GCC unroll 4
      for (unsigned i = 0; i < 4; ++i) sum ^= Wide{a & (comb - 1) << i} * (b & comb << (k - i) % 4);
      product ^= sum & (Wide{comb} << 64U | comb) << k;
      product ^= Wide{opaque(a & 1U << k)} * b;
    }
    return Lanes{static_cast<std::uint64_t>(product), static_cast<std::uint64_t>(product >> 64U)};
  }

  static Lanes multiply_low(Lanes a, Lanes b) { return carryless_product(a[0], b[0]); }
  static Lanes multiply_high(Lanes a, Lanes b) { return carryless_product(a[1], b[1]); }
  static Lanes straddle(Lanes a, Lanes b) { return __builtin_shufflevector(a, b, 1, 2); }

  class Router {
   public:
    static constexpr std::size_t bits = 1;
    using V = Vector<std::int8_t, width>;

    explicit Router(const unsigned* targets) : image_{splat<V>(1U << targets[0])} {}
    V operator()(V bytes) const { return -bytes & image_; }

   private:
    V image_;
  };
};

}  // namespace

constinit const Kernel portable_kernel = make_kernel<Portable>("portable");

}  // namespace pqshake::hqc
