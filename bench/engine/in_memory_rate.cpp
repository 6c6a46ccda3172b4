// in_memory_rate THREADS SECONDS [KEY=VALUE...]: handshakes a second with no socket, the ceiling for the engine.

#include <atomic>
#include <print>
#include <string>
#include <thread>
#include <vector>

#include "base/clock.h"
#include "base/text.h"
#include "plan/plan.h"
#include "tls/pairing.h"

int main(int argc, char** argv) {
  using namespace pqshake;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  plan::Request request;
  for (const std::string& setting : std::span{arguments}.subspan(2)) {
    const auto parts = split_text(setting, '=');
    request.flags.emplace(parts.at(0), parts.at(1));
  }
  const tls::Pairing pairing{plan::make_plan(request).cells.at(0).handshake};

  std::atomic<double> rate = 0;
  const auto work = [&] {
    pairing.measure_turns();
    const Instant start = get_monotonic_time();
    const Instant end = start + from_ms(1000 * std::stod(arguments.at(1)));
    double count = 0;
    for (; get_monotonic_time() < end; ++count) pairing.measure_turns();
    rate += count / to_seconds(get_monotonic_time() - start);
  };
  {
    std::vector<std::jthread> threads(std::stoi(arguments.at(0)));
    for (std::jthread& thread : threads) thread = std::jthread{work};
  }
  std::print("{}\n", rate.load());
}
