// GitHub-flavoured Markdown.

#include <format>

#include "report/render.h"

namespace pqshake::report {
namespace {

std::string escape_markdown(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    if (std::string_view{"\\`*_[]<>|&~$#"}.contains(byte)) result += '\\';
    result += byte;
  }
  return result;
}

struct MarkdownRenderer {
  [[nodiscard]] static std::string render_inline(const RichText& text) {
    return escape_markdown(text.get_plain_text());
  }

  [[nodiscard]] std::string render_blocks(const Document& document) const {
    std::string text;
    for (const DocumentBlock& block : document.get_blocks()) text += block.content.visit(*this);
    return text;
  }

  std::string operator()(const block::Section& section) const {
    return std::format("## {}\n\n", render_inline(section.title));
  }
  std::string operator()(const block::Heading& heading) const {
    return heading.text.is_empty() ? "" : std::format("**{}**\n\n", render_inline(heading.text));
  }
  std::string operator()(const block::Paragraph& paragraph) const {
    return render_inline(paragraph.get_content()) + "\n\n";
  }
  std::string operator()(const block::List& list) const {
    std::string text;
    for (const RichText& item : list.items) text += std::format("- {}\n", render_inline(item));
    return text + '\n';
  }
  std::string operator()(const block::Facts& block) const {
    std::string text;
    for (const auto& [label, value] : block.facts) {
      text += std::format("- {}{}{}\n", render_inline(label), label.is_empty() ? "" : ": ", render_inline(value));
    }
    return text + '\n';
  }
  std::string operator()(const block::Tabular& block) const {
    std::string text;
    for (const Table::Row& row : block.table.get_rows()) {
      if (row.is_caption && row.is_empty()) continue;
      for (const TableCell& cell : row.cells) {
        text += std::format("| {1}{0}{1} ", escape_markdown(format_cell(cell)), row.is_caption ? "**" : "");
      }
      text += "|\n";
      if (&row != &block.table.get_rows().front()) continue;
      for (const Table::Column& column : block.table.get_columns()) {
        text += column.align == Table::Align::left ? "|---" : "|--:";
      }
      text += "|\n";
    }
    return text + '\n';
  }
  std::string operator()(const Figure&) const { return {}; }
  // No text can end an indented code block. The comment ends a preceding list, which would absorb the block.
  std::string operator()(const block::Preformatted& block) const {
    std::string text = "<!-- -->\n\n";
    for (const RichText& line : block.lines) text += std::format("    {}\n", line.get_plain_text());
    return text + '\n';
  }
  std::string operator()(const block::Code& code) const { return (*this)(block::Preformatted{code.split_lines()}); }
  std::string operator()(const block::Group& group) const {
    return (*this)(block::Heading{group.title, Wrap::never}) + render_blocks(group.content);
  }
  std::string operator()(const block::BlankLine&) const { return {}; }
};

}  // namespace

std::string render_markdown(const Document& document, const RenderOptions&) {
  const MarkdownRenderer renderer;
  return renderer(block::Heading{document.title, Wrap::never}) + renderer.render_blocks(document);
}

}  // namespace pqshake::report
