#include "report/document.h"

#include <ranges>
#include <utility>

namespace pqshake::report {

void Document::add_block(DocumentBlock block) {
  if (!pending_section_title_.empty()) {
    blocks_.push_back({block::Section{pending_section_id_, std::exchange(pending_section_title_, {})}});
  }
  blocks_.push_back(std::move(block));
}

void Document::add_section(std::string id, std::string section_title) {
  pending_section_id_ = std::move(id);
  pending_section_title_ = std::move(section_title);
}

void Document::add_heading(RichText text, Wrap wrap) { add_block({block::Heading{std::move(text), wrap}}); }

void Document::add_paragraph(RichText text, Wrap wrap) { add_indented({}, std::move(text), wrap); }

void Document::add_line(RichText text) { add_paragraph(std::move(text), Wrap::never); }

void Document::add_indented(RichText lead, RichText text, Wrap wrap) {
  add_block({block::Paragraph{std::move(lead), std::move(text), wrap}});
}

void Document::add_list(std::vector<RichText> items, RichText marker) {
  if (!items.empty()) add_block({block::List{std::move(marker), std::move(items)}});
}

void Document::add_facts(std::vector<LabelledValue> facts) {
  if (!facts.empty()) add_block({block::Facts{std::move(facts), false}});
}

void Document::add_key_figures(std::vector<LabelledValue> facts) {
  if (!facts.empty()) add_block({block::Facts{std::move(facts), true}});
}

void Document::add_table(Table table, Fit fit) { add_block({block::Tabular{std::move(table), fit}}); }

void Document::add_figure(Figure figure) {
  if (!figure.rows.empty()) add_block({std::move(figure)});
}

void Document::add_preformatted(std::vector<RichText> lines) {
  if (!lines.empty()) add_block({block::Preformatted{std::move(lines)}});
}

void Document::add_code(std::string text) { add_block({block::Code{std::move(text)}}); }

void Document::add_details(std::string_view group_title, Document content, Fold fold) {
  if (content.is_empty()) return;
  using enum block::Group::Style;
  add_block({block::Group{fold == Fold::open ? open_details : closed_details, group_title, std::move(content)}});
}

void Document::add_details(std::string_view group_title, Table table, Fold fold) {
  Document content;
  content.add_table(std::move(table));
  add_details(group_title, std::move(content), fold);
}

void Document::add_topic(std::string_view group_title, Document content) {
  add_block({block::Group{block::Group::Style::topic, group_title, std::move(content)}});
}

void Document::add_blank_line() { add_block({block::BlankLine{}}); }

void Document::append_document(Document other) {
  for (DocumentBlock& block : other.blocks_) add_block(std::move(block));
}

bool Document::is_empty() const { return blocks_.empty(); }

RichText block::Paragraph::get_content() const {
  RichText content;
  for (const auto& [span, tone] : lead.get_spans()) {
    const std::size_t start = content.is_empty() ? span.find_first_not_of(' ') : 0;
    if (start != std::string::npos) content.append_text(std::string_view{span}.substr(start), tone);
  }
  content += text;
  return content;
}

std::vector<RichText> block::Code::split_lines() const {
  std::vector<RichText> lines;
  const std::string_view body = std::string_view{text}.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0));
  for (const auto line : std::views::split(body, '\n')) {
    std::string expanded;
    for (const char byte : line) expanded.append(byte == '\t' ? "    " : std::string_view{&byte, 1});
    lines.emplace_back(std::string_view{expanded}.substr(0, expanded.size() - (expanded.ends_with('\r') ? 1 : 0)));
  }
  return lines;
}

}  // namespace pqshake::report
