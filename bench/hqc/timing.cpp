// A statistical test for timing leaks, after Reparaz, Balasch and Verbauwhede, "Dude, is my code constant time?"
// (2017), for the kernel that Valgrind cannot run. Two classes of secret input are timed in random order and compared
// by Welch's t-test. usage: hqc_timing [SAMPLES_PER_CHECK]. Fails if the kernel leaks, or if the planted leak goes
// unnoticed.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <format>
#include <print>
#include <random>
#include <string>
#include <vector>

#include "hqc/kem.h"
#include "hqc/sampling.h"
#include "hqc/secrets.h"
#include "welch.h"

namespace pqshake::hqc {
namespace {

using Clock = std::chrono::steady_clock;

/// Branches on one secret bit, to wait for 128 multiplications: about 0.1 µs.
template <std::size_t Set>
void leaky_decoder(std::uint8_t* message, const std::uint8_t* symbols) {
  static const auto decode = chosen_kernel().routines[Set].decode_reed_solomon;
  decode(message, symbols);
  if (message[0] % 2 == 0) return;
  std::uint64_t chain = message[0];
  for (int i = 0; i < 128; ++i) chain = opaque(chain * chain);
  message[0] ^= chain & opaque(0U);
}

class Checks {
 public:
  Checks(std::size_t set_index, const Kernel& kernel, std::size_t samples)
      : set_{parameter_sets[set_index]},
        routines_{kernel.routines[set_index]},
        kem_{set_.name, kernel, sha3_},
        sample_count_{samples} {
    ByteBuffer encoded(set_.public_key_bytes());
    keys_ = kem_.generate(random<Seed>(), encoded);
  }

  /// How many checks find a leak.
  [[nodiscard]] int count_leaks() {
    return product() + supports() + repeats() + decoders() + encapsulation() + rejection() +
           decapsulation("decapsulation");
  }

  /// What the processor does by itself, with no code that could leak.
  void control() {
    leaks<Polynomial>(
        "control: copying zeros or random bytes",
        [&](bool second) { return second ? random_polynomial() : Polynomial{}; },
        [&](const Polynomial& input) {
          for (int i = 0; i < 20; ++i) {
            output_ = input;
            std::atomic_signal_fence(std::memory_order_seq_cst);
          }
        });
  }

  [[nodiscard]] bool decapsulation(std::string_view label) {
    return leaks<Ciphertext>(
        std::format("{}: zero or random message", label),
        [&](bool second) { return ciphertext_of(second ? random<Seed>() : Seed{}); },
        [&](const Ciphertext& ciphertext) { decapsulate(ciphertext); });
  }

 private:
  using Seed = std::array<std::uint8_t, seed_bytes>;
  using Ciphertext = std::array<std::uint8_t, largest_set.ciphertext_bytes()>;

  bool product() {
    const Support fixed = random_noise()[0];
    return leaks<Polynomial>(
        "product: fixed or random sparse operand",
        [&](bool second) {
          Polynomial operand{};
          routines_.add_support(operand, second ? random_noise()[0] : fixed, set_.encrypt_weight);
          return operand;
        },
        [&](const Polynomial& operand) { routines_.multiply(output_, keys_->public_key.h, operand); });
  }

  bool supports() {
    return leaks<Support>(
        "support: equal or random positions", [&](bool second) { return second ? random_noise()[0] : Support{}; },
        [&](const Support& support) { routines_.add_support(output_, support, set_.encrypt_weight); });
  }

  bool repeats() {
    return leaks<Noise>(
        "repeats: all or none", [&](bool second) { return second ? random_noise() : Noise{}; },
        [&](Noise& noise) {
          routines_.mark_repeats(marks_, noise[0]);
          routines_.settle_repeats(noise);
        });
  }

  bool decoders() {
    return leaks<Polynomial>(
        "decoders: code word or noise",
        [&](bool second) {
          Polynomial word = second ? random_polynomial() : Polynomial{};
          routines_.add_codeword(word, random<Seed>().data());
          return word;
        },
        [&](const Polynomial& word) {
          routines_.decode_reed_muller(output_.bytes(), word);
          routines_.decode_reed_solomon(secret_.data(), output_.bytes());
        });
  }

  bool encapsulation() {
    return leaks<Seed>(
        "encapsulation: zero or random message", [&](bool second) { return second ? random<Seed>() : Seed{}; },
        [&](const Seed& message) { encapsulate(message); });
  }

  bool rejection() {
    return leaks<Ciphertext>(
        "decapsulation: accepted or rejected",
        [&](bool second) {
          Ciphertext ciphertext = ciphertext_of(random<Seed>());
          ciphertext[0] ^= static_cast<std::uint8_t>(second);
          return ciphertext;
        },
        [&](const Ciphertext& ciphertext) { decapsulate(ciphertext); });
  }

  /// Inputs are made in batches and copied to one place, so that neither their making nor their address is timed.
  template <class Input>
  bool leaks(std::string_view label, const auto& make, const auto& run) {
    std::vector<Sample> samples;
    std::vector<std::pair<bool, Input>> batch(32);
    while (samples.size() < sample_count_) {
      for (auto& [second_class, input] : batch) input = make(second_class = random_() % 2);
      for (const auto& [second_class, prepared] : batch) {
        Input input = prepared;
        std::atomic_thread_fence(std::memory_order_seq_cst);
        const auto start = Clock::now();
        run(input);
        samples.push_back({second_class, std::chrono::duration<double, std::nano>{Clock::now() - start}.count()});
      }
      remove_drift(std::span{samples}.last(batch.size()));
    }
    const Difference difference = clearest_difference(samples);
    std::print("{}  {:<42} {:+8.2f} ns  t = {:5.1f}  {}\n", set_.name, label, difference.nanoseconds, difference.t,
               difference.is_leak() ? "LEAK" : "ok");
    return difference.is_leak();
  }

  template <class T>
  T random() {
    std::array<std::uint64_t, sizeof(T) / 8> words;
    std::ranges::generate(words, std::ref(random_));
    return std::bit_cast<T>(words);
  }

  Polynomial random_polynomial() {
    auto polynomial = random<Polynomial>();
    polynomial.trim(set_.ring_bits);
    return polynomial;
  }

  Noise random_noise() {
    Sponge stream = sha3_.stream(random<Seed>());
    return sample_noise(stream, set_, routines_);
  }

  void encapsulate(const Seed& message) {
    kem_.encapsulate(keys_->public_key, ByteView{message}.first(set_.message_bytes), salt_,
                     ByteSpan{ciphertext_}.first(set_.ciphertext_bytes()), secret_);
  }

  Ciphertext ciphertext_of(const Seed& message) {
    encapsulate(message);
    return ciphertext_;
  }

  void decapsulate(const Ciphertext& ciphertext) {
    kem_.decapsulate(*keys_, ByteView{ciphertext}.first(set_.ciphertext_bytes()), secret_);
  }

  Polynomial output_{};
  Support marks_{};
  const Parameters& set_;
  const Routines& routines_;
  Sha3 sha3_;
  Kem kem_;
  std::size_t sample_count_;
  std::mt19937_64 random_{std::random_device{}()};
  std::unique_ptr<KeyPair> keys_;
  std::array<std::uint8_t, salt_bytes> salt_{};
  std::array<std::uint8_t, secret_bytes> secret_{};
  Ciphertext ciphertext_{};
};

template <std::size_t Set>
bool passes(std::size_t samples) {
  Kernel leaky = chosen_kernel();
  leaky.routines[Set].decode_reed_solomon = leaky_decoder<Set>;
  const bool clean = Checks{Set, chosen_kernel(), samples}.count_leaks() == 0;
  return Checks{Set, leaky, samples}.decapsulation("planted leak") && clean;
}

}  // namespace
}  // namespace pqshake::hqc

int main(int count, char** arguments) try {
  using namespace pqshake::hqc;
  const std::size_t samples = count > 1 ? std::max(1000, std::stoi(arguments[1])) : 50000;
  std::print("Kernel {}, {} samples per check\n", chosen_kernel().name, samples);
  Checks{0, chosen_kernel(), 10 * samples}.control();
  const std::array results{passes<0>(samples), passes<1>(samples), passes<2>(samples)};
  const bool passed = std::ranges::all_of(results, std::identity{});
  std::print("{}\n", passed ? "Passed: only the planted leaks were found." : "FAILED");
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::print(stderr, "hqc_timing: {}\n", error.what());
  return 2;
}
