#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/settings.h"
#include "report/rich_text.h"
#include "report/table.h"

// What a command shows, in no particular format. A builder makes a `Document` from a result, and a renderer
// (report/render.h) makes text, HTML, Markdown, LaTeX or CSV from that. Builders escape nothing and add no colour
// codes.

namespace pqshake::report {

/// Where the text renderer may break a line that is longer than `RenderOptions::line_width`.
enum class Wrap : std::uint8_t { never, at_spaces, at_commas };
/// Whether the text renderer may rearrange a table that is wider than the terminal.
enum class Fit : bool { never, to_terminal };
/// The initial state of collapsible content, in formats that have it.
enum class Fold : bool { open, closed };

/// The data of a chart in html/charts_*.js, which is also the figure's CSV. Numbers that are not finite become null.
/// With a column `view`, the reader selects among its values, starting at the option `view`.
struct Figure {
  std::string_view chart;
  std::string title;
  std::string caption;
  std::vector<NamedField> options;
  std::vector<std::string_view> columns;
  std::vector<std::vector<Field>> rows;
};

struct LabelledValue {
  RichText label;
  RichText value;
};

struct DocumentBlock;

class Document {
 public:
  /// Starts a top-level part, with an entry in the table of contents. It is omitted if nothing is added to it.
  void add_section(std::string id, std::string section_title);
  /// Spans with `Tone::plain` are rendered bold.
  void add_heading(RichText text, Wrap wrap = Wrap::never);
  void add_paragraph(RichText text, Wrap wrap = Wrap::at_spaces);
  /// A paragraph that is never wrapped.
  void add_line(RichText text);
  /// Starts with `lead`, such as `"  "` or `"  warning  "`. Wrapped lines are indented by the width of `lead`.
  void add_indented(RichText lead, RichText text, Wrap wrap = Wrap::at_spaces);
  /// `marker` starts each item in plain text. An empty list is omitted.
  void add_list(std::vector<RichText> items, RichText marker = "- ");
  /// Labels in one column, and wrapped values in another. A fact without a label continues the previous one.
  void add_facts(std::vector<LabelledValue> facts);
  /// Like `add_facts`, but the values are displayed prominently.
  void add_key_figures(std::vector<LabelledValue> facts);
  void add_table(Table table, Fit fit = Fit::never);
  /// Only HTML draws it. A figure without rows is omitted.
  void add_figure(Figure figure);
  /// Lines that need a fixed-width font.
  void add_preformatted(std::vector<RichText> lines);
  /// Verbatim text that may have several lines, such as a command or a plan.
  void add_code(std::string text);
  /// Collapsible content. It is omitted if `content` is empty.
  void add_details(std::string_view group_title, Document content, Fold fold = Fold::closed);
  void add_details(std::string_view group_title, Table table, Fold fold = Fold::closed);
  /// Content with a title beside it.
  void add_topic(std::string_view group_title, Document content);
  /// An empty line in plain text, where blocks otherwise follow each other directly. Other formats ignore it.
  void add_blank_line();
  /// Appends the blocks of `other`.
  void append_document(Document other);

  [[nodiscard]] const std::vector<DocumentBlock>& get_blocks() const { return blocks_; }
  [[nodiscard]] bool is_empty() const;

  std::string title;                // May be empty.
  std::vector<std::string> series;  // The names that have the same colour in every figure.

 private:
  void add_block(DocumentBlock block);

  std::vector<DocumentBlock> blocks_;
  std::string pending_section_id_;
  std::string pending_section_title_;
};

/// What renderers see. Each of these is described at the `Document` function that adds it.
namespace block {

struct Section {
  std::string id;
  RichText title;
};
struct Heading {
  RichText text;
  Wrap wrap;
};
struct Paragraph {
  RichText lead;
  RichText text;
  Wrap wrap;

  /// `lead` and `text`, without the indentation.
  [[nodiscard]] RichText get_content() const;
};
struct List {
  RichText marker;
  std::vector<RichText> items;
};
struct Facts {
  std::vector<LabelledValue> facts;
  bool is_prominent;
};
struct Tabular {
  Table table;
  Fit fit;
};
struct Preformatted {
  std::vector<RichText> lines;
};
struct Code {
  std::string text;  // The only text with control characters.

  /// Tabs become spaces. A line may end in CR LF.
  [[nodiscard]] std::vector<RichText> split_lines() const;
};
struct Group {
  enum class Style : std::uint8_t { open_details, closed_details, topic };
  Style style;
  RichText title;
  Document content;
};
struct BlankLine {};

}  // namespace block

struct DocumentBlock {
  std::variant<block::Section, block::Heading, block::Paragraph, block::List, block::Facts, block::Tabular, Figure,
               block::Preformatted, block::Code, block::Group, block::BlankLine>
      content;
};

}  // namespace pqshake::report
