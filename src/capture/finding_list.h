#pragma once

#include <algorithm>
#include <format>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "capture/connection.h"

namespace pqshake::capture {

/// Collects findings, and puts the problems first.
class FindingList {
 public:
  template <class... Values>
  void add_problem(std::string_view code, std::optional<Side> side, std::format_string<Values...> text,
                   Values&&... values) {
    problems_.push_back(
        {code, CaptureFinding::Severity::problem, std::format(text, std::forward<Values>(values)...), side});
  }

  template <class... Values>
  void add_note(std::string_view code, std::optional<Side> side, std::format_string<Values...> text,
                Values&&... values) {
    notes_.push_back({code, CaptureFinding::Severity::note, std::format(text, std::forward<Values>(values)...), side});
  }

  /// Marks the latest problem as the one that explains those before it.
  void mark_root_cause() { problems_.back().is_root_cause = true; }

  [[nodiscard]] bool has_problem() const { return !problems_.empty(); }
  [[nodiscard]] bool has_problem_with(std::string_view code) const {
    return std::ranges::contains(problems_, code, &CaptureFinding::code);
  }
  [[nodiscard]] bool blames_side(Side side) const {
    return std::ranges::contains(problems_, side, &CaptureFinding::side);
  }

  [[nodiscard]] std::vector<CaptureFinding> take_findings() && {
    problems_.append_range(notes_);
    return std::move(problems_);
  }

 private:
  std::vector<CaptureFinding> problems_;
  std::vector<CaptureFinding> notes_;
};

}  // namespace pqshake::capture
