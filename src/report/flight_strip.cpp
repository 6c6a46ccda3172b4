#include "report/flight_strip.h"

#include <algorithm>
#include <array>
#include <format>
#include <functional>
#include <span>
#include <utility>

#include "report/terminal.h"

namespace pqshake::report {
namespace {

using namespace capture;

constexpr std::size_t strip_width = 50;
constexpr std::size_t max_boxes_per_line = 10;
constexpr std::size_t max_box_count = 100;

enum class ByteClass : std::uint8_t { key_share, authentication, encrypted, other, name, free, gap };

struct ByteStyle {
  std::string_view glyph;
  Tone tone;
  std::string_view meaning;
};

constexpr std::array byte_styles{
    ByteStyle{"█", Tone::warning, "key share"},  ByteStyle{"▓", Tone::good, "cert key, signature"},
    ByteStyle{"▒", Tone::plain, "encrypted"},    ByteStyle{"░", Tone::plain, "other TLS"},
    ByteStyle{"N", Tone::bold, "server name"},   ByteStyle{"·", Tone::dim, "free"},
    ByteStyle{"?", Tone::bad, "never captured"},
};

/// Calls `visit` with the ranges, as `Message::range` counts them, that `bytes` of the flight's payload hold.
void for_each_stream_range(const Flight& flight, Range bytes, const auto& visit) {
  if (!flight.quic) return visit(bytes);
  for (const DatagramSpan& span : flight.quic->get_spans(bytes)) {
    if (span.kind == DatagramSpan::Kind::crypto) visit(span.map_to_stream(bytes));
  }
}

/// Returns the class of the majority of `bytes`. The server name is short, so its start always takes precedence.
ByteClass classify_bytes(const Flight& flight, Range bytes, bool is_box_start) {
  std::array<std::size_t, byte_styles.size()> byte_counts{};
  const auto get_count = [&](ByteClass byte_class) -> std::size_t& {
    return byte_counts.at(std::to_underlying(byte_class));
  };
  bool has_name = false;
  for_each_stream_range(flight, bytes, [&](Range stream) {
    for (const Message& message : flight.messages) {
      if (message.range.count_overlap(stream) == 0) continue;
      for (const MessageItem& material : message.material) {
        using enum MessageItem::Kind;
        const std::size_t count = material.range.count_overlap(stream);
        has_name |= material.kind == server_name && count > 0 &&
                    (is_box_start || stream.contains_position(material.range.begin));
        if (material.kind == key_share) get_count(ByteClass::key_share) += count;
        if (std::ranges::contains(std::array{public_key, signature, sct_list, ocsp_response}, material.kind))
          get_count(ByteClass::authentication) += count;
      }
    }
  });
  if (has_name) return ByteClass::name;
  for (const DatagramSpan& span : flight.quic ? flight.quic->get_spans(bytes) : std::span<const DatagramSpan>{}) {
    if (span.kind == DatagramSpan::Kind::crypto) continue;
    get_count(span.kind == DatagramSpan::Kind::padding ? ByteClass::free : ByteClass::encrypted) +=
        span.range.count_overlap(bytes);
  }
  auto record = std::ranges::upper_bound(flight.records, bytes.begin, {}, [](const Record& r) { return r.range.end; });
  for (; record != flight.records.end() && record->range.begin < bytes.end; ++record) {
    if (record->protection == Record::Protection::opaque)
      get_count(ByteClass::encrypted) += record->range.count_overlap(bytes);
  }
  const std::size_t known = std::ranges::fold_left(byte_counts, std::size_t{0}, std::plus{});
  get_count(ByteClass::other) = bytes.get_size() - std::min(known, bytes.get_size());
  return ByteClass(std::ranges::max_element(byte_counts) - byte_counts.begin());
}

struct SegmentBox {
  Range bytes;
  bool is_captured;
};

std::vector<SegmentBox> list_segment_boxes(const Flight& flight) {
  std::vector<SegmentBox> boxes;
  std::size_t drawn = flight.range.begin;
  const auto add_gap_until = [&](std::size_t end) {
    for (; drawn < end && boxes.size() <= max_box_count; drawn = boxes.back().bytes.end) {
      boxes.push_back({{drawn, flight.capacity == 0 ? end : std::min(end, drawn + flight.capacity)}, false});
    }
  };
  for (const CapturedSegment& segment : flight.wire) {
    add_gap_until(segment.range.begin);
    boxes.push_back({{segment.range.begin, std::min(segment.range.end, flight.range.end)}, true});
    drawn = std::max(drawn, segment.range.end);
  }
  add_gap_until(flight.range.end);
  return boxes;
}

void draw_segment_box(RichText& line, const Flight& flight, SegmentBox box, std::size_t width, Tone frame_tone) {
  const std::size_t size = box.bytes.get_size();
  const std::size_t capacity = std::max(flight.capacity, size);
  // No box is drawn empty, and the last is drawn full only if it is.
  const bool has_headroom = size < capacity && box.bytes.end == flight.range.end;
  const std::size_t filled_width =
      std::clamp<std::size_t>((size * width + capacity / 2) / capacity, 1, has_headroom ? width - 1 : width);
  line.append_text("[", frame_tone);
  std::string glyphs;  // Appended together, because they have the same tone.
  Tone tone = frame_tone;
  for (std::size_t i = 0; i < width; ++i) {
    const Range bytes{box.bytes.begin + size * i / filled_width, box.bytes.begin + size * (i + 1) / filled_width};
    const ByteClass byte_class = i >= filled_width ? ByteClass::free
                                 : box.is_captured ? classify_bytes(flight, bytes, i == 0)
                                                   : ByteClass::gap;
    const ByteStyle& style = byte_styles.at(std::to_underlying(byte_class));
    if (style.tone != tone) line.append_text(std::exchange(glyphs, {}), std::exchange(tone, style.tone));
    glyphs += style.glyph;
  }
  line.append_text(glyphs, tone).append_text("]", frame_tone);
}

RichText describe_segmentation(const Flight& flight, int window) {
  if (flight.missing_bytes > 0) return {std::format("{} B missing", flight.missing_bytes), Tone::bad};
  const int wait_count = flight.waits.value_or(0);
  const bool is_hello = flight.find_message(MessageType::client_hello) != nullptr;
  const bool is_split_hello = is_hello && flight.count_carriers(flight.wire, flight.messages.front()) > 1;
  const Tone tone = is_split_hello || wait_count > 0 ? Tone::bad : is_hello ? Tone::good : Tone::plain;
  RichText text{std::format("{} {}", flight.wire.size(), flight.quic ? "dgram" : "seg"), tone};
  if (wait_count > 0) {
    text.append_text(", ").append_text(std::format("+{} RTT", wait_count), Tone::bad);
  } else if (flight.count_spare_window_segments(window) < 0) {
    text.append_text(std::format(", window {}", window));
  } else {
    text.append_text(flight.ended ? std::format(", {} B free", flight.get_headroom()) : " so far");
  }
  return text;
}

void draw_strip(std::vector<RichText>& lines, const FlightStrip& strip, std::size_t label_width,
                std::size_t boxes_per_line) {
  const Flight& flight = *strip.flight;
  const std::vector<SegmentBox> boxes = list_segment_boxes(flight);
  const std::size_t box_width = strip_width / boxes_per_line;
  const std::string prefix =
      std::format(std::dynamic_format("  {:{}} {:>6} B "), strip.label, label_width, flight.range.get_size());
  lines.emplace_back(prefix);
  for (std::size_t i = 0; i < std::min(boxes.size(), max_box_count); ++i) {
    if (i > 0 && i % boxes_per_line == 0) lines.emplace_back(std::string(get_display_width(prefix), ' '));
    RichText& line = lines.back();
    draw_segment_box(line, flight, boxes[i], box_width - 2,
                     std::cmp_less(i, strip.initial_window) ? Tone::plain : Tone::bad);
    if (i + 1 == std::min(boxes.size(), boxes_per_line)) {
      line.append_text(std::string(strip_width + 1 - (i + 1) * box_width, ' '));
      line += describe_segmentation(flight, strip.initial_window);
    }
  }
  if (boxes.size() > max_box_count) lines.back().append_text(" ...");
}

}  // namespace

std::vector<RichText> draw_flight_strips(std::span<const FlightStrip> strips, std::size_t label_width) {
  std::size_t boxes_per_line = 2;
  for (const FlightStrip& strip : strips)
    boxes_per_line = std::clamp(list_segment_boxes(*strip.flight).size(), boxes_per_line, max_boxes_per_line);
  std::vector<RichText> lines;
  for (const FlightStrip& strip : strips) draw_strip(lines, strip, label_width, boxes_per_line);
  return lines;
}

RichText draw_strip_legend() {
  RichText text{"[ ] segment"};
  for (const ByteStyle& style : std::span{byte_styles}.first(std::to_underlying(ByteClass::gap))) {
    text.append_text("  ").append_text(style.glyph, style.tone).append_text(" ").append_text(style.meaning);
  }
  return text;
}

}  // namespace pqshake::report
