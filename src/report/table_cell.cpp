#include "report/table_cell.h"

#include <format>

#include "base/text.h"
#include "report/estimates.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

std::string format_ratio_digits(double ratio) {
  return std::format(std::dynamic_format("{:.{}f}"), ratio, ratio < 10 ? 2 : 1);
}

struct CellValueFormatter {
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const Quantity& number) const { return number.visit(*this); }
  std::string operator()(quantity::Count count) const { return format_count(count.value); }
  std::string operator()(quantity::Milliseconds ms) const { return format_percentile_ms(ms.value); }
  std::string operator()(quantity::MillisecondsDelta ms) const { return format_ms_delta(ms.value); }
  std::string operator()(quantity::Share share) const { return format_share(share.value); }
  std::string operator()(quantity::Decimal number) const {
    return std::format(std::dynamic_format(number.is_signed ? "{:+.{}f}" : "{:.{}f}"), number.value,
                       number.decimal_count);
  }
  std::string operator()(quantity::MillisecondsInterval ms) const { return format_ms_interval(ms.estimate); }
  std::string operator()(quantity::MillisecondsDeltaInterval ms) const { return format_delta_interval(ms.estimate); }
  std::string operator()(quantity::ShareInterval share) const { return format_share_interval(share.estimate); }
  std::string operator()(quantity::Ratio ratio) const { return format_ratio_digits(ratio.value) + "×"; }
  std::string operator()(quantity::RatioInterval ratio) const {
    const std::string low = format_ratio_digits(ratio.estimate.low);
    if (ratio.estimate.high == analysis::unbounded) return std::format("(≥ {})", low);
    return std::format("({}–{})", low, format_ratio_digits(ratio.estimate.high));
  }
};

}  // namespace

TableCell TableCell::with_prefix(std::string text) const {
  TableCell cell = *this;
  cell.prefix = std::move(text);
  return cell;
}

TableCell TableCell::with_suffix(std::string text) const {
  TableCell cell = *this;
  cell.suffix = std::move(text);
  return cell;
}

bool TableCell::is_empty() const {
  const auto* text = std::get_if<std::string>(&value);
  return text && text->empty() && prefix.empty() && suffix.empty();
}

std::string format_cell(const TableCell& cell) {
  return escape_control_characters(cell.prefix + cell.value.visit(CellValueFormatter{}) + cell.suffix);
}

}  // namespace pqshake::report
