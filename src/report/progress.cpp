#include "report/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <format>
#include <print>

#include "base/clock.h"
#include "base/text.h"
#include "report/numbers.h"
#include "report/terminal.h"

namespace pqshake::report {
namespace {

using namespace std::chrono_literals;

constexpr Duration min_log_interval = 5s;
constexpr Duration min_rate_window = 5s;
constexpr std::int64_t min_rate_sample_count = 50;
constexpr std::string_view erase_line = "\r\x1b[K";

// Not std::print, which throws: a log that cannot be written must not end the run.
void write_to_stderr(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

ProgressBar::ProgressBar(std::int64_t total_count)
    : total_count_{std::max<std::int64_t>(total_count, 1)},
      is_terminal_{::isatty(STDERR_FILENO) == 1},
      start_{get_monotonic_time()},
      next_log_time_{start_ + min_log_interval} {}

std::string ProgressBar::format_status(Checkpoint latest) const {
  std::string text = std::format("{:3}%  {} of {}", latest.completed_count * 100 / total_count_,
                                 format_count(latest.completed_count), format_count(total_count_));
  if (checkpoints_.empty()) return text;
  const Checkpoint& oldest = checkpoints_.front();
  if (latest.completed_count == oldest.completed_count || latest.time - oldest.time < 1s) return text;
  const double per_second =
      static_cast<double>(latest.completed_count - oldest.completed_count) / to_seconds(latest.time - oldest.time);
  const Duration remaining = from_ms(static_cast<double>(total_count_ - latest.completed_count) / per_second * 1000);
  if (remaining < 500ms) return text + (latest.completed_count < total_count_ ? ", waiting for the slowest" : "");
  return text + std::format(", {} left", format_rough_duration(remaining));
}

void ProgressBar::update_count(std::int64_t completed_count) {
  const Checkpoint latest{get_monotonic_time(), completed_count};
  if (completed_count > 0 && (checkpoints_.empty() || latest.time - checkpoints_.back().time >= 1s)) {
    checkpoints_.push_back(latest);
  }
  // The host's load can change, so only the recent rate counts, unless it rests on few samples.
  const Duration window = std::max<Duration>(min_rate_window, (latest.time - start_) / 4);
  while (checkpoints_.size() > 1 && latest.time - checkpoints_[1].time >= window &&
         completed_count - checkpoints_[1].completed_count >= min_rate_sample_count) {
    checkpoints_.pop_front();
  }
  if (is_terminal_) {
    const int columns = static_cast<int>(get_terminal_width(stderr).value_or(80));
    const int width = std::clamp(columns - 56, 0, 40);
    const auto filled = static_cast<int>(width * std::min(completed_count, total_count_) / total_count_);
    write_to_stderr(std::format(std::dynamic_format("{}{:█<{}}{:░<{}} {:.{}}"), erase_line, "", filled, "",
                                width - filled, format_status(latest), std::max(columns - width - 2, 0)));
  } else if (latest.time >= next_log_time_) {
    write_to_stderr(format_status(latest) + '\n');
    next_log_time_ = latest.time + std::clamp<Duration>((latest.time - start_) / 4, min_log_interval, 60s);
  }
}

void ProgressBar::print_line(std::string_view line) {
  erase_bar();
  write_to_stderr(escape_control_characters(line) + '\n');
}

void ProgressBar::erase_bar() const {
  if (is_terminal_) write_to_stderr(std::string{erase_line});
}

}  // namespace pqshake::report
