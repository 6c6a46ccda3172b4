// Run under Valgrind, which reports any branch or address that depends on undefined memory. Secrets are marked as such.

#include <valgrind/memcheck.h>

#include "hqc/fixture.h"
#include "hqc/secrets.h"

namespace pqshake::hqc {

// Takes the place of the library's, so that the very objects that ship are checked.
void declassify(const void* bytes, std::size_t count) { VALGRIND_MAKE_MEM_DEFINED(bytes, count); }

namespace {

unsigned all_findings() { return VALGRIND_COUNT_ERRORS; }

class SecretFlow : public KernelTest {
 protected:
  void SetUp() override { ASSERT_TRUE(RUNNING_ON_VALGRIND) << "run this under valgrind"; }

  [[nodiscard]] ByteBuffer secret_bytes_of(std::size_t count) {
    ByteBuffer bytes = random_bytes(count);
    VALGRIND_MAKE_MEM_UNDEFINED(bytes.data(), count);
    return bytes;
  }

  [[nodiscard]] unsigned findings() const { return all_findings() - earlier_; }

 private:
  unsigned earlier_ = all_findings();
};

bool is_secret(const ByteBuffer& bytes) {
  ByteBuffer undefined_bits(bytes.size());
  (void)VALGRIND_GET_VBITS(bytes.data(), undefined_bits.data(), bytes.size());
  return std::ranges::count(undefined_bits, 0xff) == std::ssize(bytes);
}

TEST_P(SecretFlow, SteersNoBranchAndNoAddress) {
  for (int round = 0; round < 4; ++round) {
    const ByteBuffer seed = secret_bytes_of(seed_bytes);
    const ByteBuffer message = secret_bytes_of(set.message_bytes);
    Exchange result = exchange(seed, message, random_bytes(salt_bytes));
    declassify(result.ciphertext.data(), result.ciphertext.size());
    EXPECT_TRUE(is_secret(decapsulate(result, result.ciphertext)));
    EXPECT_TRUE(is_secret(decapsulate(result, random_bytes(set.ciphertext_bytes()))));
  }
  EXPECT_EQ(findings(), 0);
}

INSTANTIATE_TEST_SUITE_P(Hqc, SecretFlow, every_kernel_and_set(), kernel_and_set_name);

using PlantedLeak = SecretFlow;

TEST_P(PlantedLeak, IsFound) {
  Kernel leaky = kernel;
  leaky.routines[set_index].add_support = [](Polynomial& sum, const Support& support, std::size_t weight) {
    for (std::size_t i = 0; i < weight; ++i) sum.bytes()[support.positions[i] / 8] ^= 1U << support.positions[i] % 8;
  };
  ByteBuffer public_key(set.public_key_bytes());
  (void)Kem{set.name, leaky, sha3}.generate(secret_bytes_of(seed_bytes), public_key);
  EXPECT_GT(findings(), 0);
}

INSTANTIATE_TEST_SUITE_P(Hqc, PlantedLeak, testing::Values(KernelTest::ParamType{supported_kernels().front(), 0}),
                         kernel_and_set_name);

}  // namespace
}  // namespace pqshake::hqc
