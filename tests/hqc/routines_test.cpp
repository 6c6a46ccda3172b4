#include <numeric>
#include <vector>

#include "hqc/fixture.h"

// Each routine against its definition, on inputs that honest key exchanges seldom or never reach.
namespace pqshake::hqc {
namespace {

void flip(Polynomial& polynomial, std::size_t bit) { polynomial.words[bit / 64] ^= std::uint64_t{1} << bit % 64; }

class Routine : public KernelTest {
 protected:
  [[nodiscard]] Polynomial polynomial_of(const ByteBuffer& bytes) const {
    Polynomial polynomial{};
    std::ranges::copy(bytes, polynomial.bytes());
    polynomial.trim(set.ring_bits);
    return polynomial;
  }

  /// Shift and add, a word at a time, and then fold a bit at a time.
  [[nodiscard]] Polynomial slow_product(const Polynomial& a, const Polynomial& b) const {
    const std::size_t words = divide_up(set.ring_bits, 64);
    std::vector<std::uint64_t> wide(2 * words);
    for (std::size_t i = 0; i < set.ring_bits; ++i) {
      if (!(a.words[i / 64] >> i % 64 & 1U)) continue;
      for (std::size_t j = 0; j < words; ++j) {
        wide[i / 64 + j] ^= b.words[j] << i % 64;
        wide[i / 64 + j + 1] ^= b.words[j] >> 1U >> (63 - i % 64);
      }
    }
    Polynomial product{};
    for (std::size_t i = 0; i < 64 * wide.size(); ++i) {
      if (wide[i / 64] >> i % 64 & 1U) flip(product, i % set.ring_bits);
    }
    return product;
  }
};

TEST_P(Routine, MultipliesDensePolynomials) {
  const Polynomial ones = polynomial_of(ByteBuffer(set.ring_bytes(), 0xff));
  Polynomial product{};
  routines.multiply(product, ones, ones);
  EXPECT_TRUE(product.words == ones.words) << "n is odd";

  const Polynomial a = polynomial_of(random_bytes(set.ring_bytes()));
  const Polynomial b = polynomial_of(random_bytes(set.ring_bytes()));
  routines.multiply(product, a, b);
  EXPECT_TRUE(product.words == slow_product(a, b).words);
}

TEST_P(Routine, AddsPositionsThatShareAByteOrLieAtAnEnd) {
  for (const std::size_t weight : {set.key_weight, set.encrypt_weight}) {
    for (const std::size_t first : {0UZ, 4000UZ, set.ring_bits - weight}) {
      Support support;
      std::iota(support.positions.begin(), support.positions.end(), first);
      Polynomial sum = polynomial_of(random_bytes(set.ring_bytes()));
      Polynomial expected = sum;
      for (std::size_t i = 0; i < weight; ++i) flip(expected, first + i);
      routines.add_support(sum, support, weight);
      EXPECT_TRUE(sum.words == expected.words) << weight << " positions from " << first;
    }
  }
}

TEST_P(Routine, MarksEveryRepeatButTheFirst) {
  Support support{};
  for (std::uint16_t& position : support.positions) position = random() % set.key_weight;
  Support repeats{};
  routines.mark_repeats(repeats, support);
  for (std::size_t i = 0; i < set.key_weight; ++i) {
    const auto earlier = std::span{support.positions}.first(i);
    EXPECT_EQ(repeats.positions[i], std::ranges::count(earlier, support.positions[i]) ? 0xffff : 0) << i;
  }
}

TEST_P(Routine, SettlesChainsOfRepeats) {
  for (const std::size_t spread : {2, 20, 200}) {
    Noise noise{};
    for (Support& support : noise) {
      for (std::size_t i = 0; i < set.encrypt_weight; ++i) support.positions[i] = i + random() % spread;
    }
    Noise expected = noise;
    for (Support& support : expected) {
      const auto positions = std::span{support.positions}.first(set.encrypt_weight);
      for (std::size_t i = positions.size(); i-- > 0;) {
        if (std::ranges::count(positions.subspan(i + 1), positions[i])) positions[i] = i;
      }
    }
    routines.settle_repeats(noise);
    for (std::size_t k = 0; k < noise.size(); ++k) EXPECT_EQ(noise[k].positions, expected[k].positions);
  }
}

TEST_P(Routine, DecodesThroughNoiseAndEveryCorrectableNumberOfWrongBlocks) {
  std::vector<std::size_t> blocks(set.symbols);
  std::iota(blocks.begin(), blocks.end(), 0);
  for (std::size_t round = 0; round < 10 * (set.correctable_symbols() + 1); ++round) {
    const std::size_t wrong = round / 10;
    const ByteBuffer message = random_bytes(set.message_bytes);
    Polynomial word{};
    routines.add_codeword(word, message.data());

    std::ranges::shuffle(blocks, random);
    const std::size_t bits = 8 * set.block_bytes();
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const std::size_t flips = i < wrong ? 4 * bits : bits / 4 - 1;  // Just under half the distance between words.
      for (std::size_t k = 0; k < flips; ++k) flip(word, blocks[i] * bits + random() % bits);
    }

    ByteBuffer symbols(set.symbols);
    ByteBuffer decoded(set.message_bytes);
    routines.decode_reed_muller(symbols.data(), word);
    routines.decode_reed_solomon(decoded.data(), symbols.data());
    ASSERT_EQ(decoded, message) << wrong << " wrong blocks";
  }
}

INSTANTIATE_TEST_SUITE_P(Hqc, Routine, every_kernel_and_set(), kernel_and_set_name);

}  // namespace
}  // namespace pqshake::hqc
