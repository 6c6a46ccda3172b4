#include "report/formats/latex_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <optional>
#include <span>

#include "base/text.h"
#include "report/estimates.h"
#include "report/formats/escaping.h"
#include "report/numbers.h"

namespace pqshake::report {
namespace {

/// A float cannot break across pages.
constexpr std::size_t max_float_line_count = 28;
/// In characters. A longer row label gets a line of its own, which leaves the width to the numbers.
constexpr std::size_t max_inline_label_length = 20;
/// In characters. A longer line across all columns is wrapped.
constexpr std::size_t max_unwrapped_length = 40;

std::string render_latex_number(std::string_view text) {
  constexpr auto rules = std::to_array<EscapeRule>({{"-", "$-$"}, {"+", "$+$"}});
  return apply_escape_rules(escape_latex(text), rules);
}

/// Empty unless `cell` is an interval of times.
std::optional<std::string> render_latex_limits(const TableCell& cell) {
  const auto* number = std::get_if<Quantity>(&cell.value);
  const auto render_limits = [](const analysis::Estimate& ms, std::string (*format_limit)(double)) {
    const auto render_limit = [&](double limit) -> std::string {
      return std::isinf(limit) ? (limit > 0 ? "\\infty" : "-\\infty") : format_limit(limit);
    };
    return std::format("$_{{{}}}^{{{}}}$", render_limit(ms.low), render_limit(ms.high));
  };
  if (const auto* ms = std::get_if<quantity::MillisecondsInterval>(number))
    return render_limits(ms->estimate, format_ms);
  if (const auto* ms = std::get_if<quantity::MillisecondsDeltaInterval>(number))
    return render_limits(ms->estimate, format_ms_delta);
  return std::nullopt;
}

std::string render_latex_cell(const TableCell& cell, const Table::Column& column) {
  if (const auto limits = render_latex_limits(cell)) return *limits;
  const std::string text{trim_whitespace(format_cell(cell))};
  if (std::holds_alternative<Quantity>(cell.value)) return render_latex_number(text);
  return column.close && !text.empty() ? std::format("{{\\tiny {}}}", escape_latex(text)) : escape_latex(text);
}

class LatexTableRenderer {
 public:
  explicit LatexTableRenderer(const Table& table) : columns_{table.get_columns()}, rows_{table.get_rows()} {
    has_labels_above_ =
        columns_.size() > 2 && std::ranges::any_of(rows_, [](const Table::Row& row) {
          return !row.is_caption && trim_whitespace(format_cell(row.cells.front())).size() > max_inline_label_length;
        });
  }

  [[nodiscard]] std::vector<std::string> render_floats(std::string_view caption) const {
    const bool has_limits = std::ranges::any_of(rows_, [](const Table::Row& row) {
      return std::ranges::any_of(row.cells,
                                 [](const TableCell& cell) { return render_latex_limits(cell).has_value(); });
    });
    std::vector<std::string> floats;
    for (const std::string& body : render_bodies()) {
      floats.push_back(render_float(body, caption.empty()
                                              ? ""
                                              : std::format("{}{}.{}", caption, floats.empty() ? "" : " (continued)",
                                                            has_limits ? " Small figures bound 95% intervals." : "")));
    }
    return floats;
  }

 private:
  [[nodiscard]] std::string render_spanning_line(const TableCell& cell, std::string_view font) const {
    const std::string text{trim_whitespace(format_cell(cell))};
    return std::format("\\multicolumn{{{}}}{{@{{}}{}@{{}}}}{{{}{{{}}}}} \\\\\n", columns_.size(),
                       text.size() > max_unwrapped_length ? "p{0.98\\linewidth}" : "l", font, escape_latex(text));
  }

  [[nodiscard]] std::string render_row(const Table::Row& row) const {
    if (row.is_caption) return row.is_empty() ? "\\addlinespace\n" : render_spanning_line(row.cells[0], "\\textit");
    const bool has_label_above = has_labels_above_ && !row.cells.front().is_empty();
    std::string text = has_label_above ? render_spanning_line(row.cells.front(), "") : "";
    for (std::size_t i = has_label_above ? 1 : 0; i < columns_.size(); ++i)
      text += (i == 0 ? "" : " & ") + render_latex_cell(row.cells[i], columns_[i]);
    return text + " \\\\\n";
  }

  /// A heading such as `time-outs` takes two lines, as it is wider than its numbers.
  [[nodiscard]] std::string render_headings() const {
    std::string text;
    for (const Table::Column& column : columns_) {
      std::string heading = escape_latex(format_cell(rows_.front().cells[&column - columns_.data()]));
      const std::size_t hyphen = heading.find('-');
      if (column.align == Table::Align::right && hyphen != std::string::npos)
        heading = std::format("\\shortstack[r]{{{}}}", heading.insert(hyphen + 1, "\\\\"));
      text += (&column == columns_.data() ? "" : " & ") + heading;
    }
    return text + " \\\\\n";
  }

  /// The rows of each float. A float ends before a group of rows that it cannot hold, or else repeats its caption.
  [[nodiscard]] std::vector<std::string> render_bodies() const {
    const std::size_t max_row_count = max_float_line_count / (has_labels_above_ ? 2 : 1);
    std::vector<std::string> bodies(1);
    std::size_t row_count = 0;
    const Table::Row* group_caption = nullptr;
    for (auto row = rows_.begin() + 1; row != rows_.end(); ++row) {
      const bool is_separator = row->is_caption && row->is_empty();
      const auto group_end = is_separator && row + 1 != rows_.end()
                                 ? std::ranges::find_if(row + 2, rows_.end(), &Table::Row::is_caption)
                                 : row + 1;
      if (row_count > 0 && row_count + static_cast<std::size_t>(group_end - row) > max_row_count) {
        bodies.push_back(group_caption && !row->is_caption ? render_row(*group_caption) : "");
        row_count = 0;
        if (is_separator) continue;
      }
      if (row->is_caption && !is_separator) group_caption = &*row;
      bodies.back() += render_row(*row);
      ++row_count;
    }
    return bodies;
  }

  [[nodiscard]] std::string render_float(std::string_view body, std::string_view caption) const {
    std::string text = "\\begin{table}[htbp]\n\\centering\\sloppy\n";
    if (!caption.empty()) text += std::format("\\caption{{{}}}\\smallskip\n", escape_latex(caption));
    text +=
        "\\setlength{\\tabcolsep}{2.5pt}\\renewcommand{\\arraystretch}{1.45}\n\\def\\pqshaketabular{\\begin{tabular}{@{"
        "}";
    for (const Table::Column& column : columns_)
      text += std::format("{}{}", column.close ? "@{\\,}" : "", column.align == Table::Align::left ? 'l' : 'r');
    text += "@{}}\n\\toprule\n";
    if (!rows_.front().is_empty()) text += render_headings() + "\\midrule\n";
    text.append(body) += "\\bottomrule\n\\end{tabular}}\n\\sbox0{\\small\\pqshaketabular}\n";
    for (const std::string_view font : {"footnotesize", "scriptsize", "tiny"})
      text += std::format("\\ifdim\\wd0>\\linewidth\\sbox0{{\\{}\\pqshaketabular}}\\fi\n", font);
    return text + "\\usebox0\n\\end{table}\n\n";
  }

  std::span<const Table::Column> columns_;
  std::span<const Table::Row> rows_;
  bool has_labels_above_ = false;
};

}  // namespace

std::string escape_latex(std::string_view text) {
  constexpr auto rules = std::to_array<EscapeRule>({
      {"\\", "\\textbackslash{}"},
      {"~", "\\textasciitilde{}"},
      {"^", "\\textasciicircum{}"},
      {"&", "\\&"},
      {"%", "\\%"},
      {"$", "\\$"},
      {"#", "\\#"},
      {"_", "\\_"},
      {"{", "\\{"},
      {"}", "\\}"},
      {"[", "{[}"},
      {"]", "{]}"},
      {"*", "{*}"},
      {"<", "$<$"},
      {">", "$>$"},
      {"|", "$|$"},
      {"≈", "$\\approx$"},
      {"×", "$\\times$"},
      {"Δ", "$\\Delta$"},
      {"–", "--"},
      {"≥", "$\\geq$"},
      {"∞", "$\\infty$"},
      {"†", "\\dag{}"},
      {"·", "$\\cdot$"},
  });
  return apply_escape_rules(text, rules);
}

std::vector<std::string> render_latex_floats(const Table& table, std::string_view caption) {
  return LatexTableRenderer{table}.render_floats(caption);
}

}  // namespace pqshake::report
