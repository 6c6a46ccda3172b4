#include "plan/toml_file.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <format>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "plan/studies.h"

namespace pqshake::plan {
namespace {

constexpr std::size_t max_file_bytes = 4'000'000;
constexpr std::ptrdiff_t max_dots_per_line = 2000;

std::string read_text(const std::filesystem::path& path) {
  if (const auto text = find_built_in_text(path)) return std::string{*text};
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file{std::fopen(path.c_str(), "rb")};
  std::string text(max_file_bytes + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get())) {
    throw InputError{std::format("cannot read {}: {}", path.string(), std::strerror(errno))};
  }
  if (text.starts_with("SQLite format")) {
    throw InputError{std::format("{} is a results file, not TOML", path.string())};
  }
  if (text.size() > max_file_bytes) throw InputError{std::format("{} is over the limit of 4 MB", path.string())};
  if (text.contains('\0')) throw InputError{std::format("{} is not UTF-8 text: save it as UTF-8", path.string())};
  text.shrink_to_fit();
  return text;
}

/// toml++ limits the nesting of values but not of dotted keys, and recurses through the tables that those make.
void check_key_depth(std::string_view text, std::string_view name) {
  for (const std::string_view line : split_text(text, '\n')) {
    if (std::ranges::count(line, '.') <= max_dots_per_line) continue;
    throw InputError{std::format("{} has a key that is nested too deeply, or a line with over {} decimals: break it up",
                                 name, max_dots_per_line)};
  }
}

/// Returns a hint for the common causes of a syntax error in `line`, or an empty string.
std::string_view get_syntax_hint(std::string_view line) {
  if (line.contains('\r')) return "\nLines end in CR alone: save the file with LF or CRLF.";
  if (line.contains("\u00a0")) return "\nThe line has a no-break space, as text from a web page may: type a plain one.";
  if (line.starts_with("```")) return "\nRemove the lines of Markdown's code fence.";
  if (line.contains('=') && line.find_first_of("\"'") == std::string_view::npos) {
    return "\nNames, and values with units, go in straight quotes: rtt = \"50ms\"";
  }
  return "";
}

}  // namespace

TomlFile::TomlFile(const std::filesystem::path& path) : name{path.string()}, text{read_text(path)} {
  check_key_depth(text, name);
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    const auto lines = split_text(text, '\n');
    const std::string_view line = lines.at(std::clamp<std::size_t>(error.source().begin.line, 1, lines.size()) - 1);
    throw InputError{std::format("{}: not valid TOML: {}\n  {}{}", format_location(error.source()), error.description(),
                                 escape_control_characters(line.substr(0, 200)), get_syntax_hint(line))};
  }
}

std::string TomlFile::format_location(const toml::source_region& source) const {
  return std::format("{}:{}", name, source.begin.line);
}

std::string format_scalar(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return format_decimal(number->get());
  if (const auto* boolean = node.as_boolean()) return boolean->get() ? "on" : "off";
  throw InputError{"expected a string or a number here"};
}

}  // namespace pqshake::plan
