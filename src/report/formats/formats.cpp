// The table of output formats. A new format is a file in this directory, and its entry here.

#include <array>
#include <print>
#include <ranges>
#include <vector>

#include "base/text.h"
#include "model/values.h"
#include "report/render.h"

namespace pqshake::report {

using RenderFunction = std::string(const Document&, const RenderOptions&);
RenderFunction render_markdown, render_latex, render_csv, render_html;

std::span<const OutputFormat> get_output_formats() {
  static constexpr auto formats = std::to_array<OutputFormat>({
      {"text", render_text},
      {"markdown", render_markdown},
      {"latex", render_latex},
      {"csv", render_csv, false},
      {"html", render_html},
  });
  return formats;
}

const OutputFormat& find_output_format(std::string_view name) {
  if (normalize_name(name) == "tex") name = "latex";
  if (normalize_name(name) == "md") name = "markdown";
  const std::vector<std::string_view> names{std::from_range,
                                            get_output_formats() | std::views::transform(&OutputFormat::name)};
  return get_output_formats()[parse_choice("format", name, names)];
}

RenderOptions detect_render_options(std::FILE* stream) {
  return {detect_colour(stream), get_line_width(), get_terminal_width(stream)};
}

void print_document(const Document& document, const OutputFormat& format) {
  std::print("{}", format.render(document, detect_render_options()));
}

}  // namespace pqshake::report
