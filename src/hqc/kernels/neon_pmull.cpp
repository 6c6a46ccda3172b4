#include "hqc/kernels/neon.h"

#if defined(__aarch64__)

namespace pqshake::hqc {
namespace {

struct WordMultiplier {
  static constexpr std::size_t inline_chunks = 6;

  static uint8x16_t product(std::uint64_t a, std::uint64_t b) { return vreinterpretq_u8_p128(vmull_p64(a, b)); }
};

}  // namespace

constinit const Kernel neon_pmull_kernel = make_kernel<Neon<WordMultiplier>>("neon-pmull");

}  // namespace pqshake::hqc

#endif
