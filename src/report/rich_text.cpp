#include "report/rich_text.h"

#include "base/text.h"

namespace pqshake::report {

RichText& RichText::append_text(std::string_view text, Tone tone) {
  if (text.empty()) return *this;
  if (spans_.empty() || spans_.back().tone != tone) spans_.push_back({{}, tone});
  spans_.back().text += escape_control_characters(text);
  return *this;
}

RichText& RichText::operator+=(const RichText& other) {
  for (const auto& [text, tone] : other.spans_) append_text(text, tone);
  return *this;
}

std::string RichText::get_plain_text() const {
  std::string text;
  for (const Span& span : spans_) text += span.text;
  return text;
}

RichText concatenate_text(std::initializer_list<RichText> parts) {
  RichText text;
  for (const RichText& part : parts) text += part;
  return text;
}

}  // namespace pqshake::report
