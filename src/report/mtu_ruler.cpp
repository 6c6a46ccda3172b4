#include "report/mtu_ruler.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "report/terminal.h"

namespace pqshake::report {
namespace {

constexpr int ruler_width = 58;

struct BandStyle {
  std::string_view glyph;
  Tone tone;
  std::string_view meaning;
};

constexpr BandStyle one_segment_style{"·", Tone::good, "one segment"};
constexpr BandStyle several_segments_style{"─", Tone::plain, "several"};
constexpr BandStyle extra_round_trip_style{"═", Tone::bad, "waits a round trip for an ACK"};
constexpr BandStyle failure_style{"x", Tone::bad, "the handshake fails"};

struct MtuBand {
  const BandStyle* style = nullptr;  // Null outside the scanned range.
  int segment_count = 0;
  bool operator==(const MtuBand&) const = default;
};

MtuBand find_band(const FlightThresholds& flight, int mtu) {
  const auto contains_mtu = [&](analysis::MtuRange range) { return range.min <= mtu && mtu <= range.max; };
  if (!contains_mtu(flight.scan->range)) return {};
  if (std::ranges::any_of(flight.scan->failing_ranges, contains_mtu)) return {&failure_style};
  const auto next = std::ranges::upper_bound(flight.thresholds, mtu, {}, &analysis::Threshold::mtu);
  const bool is_last = next == flight.thresholds.end();
  const int segment_count = is_last ? flight.at_max_mtu.segments : next->segments_below;
  const int extra_round_trips = is_last ? flight.at_max_mtu.extra_round_trips : next->extra_round_trips_below;
  return {extra_round_trips > 0 ? &extra_round_trip_style
          : segment_count > 1   ? &several_segments_style
                                : &one_segment_style,
          segment_count};
}

/// `│2────`. The count is omitted if it does not fit in `width`, except in the last band.
RichText draw_band(MtuBand band, std::size_t width, bool is_first, bool is_last) {
  if (band.style == nullptr) return std::string(width, ' ');
  std::string text = is_first ? "" : "│";
  const std::string count = band.segment_count > 0 ? std::to_string(band.segment_count) : "";
  if (is_last || get_display_width(text) + count.size() <= width) text += count;
  for (std::size_t drawn = get_display_width(text); drawn < width; ++drawn) text += band.style->glyph;
  return {text, band.style->tone};
}

}  // namespace

// Thresholds are denser at small MTUs, so the scale is logarithmic.
int MtuRuler::compute_mtu(int column) const {
  return static_cast<int>(
      std::lround(range_.min * std::pow(1.0 * range_.max / range_.min, column / (ruler_width - 1.0))));
}

int MtuRuler::find_column(int mtu) const {
  int column = 0;
  while (column + 1 < ruler_width && compute_mtu(column) < mtu) ++column;
  return column;
}

std::string MtuRuler::draw_scale() const {
  std::string text(ruler_width + 8, ' ');
  for (const int mtu : {range_.min, range_.max, 1500, 1280, 1000, 800, 1400, 700, 4000, 2000, 3000, 6000, 900, 1100}) {
    if (mtu < range_.min || mtu > range_.max) continue;
    const std::string mark = std::format("|{}", mtu);
    const auto column = static_cast<std::size_t>(find_column(mtu));
    if (text.find_first_not_of(' ', std::max<std::size_t>(column, 1) - 1) > column + mark.size())
      text.replace(column, mark.size(), mark);
  }
  return text.erase(text.find_last_not_of(' ') + 1);
}

RichText MtuRuler::draw_bands(const FlightThresholds& flight) const {
  const auto get_band = [&](int column) { return find_band(flight, compute_mtu(column)); };
  RichText text;
  for (int begin = 0, end = 0; begin < ruler_width; begin = end) {
    while (end < ruler_width && get_band(end) == get_band(begin)) ++end;
    text += draw_band(get_band(begin), end - begin, begin == 0, end == ruler_width);
  }
  return text;
}

RichText MtuRuler::draw_legend() {
  RichText text;
  for (const BandStyle& style : {one_segment_style, several_segments_style, extra_round_trip_style, failure_style}) {
    text.append_text(text.is_empty() ? "" : "   ").append_text(std::format("{0}{0}{0}", style.glyph), style.tone);
    text.append_text(" ").append_text(style.meaning);
  }
  return text;
}

}  // namespace pqshake::report
