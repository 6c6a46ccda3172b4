#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <random>
#include <string>
#include <string_view>
#include <tuple>

#include "base/bytes.h"
#include "hqc/kem.h"

namespace pqshake::hqc {

inline std::string hex(ByteView bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const std::uint8_t byte : bytes) text.append({digits[byte / 16], digits[byte % 16]});
  return text;
}

/// Everything that one honest key exchange produces.
struct Exchange {
  ByteBuffer public_key;
  ByteBuffer ciphertext;
  ByteBuffer secret;
  std::unique_ptr<KeyPair> keys;
};

/// A test of one parameter set on one kernel.
class KernelTest : public testing::TestWithParam<std::tuple<const Kernel*, std::size_t>> {
 protected:
  [[nodiscard]] Exchange exchange(ByteView seed, ByteView message, ByteView salt) const {
    Exchange result{ByteBuffer(set.public_key_bytes()), ByteBuffer(set.ciphertext_bytes()), ByteBuffer(secret_bytes)};
    result.keys = kem.generate(seed, result.public_key);
    kem.encapsulate(*kem.parse(result.public_key), message, salt, result.ciphertext, result.secret);
    return result;
  }

  [[nodiscard]] Exchange random_exchange() {
    const ByteBuffer seed = random_bytes(seed_bytes);
    const ByteBuffer message = random_bytes(set.message_bytes);
    return exchange(seed, message, random_bytes(salt_bytes));
  }

  [[nodiscard]] ByteBuffer decapsulate(const Exchange& with, ByteView ciphertext) const {
    ByteBuffer secret(secret_bytes);
    kem.decapsulate(*with.keys, ciphertext, secret);
    return secret;
  }

  [[nodiscard]] ByteBuffer random_bytes(std::size_t count) {
    ByteBuffer bytes(count);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
    return bytes;
  }

  const Kernel& kernel = *std::get<0>(GetParam());
  const std::size_t set_index = std::get<1>(GetParam());
  const Parameters& set = parameter_sets[set_index];
  const Routines& routines = kernel.routines[set_index];
  const Sha3 sha3{};
  const Kem kem{set.name, kernel, sha3};
  std::mt19937_64 random{set_index};  // The standard fixes its output.
};

inline auto every_kernel_and_set() {
  return testing::Combine(testing::ValuesIn(supported_kernels()),
                          testing::Range(std::size_t{0}, parameter_sets.size()));
}

inline std::string kernel_and_set_name(const testing::TestParamInfo<KernelTest::ParamType>& info) {
  std::string name{std::get<0>(info.param)->name};
  name.append("_").append(parameter_sets[std::get<1>(info.param)].name);
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace pqshake::hqc
