#include <pthread.h>

#include <cstdlib>
#include <functional>
#include <map>

#include "base/error.h"
#include "base/groups.h"
#include "hqc/fixture.h"

namespace pqshake::hqc {
namespace {

using Digests = std::array<std::string_view, parameter_sets.size()>;
using KeyExchange = KernelTest;

TEST_P(KeyExchange, ZeroInputsGiveWhatLiboqsGives) {
  constexpr Digests of_liboqs{
      "7b8114f0354e5c58a92a3c253f36b54a641629e0573dedc9f32f7d97b24a5cbc",
      "93819ad1e073a0d4876c7b7532a9c2b22f2dc561543843b9cdc67939fe3c5ad9",
      "5dc11133eb2f082bd6e040bca995486e5ac4ea135a71dd695b250bf339225e0e",
  };
  const Exchange result = exchange(ByteBuffer(seed_bytes), ByteBuffer(set.message_bytes), ByteBuffer(salt_bytes));
  EXPECT_EQ(hex(sha3.hash256({result.public_key, result.ciphertext, result.secret})), of_liboqs[set_index]);
}

// Kernels agree with each other, on any machine, by agreeing with these digests. PQSHAKE_HQC_INPUTS picks the row.
TEST_P(KeyExchange, KernelsAgreeOnRandomInputs) {
  const std::map<int, Digests> after{
      {100,
       {"9ba0c4f6e1abe405ebfddb52566505e3", "caa37b50a07e7a5e5a26726835258d68", "5c4db0466a14e891ba35e23e83feeb7c"}},
      {1000,
       {"29a78d19cc59cdb2ed186a8c75dbb42c", "61fabaaafcb8d6247b5a9954386cf360", "d71487def4d4779165b200ec99a944bd"}},
      {10000,
       {"f50bc5a900a623a9e07186863c08358c", "7186f1ed9bf1cf76be7b2336c6de4a14", "384c8d37217a84e7f646c47c8626898b"}},
  };
  const char* asked = std::getenv("PQSHAKE_HQC_INPUTS");
  const int inputs = asked ? std::stoi(asked) : 100;
  ASSERT_TRUE(after.contains(inputs)) << "PQSHAKE_HQC_INPUTS must be 100, 1000 or 10000";

  std::array<std::uint8_t, 32> digest{};
  for (int i = 0; i < inputs; ++i) {
    const Exchange result = random_exchange();
    ASSERT_EQ(decapsulate(result, result.ciphertext), result.secret) << "input " << i;
    digest = sha3.hash256({digest, result.public_key, result.ciphertext, result.secret});
  }
  EXPECT_EQ(hex(digest).substr(0, 32), after.at(inputs)[set_index]);
}

TEST_P(KeyExchange, AnyAlteredBitGivesTheRejectionSecret) {
  const Exchange result = random_exchange();
  const ByteView sigma = ByteView{result.keys->private_key.rejection_secret}.first(set.message_bytes);
  const auto key_hash = sha3.hash256({result.public_key, domain::h});
  const std::size_t v = 8 * set.ring_bytes();
  const std::size_t salt = v + 8 * set.codeword_bytes();
  for (const std::size_t bit : {0UZ, set.ring_bits - 1, set.ring_bits, v - 1, v, salt - 1, salt, salt + 127}) {
    ByteBuffer altered = result.ciphertext;
    altered[bit / 8] ^= 1U << bit % 8;
    EXPECT_EQ(hex(decapsulate(result, altered)), hex(sha3.hash256({key_hash, sigma, altered, domain::j}))) << bit;
  }
}

TEST_P(KeyExchange, WrongLengthsAreRefused) {
  const Exchange result = random_exchange();
  for (const int excess : {-1, 1}) {
    EXPECT_THROW((void)kem.parse(ByteBuffer(set.public_key_bytes() + excess)), Error);
    EXPECT_THROW((void)decapsulate(result, ByteBuffer(set.ciphertext_bytes() + excess)), Error);
  }
}

/// Runs `work` on a painted stack, and counts the bytes left that are neither paint nor zero.
std::ptrdiff_t residue_of(std::function<void()> work) {
  static constexpr std::uint8_t paint = 0xa5;
  constexpr std::size_t size = 1U << 20U;
  struct Job {
    std::function<void()> work;
    ByteBuffer stack = ByteBuffer(size, paint);
    std::ptrdiff_t residue = 0;
  } job{std::move(work)};

  const auto run = [](void* argument) -> void* {
    Job& own = *static_cast<Job*>(argument);
    const auto* top = static_cast<const std::uint8_t*>(__builtin_frame_address(0));
    own.work();
    own.residue = std::count_if(std::as_const(own.stack).data(), top, [](auto byte) { return byte && byte != paint; });
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, job.stack.data(), size);
  pthread_t thread{};
  EXPECT_EQ(pthread_create(&thread, &attributes, run, &job), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return job.residue;
}

TEST_P(KeyExchange, LeavesOnlyItsCallersFramesOnTheStack) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "sanitizers lay the stack out in their own way";
#endif
  constexpr std::ptrdiff_t frames = 300;  // Return addresses and saved pointers.
  Exchange result = random_exchange();
  const ByteBuffer seed = random_bytes(seed_bytes);
  const ByteView message = ByteView{seed}.first(set.message_bytes);
  const ByteView salt = ByteView{seed}.first(salt_bytes);
  const PublicKey& key = result.keys->public_key;

  EXPECT_LT(residue_of([&] { (void)kem.generate(seed, result.public_key); }), frames);
  EXPECT_LT(residue_of([&] { kem.encapsulate(key, message, salt, result.ciphertext, result.secret); }), frames);
  EXPECT_LT(residue_of([&] { kem.decapsulate(*result.keys, result.ciphertext, result.secret); }), frames);

  Polynomial product;
  EXPECT_GT(residue_of([&] { routines.multiply(product, key.h, key.s); }), 10 * frames) << "nothing wipes this one";
}

INSTANTIATE_TEST_SUITE_P(Hqc, KeyExchange, every_kernel_and_set(), kernel_and_set_name);

TEST(HqcParameters, GiveTheSizesInTheTableOfGroups) {
  for (const Parameters& set : parameter_sets) {
    const Group* group = find_group(set.name);
    ASSERT_NE(group, nullptr);
    EXPECT_EQ(group->get_client_share_bytes(), set.public_key_bytes());
    EXPECT_EQ(group->get_server_share_bytes(), set.ciphertext_bytes());
    EXPECT_EQ(group->get_secret_bytes(), secret_bytes);
  }
}

TEST(HqcKernel, IsTheFastestUnlessTheEnvironmentNamesAnother) {
  setenv("PQSHAKE_HQC_KERNEL", " Portable ", 1);
  EXPECT_EQ(chosen_kernel().name, "portable");
  setenv("PQSHAKE_HQC_KERNEL", "sse9", 1);
  EXPECT_THROW((void)chosen_kernel(), InputError);
  unsetenv("PQSHAKE_HQC_KERNEL");
  EXPECT_EQ(&chosen_kernel(), supported_kernels().front());
}

}  // namespace
}  // namespace pqshake::hqc
