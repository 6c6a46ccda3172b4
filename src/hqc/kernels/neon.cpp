#include "hqc/kernels/neon.h"

#if defined(__aarch64__)

namespace pqshake::hqc {
namespace {

/// For processors without the cryptography extension, whose widest carry-less product is of bytes.
struct ByteMultiplier {
  static constexpr std::size_t inline_chunks = 2;

  /// Adds `a` times one byte of `b` to sixteen 16-bit sums, one for each byte of the product.
  template <int Byte>
  static void add_row(uint16x8_t& low, uint16x8_t& high, poly8x8_t a, poly8x8_t b) {
    const uint16x8_t row = vreinterpretq_u16_p16(vmull_p8(a, vdup_lane_p8(b, Byte)));
    if constexpr (Byte == 0) {
      low ^= row;
    } else {
      low ^= vextq_u16(vdupq_n_u16(0), row, 8 - Byte);
      high ^= vextq_u16(row, vdupq_n_u16(0), 8 - Byte);
      add_row<Byte - 1>(low, high, a, b);
    }
  }

  static uint8x16_t product(std::uint64_t a, std::uint64_t b) {
    uint16x8_t low = vdupq_n_u16(0);
    uint16x8_t high = low;
    add_row<7>(low, high, vcreate_p8(a), vcreate_p8(b));
    const uint8x16_t own = vuzp1q_u8(vreinterpretq_u8_u16(low), vreinterpretq_u8_u16(high));
    const uint8x16_t overflow = vuzp2q_u8(vreinterpretq_u8_u16(low), vreinterpretq_u8_u16(high));
    return own ^ vextq_u8(vdupq_n_u8(0), overflow, 15);
  }
};

}  // namespace

constinit const Kernel neon_kernel = make_kernel<Neon<ByteMultiplier>>("neon");

}  // namespace pqshake::hqc

#endif
