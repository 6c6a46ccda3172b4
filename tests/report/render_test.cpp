#include "report/render.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "report/formats/csv.h"

namespace pqshake::report {
namespace {

std::string render_in_format(std::string_view format, const Document& document) {
  return find_output_format(format).render(document, {});
}

Document make_table_document(const std::string& label) {
  Table table{{{"cell"}, {"P50", Table::Align::right}, {.close = true}}};
  table.add_row(
      {label, {quantity::Milliseconds{100.53}, Tone::bad}, quantity::MillisecondsInterval{{100.53, 100.41, 100.62}}});
  Document document;
  document.add_table(std::move(table), Fit::to_terminal);
  return document;
}

/// Has `text` in every position that takes text.
Document make_document_with_all_blocks(const std::string& text) {
  Document document;
  document.title = text;
  document.series = {text};
  document.add_key_figures({{text, text}});
  document.add_section(text, text);
  document.add_heading(text);
  document.add_indented(text, {text, Tone::warning});
  document.add_list({text}, text);
  document.add_facts({{text, text}});
  Table table{{{text}}};
  table.add_caption(text);
  table.add_row({TableCell{text}.with_prefix(text).with_suffix(text)});
  document.add_details(text, table);
  document.add_topic(text, make_table_document(text));
  document.add_figure({"dots", text, text, {{"view", text}}, {"label"}, {{text}}});
  document.add_preformatted({text});
  document.add_code(text);
  return document;
}

TEST(OutputFormats, AreFoundByName) {
  EXPECT_EQ(find_output_format("LaTeX").name, "latex");
  EXPECT_EQ(find_output_format("tex").name, "latex");
  EXPECT_EQ(find_output_format("md").name, "markdown");
  EXPECT_THROW(std::ignore = find_output_format("pdf"), InputError);
}

TEST(OutputFormats, EscapeControlCharacters) {
  const Document document = make_document_with_all_blocks("a\x1b[2J\r\xff");
  for (const OutputFormat& format : get_output_formats()) {
    const std::string output = format.render(document, {});
    EXPECT_FALSE(output.contains("a\x1b") || output.contains("J\r") || output.contains('\xff')) << format.name;
    EXPECT_TRUE(output.contains("x1b")) << format.name;
  }
}

TEST(Document, OmitsEmptySectionsListsDetailsAndFigures) {
  Document document;
  document.add_section("empty", "Empty");
  document.add_list({});
  document.add_details("Nothing", Document{});
  document.add_figure({.chart = "dots"});
  document.add_section("used", "Used");
  document.add_paragraph("Text");
  EXPECT_EQ(render_in_format("markdown", document), "## Used\n\nText\n\n");
}

TEST(TextFormat, AlignsColumnsByDisplayWidth) {
  EXPECT_EQ(render_text(make_table_document("日本語")),
            "cell      P50\n"
            "日本語  100.5 (100.4–100.6)\n");
}

TEST(TextFormat, NarrowsATableInSteps) {
  const auto render_in_width = [](std::size_t width) {
    return render_text(make_table_document("X25519MLKEM768"), {.table_width = width});
  };
  EXPECT_EQ(render_in_width(35),
            "cell              P50\n"
            "X25519MLKEM768  100.5 (100.4–100.6)\n");
  EXPECT_EQ(render_in_width(34),
            "cell                      P50\n"
            "X25519MLKEM768          100.5\n"
            "                (100.4–100.6)\n");
  EXPECT_EQ(render_in_width(28),
            "cell\n"
            "    P50\n"
            "X25519MLKEM768\n"
            "  100.5 (100.4–100.6)\n");
  EXPECT_TRUE(render_in_width(10).ends_with("X25519MLKEM768\n          100.5\n  (100.4–100.6)\n"));
}

TEST(TextFormat, WrapsWithAHangingIndent) {
  Document document;
  document.add_list({"one two three four five"});
  document.add_indented("to: ", "a b, c d, e f, g h", Wrap::at_commas);
  document.add_facts({{"key", "one two three"}, {"k", "v"}});
  document.add_line("one two three four five");
  EXPECT_EQ(render_text(document, {.line_width = 16}),
            "- one two three\n"
            "  four five\n"
            "to: a b, c d,\n"
            "    e f, g h\n"
            "key  one two\n"
            "     three\n"
            "k    v\n"
            "one two three four five\n");
}

TEST(TextFormat, ColoursSpansWithoutCountingTheEscapeSequences) {
  Document document;
  document.add_paragraph(concatenate_text({{"slower", Tone::bad}, ": 2 of 3 cells"}));
  EXPECT_EQ(render_text(document, {Colour::on, 16}), "\x1b[31mslower\x1b[0m: 2 of 3\ncells\n");
}

TEST(MarkdownFormat, EscapesMarkup) {
  EXPECT_EQ(render_in_format("markdown", make_table_document("a|<b>")),
            "| cell | P50 |  |\n"
            "|---|--:|---|\n"
            "| a\\|\\<b\\> | 100.5 | (100.4–100.6) |\n\n");
  Document document;
  document.add_code("```\n<b>\n");
  EXPECT_EQ(render_in_format("markdown", document), "<!-- -->\n\n    ```\n    <b>\n\n");
}

TEST(LatexFormat, EscapesCommands) {
  EXPECT_THAT(
      render_in_format("latex", make_table_document("\\input{x}_5%")),
      testing::HasSubstr("\\midrule\n\\textbackslash{}input\\{x\\}\\_5\\% & 100.5 & $_{100.4}^{100.6}$ \\\\\n"));
  EXPECT_FALSE(render_in_format("latex", make_document_with_all_blocks("\\input")).contains("\\input"));
}

TEST(CsvFormat, HasUnroundedNumbersAndTwoColumnsForAnInterval) {
  EXPECT_EQ(render_in_format("csv", make_table_document("=1+1")),
            "cell,P50,P50 low,P50 high\n'=1+1,100.53,100.41,100.62\n");
}

TEST(CsvFormat, RepeatsCaptionsInTheFirstColumn) {
  Table table{{{"group"}, {"n"}}};
  table.add_caption("loss 1%, rtt 5ms");
  table.add_row({"  hqc1", quantity::Count{1000}});
  table.add_row({"  hqc3", quantity::Milliseconds{analysis::unbounded}});
  Document document;
  document.add_table(std::move(table));
  EXPECT_EQ(render_in_format("csv", document),
            "caption,group,n\n\"loss 1%, rtt 5ms\",hqc1,1000\n\"loss 1%, rtt 5ms\",hqc3,\n");
}

TEST(CsvFormat, QuotesTextButNotNumbers) {
  EXPECT_EQ(format_csv_field(std::string{"a,\"b\""}), R"("a,""b""")");
  EXPECT_EQ(format_csv_field(-1.5), "-1.5");
  EXPECT_EQ(format_csv_field({}), "");
}

TEST(HtmlFormat, EscapesMarkupAndKeepsChartDataIntact) {
  const std::string hostile = "\"></script><img src=x>";
  const std::string html = render_in_format("html", make_document_with_all_blocks(hostile));
  EXPECT_FALSE(html.contains("<img src=x>"));
  const std::size_t begin = html.find('{', html.find("id=\"data\""));
  const auto data = nlohmann::json::parse(html.substr(begin, html.find("</script>", begin) - begin));
  EXPECT_EQ(data["series"][0], hostile);
  EXPECT_EQ(data["figures"][0]["rows"][0][0], hostile);
}

TEST(HtmlFormat, HasNoScriptsWithoutFigures) {
  const std::string html = render_in_format("html", make_table_document("hqc1"));
  EXPECT_THAT(html, testing::HasSubstr("<td class=\"bad right\">100.5"));
  EXPECT_FALSE(html.contains("<script"));
}

}  // namespace
}  // namespace pqshake::report
