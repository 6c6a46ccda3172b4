#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "base/units.h"

namespace pqshake::report {

/// On standard error: a bar that a terminal redraws, or else a plain line at intervals.
class ProgressBar {
 public:
  explicit ProgressBar(std::int64_t total_count);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { erase_bar(); }

  void update_count(std::int64_t completed_count);
  /// Prints a permanent line above the bar.
  void print_line(std::string_view line);

 private:
  struct Checkpoint {
    Instant time;
    std::int64_t completed_count;
  };

  [[nodiscard]] std::string format_status(Checkpoint latest) const;
  void erase_bar() const;

  std::int64_t total_count_;
  bool is_terminal_;
  Instant start_;
  Instant next_log_time_;
  std::deque<Checkpoint> checkpoints_;  // The rate is measured from the oldest. Empty until the first result.
};

}  // namespace pqshake::report
