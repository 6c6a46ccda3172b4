#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace pqshake::report {

enum class Tone : std::uint8_t { plain, dim, bold, good, bad, warning };

/// One line of text, in spans that each have a tone. Control characters are escaped on entry, so no renderer sees any.
class RichText {
 public:
  struct Span {
    std::string text;  // Never empty.
    Tone tone;
  };

  RichText() = default;
  RichText(std::string_view text, Tone tone = Tone::plain) { append_text(text, tone); }
  RichText(const std::string& text, Tone tone = Tone::plain) { append_text(text, tone); }
  RichText(const char* text, Tone tone = Tone::plain) { append_text(text, tone); }

  /// Extends the last span if it has the same tone.
  RichText& append_text(std::string_view text, Tone tone = Tone::plain);
  RichText& operator+=(const RichText& other);

  [[nodiscard]] const std::vector<Span>& get_spans() const { return spans_; }
  [[nodiscard]] bool is_empty() const { return spans_.empty(); }
  [[nodiscard]] std::string get_plain_text() const;

 private:
  std::vector<Span> spans_;
};

/// `concatenate({{"slower", Tone::bad}, ": 2 cells"})`
[[nodiscard]] RichText concatenate_text(std::initializer_list<RichText> parts);

}  // namespace pqshake::report
