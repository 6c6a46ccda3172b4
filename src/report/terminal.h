#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "report/rich_text.h"

namespace pqshake::report {

enum class Colour : bool { off, on };

/// On for a terminal, unless NO_COLOR is set or TERM is dumb.
[[nodiscard]] Colour detect_colour(std::FILE* stream);
/// `text` with the escape sequences for `tone`.
[[nodiscard]] std::string apply_tone(std::string_view text, Tone tone, Colour colour);

/// The number of terminal columns that `text` occupies.
[[nodiscard]] std::size_t get_display_width(std::string_view text);

/// COLUMNS if it is set, or else the terminal's width. Empty for a pipe or a file.
[[nodiscard]] std::optional<std::size_t> get_terminal_width(std::FILE* stream = stdout);

/// The width for paragraphs and drawings on standard output: the terminal's, clamped to a readable range.
[[nodiscard]] std::size_t get_line_width();

}  // namespace pqshake::report
