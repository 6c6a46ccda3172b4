#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "analysis/statistics.h"
#include "report/rich_text.h"

namespace pqshake::report {

/// The quantities that a table cell can hold. Each comment shows how it is formatted for people.
namespace quantity {

/// `12,345`
struct Count {
  explicit Count(std::integral auto count) : value{static_cast<std::int64_t>(count)} {}
  std::int64_t value;
};
/// `0.412`, `100.4`; `timed out` if infinite, `unknown` if NaN.
struct Milliseconds {
  double value;
};
/// `+0.25`, `-12.3`
struct MillisecondsDelta {
  double value;
};
/// `0.03%`, `45%`, from a value between 0 and 1.
struct Share {
  double value;
};
/// A fixed number of decimals: `1.50`, or `+1.50` with `is_signed`.
struct Decimal {
  double value;
  int decimal_count = 0;
  bool is_signed = false;
};
/// `1.25×`, `12.5×`
struct Ratio {
  double value;
};
/// `(1.20–1.31)`, `(≥ 12.5)`
struct RatioInterval {
  analysis::Estimate estimate;
};
/// `(100.2–100.4)`
struct MillisecondsInterval {
  analysis::Estimate estimate;
};
/// `(-0.10 to +0.42)`
struct MillisecondsDeltaInterval {
  analysis::Estimate estimate;
};
/// `(1.2–3.4%)`
struct ShareInterval {
  analysis::Estimate estimate;
};

}  // namespace quantity

using Quantity = std::variant<quantity::Count, quantity::Milliseconds, quantity::MillisecondsDelta, quantity::Share,
                              quantity::Decimal, quantity::MillisecondsInterval, quantity::MillisecondsDeltaInterval,
                              quantity::ShareInterval, quantity::Ratio, quantity::RatioInterval>;

/// Text, or a quantity that the renderer formats: `{"failed", Tone::bad}`, `{quantity::Count{n}, Tone::dim}`.
struct TableCell {
  TableCell(std::string text = {}, Tone cell_tone = Tone::plain) : value{std::move(text)}, tone{cell_tone} {}
  TableCell(std::string_view text, Tone cell_tone = Tone::plain) : value{std::string{text}}, tone{cell_tone} {}
  TableCell(const char* text, Tone cell_tone = Tone::plain) : value{std::string{text}}, tone{cell_tone} {}
  template <std::convertible_to<Quantity> Value>
  TableCell(Value number, Tone cell_tone = Tone::plain) : value{Quantity{number}}, tone{cell_tone} {}

  /// A marker such as `≈ `, or a unit such as ` ms`. Formats for programs omit both.
  [[nodiscard]] TableCell with_prefix(std::string text) const;
  [[nodiscard]] TableCell with_suffix(std::string text) const;

  [[nodiscard]] bool is_empty() const;

  std::variant<std::string, Quantity> value;
  Tone tone;
  std::string prefix;
  std::string suffix;
};

/// The cell as people read it, with control characters escaped.
[[nodiscard]] std::string format_cell(const TableCell& cell);

}  // namespace pqshake::report
