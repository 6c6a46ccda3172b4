// A LaTeX fragment for \input. Tables use the rules of the booktabs package if it is loaded.

#include <array>
#include <format>
#include <ranges>

#include "report/formats/escaping.h"
#include "report/formats/latex_table.h"
#include "report/render.h"

namespace pqshake::report {
namespace {

struct LatexRenderer {
  [[nodiscard]] static std::string render_inline(const RichText& text) { return escape_latex(text.get_plain_text()); }

  /// A heading directly before a table becomes its caption.
  [[nodiscard]] std::string render_blocks(const Document& document) const {
    auto blocks = document.get_blocks() | std::views::filter([](const DocumentBlock& entry) {
                    return !std::holds_alternative<block::BlankLine>(entry.content);
                  });
    std::string text;
    for (auto entry = blocks.begin(); entry != blocks.end(); ++entry) {
      const auto next = std::next(entry);
      const auto* heading = std::get_if<block::Heading>(&entry->content);
      const auto* tabular = next == blocks.end() ? nullptr : std::get_if<block::Tabular>(&next->content);
      if (heading && tabular) {
        text += render_floats(tabular->table, heading->text.get_plain_text());
        ++entry;
      } else {
        text += entry->content.visit(*this);
      }
    }
    return text;
  }

  [[nodiscard]] std::string render_floats(const Table& table, std::string_view caption) const {
    constexpr std::size_t max_pending_float_count = 40;  // LaTeX fails at 53.
    std::string text;
    for (const std::string& environment : render_latex_floats(table, caption))
      text += environment + (++float_count % max_pending_float_count == 0 ? "\\clearpage\n\n" : "");
    return text;
  }

  std::string operator()(const block::Section& section) const {
    return std::format("\\section*{{{}}}\n\n", render_inline(section.title));
  }
  std::string operator()(const block::Heading& heading) const {
    return heading.text.is_empty()
               ? ""
               : std::format("{{\\raggedright\\textbf{{{}}}\\par}}\n\n", render_inline(heading.text));
  }
  std::string operator()(const block::Paragraph& paragraph) const {
    return std::format("{{\\raggedright {}\\par}}\n\n", render_inline(paragraph.get_content()));
  }
  std::string operator()(const block::List& list) const {
    std::string text = "\\begin{itemize}\n";
    for (const RichText& item : list.items) text += std::format("\\item {}\n", render_inline(item));
    return text + "\\end{itemize}\n\n";
  }
  std::string operator()(const block::Facts& block) const {
    std::string text = "\\begin{description}\n";
    for (const auto& [label, value] : block.facts) {
      text += std::format("\\item[{}] {}\n", render_inline(label), render_inline(value));
    }
    return text + "\\end{description}\n\n";
  }
  std::string operator()(const block::Tabular& block) const { return render_floats(block.table, ""); }
  std::string operator()(const Figure&) const { return {}; }
  // Not a verbatim environment, which the text itself could end.
  std::string operator()(const block::Preformatted& block) const {
    constexpr auto space_rule = std::to_array<EscapeRule>({{" ", "~"}});
    std::string text = "\\begin{flushleft}\\ttfamily\n";
    for (const RichText& line : block.lines) {
      text += std::format("\\mbox{{{}}}\\\\\n", apply_escape_rules(render_inline(line), space_rule));
    }
    return text + "\\end{flushleft}\n\n";
  }
  std::string operator()(const block::Code& code) const { return (*this)(block::Preformatted{code.split_lines()}); }
  std::string operator()(const block::Group& group) const {
    return (*this)(block::Heading{group.title, Wrap::never}) + render_blocks(group.content);
  }
  std::string operator()(const block::BlankLine&) const { return {}; }

  std::size_t& float_count;
};

}  // namespace

std::string render_latex(const Document& document, const RenderOptions&) {
  std::size_t float_count = 0;
  const LatexRenderer renderer{float_count};
  return "\\providecommand{\\toprule}{\\hline}\\providecommand{\\midrule}{\\hline}\n"
         "\\providecommand{\\bottomrule}{\\hline}\\providecommand{\\addlinespace}{}\n\n" +
         renderer(block::Heading{document.title, Wrap::never}) + renderer.render_blocks(document);
}

}  // namespace pqshake::report
