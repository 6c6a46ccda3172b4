#include "model/recorded_link.h"

#include <charconv>
#include <format>
#include <ranges>

#include "base/random.h"
#include "base/text.h"
#include "model/values.h"

namespace pqshake {

using std::chrono::milliseconds;

std::shared_ptr<const std::vector<Duration>> parse_delivery_times(std::string_view text) {
  constexpr std::uint32_t max_time_ms = 86'400'000;
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::vector<Duration> times;
  std::size_t line_number = 0;
  std::size_t last_line_number = 0;
  for (const auto untrimmed : std::views::split(text, '\n')) {
    ++line_number;
    const std::string_view line = trim_whitespace(std::string_view{untrimmed});
    if (line.empty()) continue;
    std::uint32_t time_ms = 0;
    const auto [end, error] = std::from_chars(line.begin(), line.end(), time_ms);
    if (error != std::errc{} || end != line.end() || time_ms > max_time_ms) {
      throw InputError{std::format("line {}: {} is not a whole number of milliseconds from 0 to {}", line_number,
                                   quote_text(line.substr(0, 40)), max_time_ms)};
    }
    if (!times.empty() && milliseconds{time_ms} < times.back()) {
      throw InputError{std::format("line {}: the time goes back from {} to {} ms; times must not decrease", line_number,
                                   times.back() / milliseconds{1}, time_ms)};
    }
    times.emplace_back(milliseconds{time_ms});
    last_line_number = line_number;
  }
  if (times.empty()) throw InputError{"line 1: the trace is empty; each line needs a time in milliseconds"};
  if (times.back() == Duration{})
    throw InputError{std::format("line {}: the last time is the trace's period and must be above 0", last_line_number)};
  return std::make_shared<const std::vector<Duration>>(std::move(times));
}

std::string format_delivery_times(std::span<const Duration> times) {
  std::string text;
  for (const Duration time : times) text.append(std::to_string(time / milliseconds{1})).push_back('\n');
  return text;
}

std::string describe_delivery_times(std::span<const Duration> times) {
  RandomKey checksum{times.size()};
  for (const Duration time : times) checksum = checksum.derive_key(time.count());
  const auto megabits = static_cast<double>(std::ssize(times) * delivery_opportunity_bytes * 8) / 1e6;
  return std::format("{} at a mean of {:.3f} Mbit/s, checksum {:016x}", to_text(times.back()),
                     megabits / to_seconds(times.back()), checksum.get_bits());
}

}  // namespace pqshake
