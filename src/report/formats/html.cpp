// One self-contained HTML page. Blocks before the first section form its header. The table of contents follows the
// first section, which has the main results.

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "base/text.h"
#include "report/formats/escaping.h"
#include "report/html/page_data.h"
#include "report/render.h"

namespace pqshake::report {
namespace {

// The policy forbids all network requests. Vega compiles its own expressions, and so needs 'unsafe-eval'.
constexpr std::string_view page_template = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data:">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{0}</title>
<style>{1}</style>
<header>
<p class="brand">pqshake report</p>
<h1>{0}</h1>
{2}</header>
<main>
{3}</main>
{4}</html>
)";

constexpr std::string_view scripts_template = R"(<script type="application/json" id="data">{}</script>
<script>{}</script>
<script>{}</script>
<script type="module">{}</script>
)";

constexpr std::string_view noscript_warning =
    "<noscript><p class=\"warning\">The figures need JavaScript. The tables below them do not.</p></noscript>\n";

std::string escape_html(std::string_view text) {
  constexpr auto rules = std::to_array<EscapeRule>({{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
  return apply_escape_rules(text, rules);
}

std::string_view get_tone_class(Tone tone) {
  return std::array{"plain", "dim", "bold", "good", "bad", "warning"}.at(std::to_underlying(tone));
}

class HtmlRenderer {
 public:
  [[nodiscard]] std::string render_page(const Document& document) {
    const auto& blocks = document.get_blocks();
    const auto find_section = [&](auto from) {
      return std::ranges::find_if(from, blocks.end(), [](const DocumentBlock& item) {
        return std::holds_alternative<block::Section>(item.content);
      });
    };
    const auto first_section = find_section(blocks.begin());
    const auto header_end = first_section == blocks.end() ? blocks.begin() : first_section;
    const auto second_section = first_section == blocks.end() ? blocks.end() : find_section(first_section + 1);
    figures_ = list_figures(document);
    std::string header = render_blocks({blocks.begin(), header_end});
    std::string body = render_blocks({header_end, second_section});
    const std::string later_sections = render_blocks({second_section, blocks.end()});
    // A document without figures is short enough to need neither a table of contents nor scripts.
    if (!figures_.empty()) body += std::format("<nav>{}</nav>\n", navigation_);
    body += later_sections;
    std::string scripts;
    if (!figures_.empty()) {
      header += noscript_warning;
      body += std::format(
          "<details><summary>Licences of Vega, Vega-Lite and their parts</summary><pre>{}</pre></details>\n",
          escape_html(get_page_file("vega-licenses.txt")));
      scripts = render_scripts(document);
    }
    return std::format(page_template,
                       escape_html(escape_control_characters(document.title.empty() ? "pqshake" : document.title)),
                       get_page_file("page.css"), header, body, scripts);
  }

  std::string operator()(const block::Section& section) {
    const std::string id = render_inline(section.id);
    navigation_ += std::format("<a href=\"#{}\">{}</a>", id, render_inline(section.title));
    return std::format("<h2 id=\"{}\">{}</h2>\n", id, render_inline(section.title));
  }
  std::string operator()(const block::Heading& heading) const {
    return heading.text.is_empty() ? "" : std::format("<h3>{}</h3>\n", render_inline(heading.text));
  }
  std::string operator()(const block::Paragraph& paragraph) const {
    const RichText content = paragraph.get_content();
    const auto& spans = content.get_spans();
    if (spans.size() != 1 || spans[0].tone == Tone::plain) return std::format("<p>{}</p>\n", render_inline(content));
    return std::format("<p class=\"{}\">{}</p>\n", get_tone_class(spans[0].tone), escape_html(spans[0].text));
  }
  std::string operator()(const block::List& list) const {
    std::string text = "<ul>\n";
    for (const RichText& item : list.items) text += std::format("<li>{}\n", render_inline(item));
    return text + "</ul>\n";
  }
  std::string operator()(const block::Facts& block) const {
    std::string text = block.is_prominent ? "<dl class=\"key-figures\">" : "<dl>";
    for (const auto& [label, value] : block.facts) {
      text += std::format("<div><dt>{}</dt><dd>{}</dd></div>", render_inline(label), render_inline(value));
    }
    return text + "</dl>\n";
  }
  std::string operator()(const block::Tabular& block) const {
    std::string text = "<div class=\"scroll\"><table>\n";
    for (const Table::Row& row : block.table.get_rows()) {
      if (!row.is_empty()) text += std::format("<tr>{}\n", render_row(block.table, row));
    }
    return text + "</table>\n</div>";
  }
  std::string operator()(const Figure& figure) const {
    const NumberedFigure& numbered = *std::ranges::find(figures_, &figure, &NumberedFigure::figure);
    std::string caption = format_figure_text(figure.caption);
    if (const std::string conditions = get_figure_option(figure, "conditions"); !conditions.empty())
      caption += std::format(" Settings: {}.", format_figure_text(conditions));
    return std::format(
        "<figure id=\"{}\"><h3><span>Figure {}.</span> {}</h3>"
        "<div class=\"chart\"></div><figcaption>{}</figcaption></figure>\n",
        render_inline(numbered.id), numbered.number, escape_html(format_figure_text(figure.title)),
        escape_html(caption));
  }
  std::string operator()(const block::Preformatted& block) const {
    return std::format("<pre>{}</pre>", join_items(block.lines | std::views::transform(render_inline), "\n"));
  }
  std::string operator()(const block::Code& code) const {
    return std::format("<pre{}>{}</pre>", code.text.contains('\n') ? "" : " class=\"line\"",
                       join_items(code.split_lines() | std::views::transform(render_inline), "\n"));
  }
  std::string operator()(const block::Group& group) {
    const std::string content = render_blocks(group.content.get_blocks());
    if (group.style == block::Group::Style::topic) {
      return std::format("<section class=\"topic\"><h3>{}</h3><div>{}</div></section>\n", render_inline(group.title),
                         content);
    }
    return std::format("<details{}><summary>{}</summary>{}</details>\n",
                       group.style == block::Group::Style::open_details ? " open" : "", render_inline(group.title),
                       content);
  }
  std::string operator()(const block::BlankLine&) const { return {}; }

 private:
  [[nodiscard]] static std::string render_inline(const RichText& content) {
    std::string html;
    for (const auto& [text, tone] : content.get_spans()) {
      html += tone == Tone::plain
                  ? escape_html(text)
                  : std::format("<span class=\"{}\">{}</span>", get_tone_class(tone), escape_html(text));
    }
    return html;
  }

  [[nodiscard]] static std::string render_row(const Table& table, const Table::Row& row) {
    constexpr std::size_t min_prose_length = 40;  // A longer cell gets a minimum width, so that its row stays short.
    const auto columns = table.get_columns();
    if (row.is_caption)
      return std::format("<th colspan={}><span>{}</span>", columns.size(), escape_html(format_cell(row.cells[0])));
    std::string html;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      // Rows have the same names as in figures.
      const std::string text = i == 0 ? format_figure_text(format_cell(row.cells[i])) : format_cell(row.cells[i]);
      const bool is_prose = i > 0 && text.size() > min_prose_length;
      html += std::format("<{} class=\"{}{}{}{}\">{}", &row == &table.get_rows().front() ? "th" : "td",
                          get_tone_class(row.cells[i].tone), columns[i].align == Table::Align::right ? " right" : "",
                          columns[i].close ? " close" : "", is_prose ? " prose" : "", escape_html(text));
    }
    return html;
  }

  [[nodiscard]] std::string render_blocks(std::span<const DocumentBlock> blocks) {
    std::string html;
    for (const DocumentBlock& block : blocks) html += block.content.visit(*this);
    return html;
  }

  [[nodiscard]] static std::string render_scripts(const Document& document) {
    // With `<` escaped, no text in the data can end the script element.
    constexpr auto script_rules = std::to_array<EscapeRule>({{"<", "\\u003c"}});
    return std::format(scripts_template, apply_escape_rules(encode_page_data(document), script_rules),
                       get_page_file("vega.min.js"), get_page_file("vega-lite.min.js"), concatenate_page_scripts());
  }

  std::string navigation_;
  std::vector<NumberedFigure> figures_;
};

}  // namespace

std::string render_html(const Document& document, const RenderOptions&) { return HtmlRenderer{}.render_page(document); }

}  // namespace pqshake::report
