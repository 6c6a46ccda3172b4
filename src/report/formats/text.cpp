// Plain text for a terminal, with optional colour.

#include <algorithm>
#include <ranges>

#include "report/formats/text_table.h"
#include "report/render.h"

namespace pqshake::report {
namespace {

/// The offsets of the spaces in `text` that become line breaks, if every line starts in column `indent`.
std::vector<std::size_t> find_line_breaks(std::string_view text, Wrap wrap, std::size_t indent, std::size_t width) {
  std::vector<std::size_t> offsets;
  if (wrap == Wrap::never) return offsets;
  const std::string_view separator = wrap == Wrap::at_commas ? ", " : " ";
  std::size_t column = indent;
  for (const auto piece : std::views::split(text, separator)) {
    if (column > indent) {
      column += separator.size();
      if (column + piece.size() >= width) {
        offsets.push_back(static_cast<std::size_t>(piece.data() - text.data()) - 1);
        column = indent;
      }
    }
    column += piece.size();
  }
  return offsets;
}

class TextRenderer {
 public:
  explicit TextRenderer(const RenderOptions& options) : options_{options} {}

  [[nodiscard]] std::string render_blocks(const Document& document) const {
    std::string text;
    for (const DocumentBlock& block : document.get_blocks()) text += block.content.visit(*this);
    return text;
  }

  std::string operator()(const block::Section& section) const {
    return '\n' + (*this)(block::Heading{section.title, Wrap::never}) + '\n';
  }
  std::string operator()(const block::Heading& heading) const {
    RichText bold;
    for (const auto& [text, tone] : heading.text.get_spans())
      bold.append_text(text, tone == Tone::plain ? Tone::bold : tone);
    return render_wrapped({}, bold, heading.wrap);
  }
  std::string operator()(const block::Paragraph& paragraph) const {
    return render_wrapped(paragraph.lead, paragraph.text, paragraph.wrap);
  }
  std::string operator()(const block::List& list) const {
    std::string text;
    for (const RichText& item : list.items) text += render_wrapped(list.marker, item, Wrap::at_spaces);
    return text;
  }
  std::string operator()(const block::Facts& block) const {
    const auto get_width = [](const LabelledValue& fact) { return get_display_width(fact.label.get_plain_text()); };
    const std::size_t label_width = std::ranges::max(block.facts | std::views::transform(get_width));
    std::string text;
    for (const LabelledValue& fact : block.facts) {
      const std::string padding(label_width - get_width(fact) + 2, ' ');
      text += render_wrapped(concatenate_text({fact.label, padding}), fact.value, Wrap::at_spaces);
    }
    return text;
  }
  std::string operator()(const block::Tabular& block) const {
    return render_text_table(block.table, options_.colour,
                             block.fit == Fit::to_terminal ? options_.table_width : std::nullopt);
  }
  std::string operator()(const Figure&) const { return {}; }
  std::string operator()(const block::Preformatted& block) const {
    std::string text;
    for (const RichText& line : block.lines) text += render_wrapped({}, line, Wrap::never);
    return text;
  }
  std::string operator()(const block::Code& code) const { return (*this)(block::Preformatted{code.split_lines()}); }
  std::string operator()(const block::Group& group) const {
    return (*this)(block::Heading{group.title, Wrap::never}) + render_blocks(group.content);
  }
  std::string operator()(const block::BlankLine&) const { return "\n"; }

 private:
  [[nodiscard]] std::string render_wrapped(const RichText& lead, const RichText& body, Wrap wrap) const {
    std::string text;
    for (const auto& [span, tone] : lead.get_spans()) text += apply_tone(span, tone, options_.colour);
    const std::size_t indent = get_display_width(lead.get_plain_text());
    const auto breaks = find_line_breaks(body.get_plain_text(), wrap, indent, options_.line_width);
    auto next_break = breaks.begin();
    std::size_t span_offset = 0;
    for (const auto& [span, tone] : body.get_spans()) {
      std::string wrapped;
      std::size_t line_start = 0;
      for (; next_break != breaks.end() && *next_break < span_offset + span.size(); ++next_break) {
        const std::size_t line_end = *next_break - span_offset;
        wrapped.append(span, line_start, line_end - line_start).append(1, '\n').append(indent, ' ');
        line_start = line_end + 1;
      }
      text += apply_tone(wrapped.append(span, line_start), tone, options_.colour);
      span_offset += span.size();
    }
    return text + '\n';
  }

  RenderOptions options_;
};

}  // namespace

std::string render_text(const Document& document, const RenderOptions& options) {
  const TextRenderer renderer{options};
  const std::string title = document.title.empty() ? "" : renderer(block::Heading{document.title, Wrap::never}) + '\n';
  return title + renderer.render_blocks(document);
}

}  // namespace pqshake::report
