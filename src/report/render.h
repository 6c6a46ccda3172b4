#pragma once

#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "report/document.h"
#include "report/terminal.h"

namespace pqshake::report {

/// Only the text renderer uses these.
struct RenderOptions {
  Colour colour = Colour::off;
  std::size_t line_width = 100;            // For paragraphs.
  std::optional<std::size_t> table_width;  // Unlimited if empty.
};

/// The colour and the widths that suit `stream`.
[[nodiscard]] RenderOptions detect_render_options(std::FILE* stream = stdout);

[[nodiscard]] std::string render_text(const Document& document, const RenderOptions& options = {});

struct OutputFormat {
  std::string_view name;
  std::string (*render)(const Document&, const RenderOptions&);
  bool has_paragraphs = true;  // If not, a command must print its warnings separately.
};

/// All formats. The first is plain text.
[[nodiscard]] std::span<const OutputFormat> get_output_formats();
/// Throws an `InputError` that lists the formats if `name` is none of them.
[[nodiscard]] const OutputFormat& find_output_format(std::string_view name);

/// Renders `document` to standard output.
void print_document(const Document& document, const OutputFormat& format = get_output_formats().front());

}  // namespace pqshake::report
