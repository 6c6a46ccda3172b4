#include "report/ladder.h"

#include <algorithm>
#include <format>
#include <tuple>

#include "report/numbers.h"
#include "report/terminal.h"

namespace pqshake::report {
namespace {

using analysis::Arrow;
using analysis::Leg;

/// A leg, one or more similar arrows, or (with neither) the end event.
struct LadderRow {
  Duration time{};
  const Leg* leg = nullptr;
  const Arrow* arrow = nullptr;
  std::int64_t packet_count = 1;
  bool is_critical = false;
  std::int64_t payload_bytes = 0;

  [[nodiscard]] bool is_notable() const {
    return !arrow || arrow->fate != Fate::delivered || arrow->recovery || arrow->from_hop;
  }
};

std::string repeat_glyph(std::string_view glyph, std::size_t count) {
  std::string text;
  while (count-- > 0) text += glyph;
  return text;
}

std::string format_ladder_time(std::optional<Duration> time) { return time ? std::format("{:.2f}", to_ms(*time)) : ""; }

bool is_cpu_leg(const Leg& leg) { return get_cause_family(leg.cause) == analysis::CauseFamily::cpu; }

std::vector<LadderRow> make_ladder_rows(std::span<const Arrow> arrows, std::span<const Leg> legs) {
  constexpr Duration min_leg_duration = std::chrono::microseconds{5};
  std::vector<LadderRow> rows;
  for (const Leg& leg : legs) {
    // CPU time precedes the packets that it produces, and a wait precedes the packet that ends it.
    const Duration time = is_cpu_leg(leg) ? leg.begin + Duration{1} : leg.end;
    if (leg.at && leg.end - leg.begin >= min_leg_duration) rows.push_back({.time = time, .leg = &leg});
  }
  for (const Arrow& arrow : arrows) {
    rows.push_back(
        {.time = arrow.sent, .arrow = &arrow, .is_critical = arrow.critical, .payload_bytes = arrow.payload_bytes});
  }
  if (!legs.empty()) rows.push_back({.time = legs.back().end});
  // At equal times: the leg, the arrows in their order, the end event.
  std::ranges::sort(rows, {},
                    [](const LadderRow& row) { return std::tuple{row.time, !row.leg, !row.arrow, row.arrow}; });
  return rows;
}

/// Merges each run of ACKs or of application data into one row.
std::vector<LadderRow> merge_packet_runs(std::span<const LadderRow> rows) {
  constexpr std::array<std::string_view, 4> mergeable_kinds{"ACK", "SACK", "application data", "data"};
  const auto is_mergeable = [&](const LadderRow& row) {
    return !row.is_notable() && std::ranges::contains(mergeable_kinds, row.arrow->kind);
  };
  std::vector<LadderRow> merged;
  for (const LadderRow& row : rows) {
    const bool continues_run = !merged.empty() && is_mergeable(row) && is_mergeable(merged.back()) &&
                               row.arrow->direction == merged.back().arrow->direction &&
                               row.arrow->kind == merged.back().arrow->kind;
    if (continues_run) {
      ++merged.back().packet_count;
      merged.back().is_critical |= row.is_critical;
      merged.back().payload_bytes += row.payload_bytes;
    } else {
      merged.push_back(row);
    }
  }
  return merged;
}

/// Of a long diagram, only the first rows and the context of each notable row are visible.
std::vector<bool> select_visible_rows(std::span<const LadderRow> rows) {
  constexpr std::size_t max_unabridged_row_count = 120;
  constexpr std::size_t leading_row_count = 25;
  constexpr std::size_t context_row_count = 2;
  std::vector<bool> is_visible(rows.size(), rows.size() <= max_unabridged_row_count);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i >= leading_row_count && !rows[i].is_notable()) continue;
    for (std::size_t k = i - std::min(i, context_row_count); k <= i + context_row_count && k < rows.size(); ++k) {
      is_visible[k] = true;
    }
  }
  return is_visible;
}

class LadderCanvas {
 public:
  explicit LadderCanvas(std::size_t width) : inner_width_{width - margin_width} {
    lines_.emplace_back(std::format(std::dynamic_format("{:>9} {:<{}}{} {:<9}{:>6}"), "ms", "client", inner_width_ - 4,
                                    "server", "ms", "bytes"),
                        Tone::bold);
  }

  void draw_arrow(const LadderRow& row) {
    const Arrow& arrow = *row.arrow;
    const bool is_up = arrow.direction == Direction::up;
    const std::string sent = format_ladder_time(arrow.from_hop ? std::nullopt : std::optional{arrow.sent});
    const std::string arrived = format_ladder_time(arrow.arrived);
    const Tone tone = !arrow.arrived             ? Tone::bad
                      : arrow.recovery           ? Tone::warning
                      : row.is_critical          ? Tone::bold
                      : arrow.payload_bytes == 0 ? Tone::dim
                                                 : Tone::plain;
    add_line(is_up ? sent : arrived, concatenate_text({"│", {format_arrow(row), tone}, "│"}), is_up ? arrived : sent,
             row.payload_bytes > 0 ? std::to_string(row.payload_bytes) : "");
  }

  void draw_leg(const Leg& leg) {
    const bool is_cpu = is_cpu_leg(leg);
    const Tone tone = is_cpu ? Tone::good : is_loss(leg.cause) ? Tone::bad : Tone::warning;
    const std::string label = std::format("{} ms {}{}", format_ms(to_ms(leg.end - leg.begin)),
                                          is_cpu ? "" : "waiting: ", get_title(leg.cause));
    const std::string_view glyph = is_cpu ? "█" : "░";
    const std::string padding(inner_width_ - 1 - std::min(inner_width_ - 1, label.size()), ' ');
    add_line("", leg.at == Side::client ? concatenate_text({{std::format("{} {}", glyph, label), tone}, padding, "│"})
                                        : concatenate_text({"│", padding, {std::format("{} {}", label, glyph), tone}}));
  }

  void draw_separator(std::string_view time, std::string_view label, std::string_view glyph, Tone tone) {
    const std::size_t fill_width = inner_width_ - std::min(inner_width_, get_display_width(label) + 2);
    const std::string text = std::format("{} {} {}", repeat_glyph(glyph, fill_width / 2), label,
                                         repeat_glyph(glyph, fill_width - fill_width / 2));
    add_line(time, concatenate_text({"│", {text, tone}, "│"}));
  }

  [[nodiscard]] std::vector<RichText> take_lines() && { return std::move(lines_); }

 private:
  static constexpr std::size_t margin_width = 28;  // For the times, the lifelines and the byte counts.

  static std::string format_label_suffix(const LadderRow& row) {
    using enum analysis::Cause;
    if (row.packet_count > 1) return std::format(" ×{}", row.packet_count);
    if (row.arrow->from_hop) return " (from a hop)";
    const auto recovery = row.arrow->recovery;
    if (!recovery) return "";
    return std::format(" ({})", recovery == syn_timer || recovery == refused_by_path || recovery == quic_retry
                                    ? "again"
                                    : get_title(*recovery));
  }

  /// The label is near the sender. The arrow of an undelivered packet ends before the receiver.
  [[nodiscard]] std::string format_arrow(const LadderRow& row) const {
    const Arrow& arrow = *row.arrow;
    const bool is_up = arrow.direction == Direction::up;
    const std::string_view stroke = row.is_critical ? "━" : "─";
    const std::string_view fate = analysis::get_title(arrow.fate);
    const std::string tip = arrow.arrived ? (is_up ? ">" : "<")
                            : is_up       ? std::format("x {} ", fate)
                                          : std::format(" {} x", fate);
    const std::size_t width = inner_width_ - tip.size() - 5;
    std::string label = format_label_suffix(row);
    label.insert(0, row.packet_count > 1
                        ? arrow.kind
                        : fit_label(arrow.carries, arrow.abbreviated, width - std::min(width - 1, label.size())));
    const std::string near = repeat_glyph(stroke, 2);
    const std::string far = repeat_glyph(stroke, width + 1 - std::min(width, get_display_width(label)));
    return is_up ? std::format("{} {} {}{}", near, label, far, tip) : std::format("{}{} {} {}", tip, far, label, near);
  }

  void add_line(std::string_view client_time, const RichText& middle, std::string_view server_time = {},
                std::string_view byte_count = {}) {
    std::string right_margin = std::format(" {:<9}{:>6}", server_time, byte_count);
    right_margin.erase(right_margin.find_last_not_of(' ') + 1);
    lines_.push_back(concatenate_text({std::format("{:>9} ", client_time), middle, right_margin}));
  }

  std::size_t inner_width_;  // Between the two lifelines.
  std::vector<RichText> lines_;
};

}  // namespace

std::string fit_label(const std::string& full, const std::string& abbreviated, std::size_t width) {
  if (full.size() <= width) return full;
  return abbreviated.size() <= width ? abbreviated : abbreviated.substr(0, width - 1) + "…";
}

std::vector<RichText> draw_ladder(std::span<const Arrow> arrows, std::span<const Leg> legs, std::string_view end_event,
                                  const LadderOptions& options) {
  std::vector<LadderRow> rows = make_ladder_rows(arrows, legs);
  if (!options.shows_every_packet) rows = merge_packet_runs(rows);
  const std::vector<bool> is_visible =
      options.shows_every_packet ? std::vector<bool>(rows.size(), true) : select_visible_rows(rows);

  LadderCanvas canvas{options.width};
  std::int64_t hidden_count = 0;
  const auto draw_hidden_count = [&] {
    if (hidden_count > 0)
      canvas.draw_separator("", format_count(hidden_count, "more packet") + " (see --all)", " ", Tone::dim);
    hidden_count = 0;
  };
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const LadderRow& row = rows[i];
    if (!is_visible[i]) {
      hidden_count += row.packet_count;
      continue;
    }
    draw_hidden_count();
    if (row.arrow) {
      canvas.draw_arrow(row);
    } else if (row.leg) {
      canvas.draw_leg(*row.leg);
    } else {
      canvas.draw_separator(format_ladder_time(row.time), end_event, "═", Tone::bold);
    }
  }
  draw_hidden_count();
  return std::move(canvas).take_lines();
}

}  // namespace pqshake::report
