#include "report/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>

namespace pqshake::report {

Colour detect_colour(std::FILE* stream) {
  const auto get_variable = [](const char* name) {
    return std::string_view{std::getenv(name) ? std::getenv(name) : ""};
  };
  return Colour{::isatty(::fileno(stream)) == 1 && get_variable("NO_COLOR").empty() && get_variable("TERM") != "dumb"};
}

std::string apply_tone(std::string_view text, Tone tone, Colour colour) {
  constexpr std::array codes{0, 2, 1, 32, 31, 33};
  if (colour == Colour::off || tone == Tone::plain || text.empty()) return std::string{text};
  return std::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text);
}

std::size_t get_display_width(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text.size();
  // std::format pads by display width, so its padding tells the width.
  const std::size_t field = text.size() + 1;
  return field - (std::formatted_size(std::dynamic_format("{:{}}"), text, field) - text.size());
}

std::optional<std::size_t> get_terminal_width(std::FILE* stream) {
  const char* columns = std::getenv("COLUMNS");
  if (const std::size_t width = columns ? std::strtoul(columns, nullptr, 10) : 0; width > 0) return width;
  winsize size{};
  if (::ioctl(::fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return size.ws_col;
  return std::nullopt;
}

std::size_t get_line_width() {
  constexpr std::size_t min_width = 64;
  constexpr std::size_t max_width = 100;
  return std::clamp(get_terminal_width().value_or(max_width), min_width, max_width);
}

}  // namespace pqshake::report
