// The cost of one key exchange through the provider, with a fresh key each time, beside one X25519 derivation.
// usage: hqc_speed [GROUP...]. Times every kernel, or the one that PQSHAKE_HQC_KERNEL names.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <print>
#include <span>
#include <vector>

#include "hqc/kernel.h"
#include "provider/library.h"

namespace pqshake::provider {
namespace {

class Stopwatch {
 public:
  /// Microseconds since the last call.
  double lap() {
    const auto previous = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double, std::micro>{last_ - previous}.count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

struct Round {
  double generate;
  double encapsulate;
  double decapsulate;
  double total;
  double x25519;
};

/// Makes the calls of a TLS client and server, from making the first key to freeing it.
Round exchange(const Library& library, std::string_view group) {
  Round round{};
  Stopwatch watch;
  Pkey client = library.generate(group);
  const ByteBuffer client_share = Library::share_of(client);
  round.generate = watch.lap();

  const Encapsulation sent = library.encapsulate(library.peer_key(group, client_share));
  round.encapsulate = watch.lap();

  if (library.decapsulate(client, sent.share) != sent.secret) throw Error{"the two sides disagree"};
  client.reset();
  round.decapsulate = watch.lap();
  round.total = round.generate + round.encapsulate + round.decapsulate;
  return round;
}

/// As `openssl speed ecdhx25519` times it: the derivation alone, many in a row.
double time_derivation(const Operation& derivation) {
  constexpr int repeats = 4;
  std::array<std::uint8_t, 32> secret{};
  std::size_t size = secret.size();
  require(EVP_PKEY_derive(derivation.get(), secret.data(), &size));
  Stopwatch watch;
  for (int i = 0; i < repeats; ++i) require(EVP_PKEY_derive(derivation.get(), secret.data(), &size));
  return watch.lap() / repeats;
}

double median(std::vector<Round>& rounds, double Round::* field) {
  std::ranges::sort(rounds, {}, field);
  return rounds[rounds.size() / 2].*field;
}

void report(std::string_view kernel, std::string_view group) {
  const Library library;
  const Operation derivation = library.derivation(library.generate("X25519"), library.generate("X25519"));
  std::vector<Round> rounds;
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds{400};
  while (std::chrono::steady_clock::now() < end) {
    const double x25519 = time_derivation(derivation);
    for (int i = 0; i < 10; ++i) rounds.emplace_back(exchange(library, group)).x25519 = x25519;
  }
  const double total = median(rounds, &Round::total);
  const double x25519 = median(rounds, &Round::x25519);
  std::print("{:<11} {:<15} {:8.1f} {:8.1f} {:8.1f} {:8.1f} {:8.1f} {:8.2f}\n", kernel, group,
             median(rounds, &Round::generate), median(rounds, &Round::encapsulate), median(rounds, &Round::decapsulate),
             total, x25519, total / x25519);
}

}  // namespace
}  // namespace pqshake::provider

int main(int count, char** arguments) try {
  using namespace pqshake;
  std::vector<std::string_view> groups{arguments + 1, arguments + count};
  if (groups.empty()) groups = {"hqc1", "hqc3", "hqc5"};
  const auto kernels =
      std::getenv("PQSHAKE_HQC_KERNEL") ? std::vector{&hqc::chosen_kernel()} : hqc::supported_kernels();

  std::print("{:<11} {:<15} {:>8} {:>8} {:>8} {:>8} {:>8} {:>8}\n", "kernel", "median µs", "keygen", "encaps", "decaps",
             "total", "X25519", "ratio");
  for (const hqc::Kernel* kernel : kernels) {
    setenv("PQSHAKE_HQC_KERNEL", std::string{kernel->name}.c_str(), 1);
    for (const std::string_view group : groups) provider::report(kernel->name, group);
  }
} catch (const std::exception& error) {
  std::print(stderr, "hqc_speed: {}\n", error.what());
  return 1;
}
