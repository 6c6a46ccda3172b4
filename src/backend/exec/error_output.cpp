#include "backend/exec/error_output.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

#include "base/text.h"

namespace pqshake::exec {
namespace {

constexpr std::size_t max_error_line_count = 8;
constexpr std::size_t max_error_line_bytes = 500;
constexpr std::size_t max_summary_phrase_count = 2;
constexpr std::size_t max_identifier_bytes = 64;
constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view constant_characters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
constexpr std::string_view type_name_characters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.$";

constexpr auto error_markers = std::to_array<std::string_view>(
    {"curl: (", ":error:", "verify error:", ":errno=", "panic: ", "fatal error: ", "tls: ", "x509: ", "code: '"});
constexpr auto failure_words = std::to_array<std::string_view>(
    {"error", "fail", "fatal", "exception", "refused", "denied", "not found", "cannot", "unable", "timed out"});
// Stack frames, curl's advice and s_client's session dump use those words too.
constexpr auto boilerplate_prefixes = std::to_array<std::string_view>(
    {"at ", "File \"", "throw ", "Emitted '", "curl failed to verify", "Verify return code:", "Verification error:"});

// Messages of Java, Go, Node.js, Python, curl and the C library. OpenSSL's come from its own tables.
constexpr auto runtime_error_phrases = std::to_array<std::string_view>({
    "unable to find valid certification path",
    "pkix path validation failed",
    "no subject alternative",
    "no name matching",
    "exceeds the maximum allowed size",
    "remote host terminated the handshake",
    "no appropriate protocol",
    "certificate signed by unknown authority",
    "certificate is not valid for any names",
    "protocol version not supported",
    "does not match certificate's altnames",
    "no alternative certificate subject name matches",
    "handshake failure",
    "bad certificate",
    "certificate required",
    "certificate unknown",
    "unknown ca",
    "unknown certificate authority",
    "protocol version",
    "unrecognized name",
    "no application protocol",
    "empty reply from server",
    "socket hang up",
    "unexpected eof",
    "connection reset",
    "connection refused",
    "broken pipe",
    "timed out",
    "i/o timeout",
    "deadline exceeded",
    "no such file or directory",
    "permission denied",
});

bool contains_any(std::string_view text, std::span<const std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.contains(part); });
}

std::string_view take_prefix(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_first_not_of(characters));
}

/// The run of `characters` that follows the first `marker`.
std::string_view find_token_after(std::string_view line, std::string_view marker, std::string_view characters) {
  const std::size_t index = line.find(marker);
  return index == std::string_view::npos ? "" : take_prefix(line.substr(index + marker.size()), characters);
}

/// The exception type that opens `line`, without its package. Empty if there is none.
std::string_view find_exception_type(std::string_view line) {
  if (const auto end = line.find("\" "); line.starts_with("Exception in thread \"") && end != std::string_view::npos) {
    line.remove_prefix(end + 2);
  }
  for (const std::string_view prefix : {"Caused by: ", "[cause]: ", "cause: ", "Uncaught ", "["}) {
    if (line.starts_with(prefix)) line.remove_prefix(prefix.size());
  }
  const std::string_view name = take_prefix(line, type_name_characters);
  const std::string_view rest = line.substr(name.size());
  if (!name.ends_with("Exception") && !name.ends_with("Error")) return {};
  if (!rest.empty() && !rest.starts_with(':') && !rest.starts_with(" [")) return {};
  return name.substr(name.find_last_of(".$") + 1);
}

bool is_boilerplate(std::string_view line) {
  return std::ranges::any_of(boilerplate_prefixes, [&](std::string_view prefix) { return line.starts_with(prefix); });
}

bool mentions_failure(std::string_view line) {
  return !is_boilerplate(line) && contains_any(to_lower_case(line), failure_words);
}

struct OutputLine {
  std::string_view text;
  bool is_error_report = false;  // It has the format in which a known runtime reports an error.
};

std::vector<OutputLine> parse_output_lines(std::string_view output) {
  std::vector<OutputLine> lines;
  bool is_in_traceback = false;
  for (const auto piece : std::views::split(output, '\n')) {
    const std::string_view raw{piece};
    std::string_view text = trim_whitespace(raw);
    // A progress meter returns to the start of its line, or has curl's error appended.
    text = trim_whitespace(text.substr(text.rfind('\r') + 1));
    if (const std::size_t index = text.find("curl: ("); index != std::string_view::npos) text.remove_prefix(index);
    if (text.empty()) continue;
    text = text.substr(0, max_error_line_bytes);

    // Python indents the frames of a traceback, and ends it with the exception.
    const bool is_frame = is_in_traceback && raw.starts_with(' ');
    const bool is_report = is_in_traceback || contains_any(text, error_markers) || !find_exception_type(text).empty();
    lines.push_back({text, is_report && !is_frame && !is_boilerplate(text)});
    is_in_traceback = is_frame || text.starts_with("Traceback (most recent call last)");
  }
  return lines;
}

/// In lower case, longest first.
std::vector<std::string> list_error_phrases() {
  std::vector<std::string> phrases{runtime_error_phrases.begin(), runtime_error_phrases.end()};
  const auto add_phrase = [&](const char* text) {
    if (text != nullptr && std::string_view{text}.contains(' ')) phrases.push_back(to_lower_case(text));
  };
  constexpr int max_verification_code = 127;
  constexpr int max_reason_code = SSL_AD_REASON_OFFSET + UINT8_MAX;
  OPENSSL_init_ssl(OPENSSL_INIT_LOAD_SSL_STRINGS, nullptr);
  for (int code = 1; code <= max_verification_code; ++code) add_phrase(X509_verify_cert_error_string(code));
  for (int code = 1; code <= max_reason_code; ++code)
    add_phrase(ERR_reason_error_string(ERR_PACK(ERR_LIB_SSL, 0, code)));
  std::ranges::stable_sort(phrases, std::greater{}, &std::string::size);
  return phrases;
}

/// Java prints an alert as `handshake_failure`, and OpenSSL before 3.0 wrote `self signed`.
std::string normalize_message(std::string_view text) {
  std::string normalized = to_lower_case(text);
  std::ranges::replace_if(normalized, [](char letter) { return letter == '_' || letter == '-'; }, ' ');
  return normalized;
}

std::string find_error_identifier(std::string_view line) {
  if (const auto code = find_token_after(line, "curl: (", decimal_digits); !code.empty()) {
    return std::format("curl error {}", code.substr(0, 3));
  }
  std::string_view identifier = find_exception_type(line);
  if (line.starts_with("code: '")) {
    const std::string_view code = find_token_after(line, "code: '", constant_characters);
    if (line.contains(std::format("'{}'", code))) identifier = code;
  }
  return std::string{identifier == "Error" || identifier.size() > max_identifier_bytes ? "" : identifier};
}

}  // namespace

std::vector<std::string> select_error_lines(std::string_view output) {
  const std::vector<OutputLine> lines = parse_output_lines(output);
  std::vector<std::string> selected;
  // From the end, since a server's output also covers earlier connections.
  const auto select_lines = [&](const auto& is_selected) {
    for (const OutputLine& line : lines | std::views::reverse) {
      if (selected.size() == max_error_line_count) break;
      if (is_selected(line) && !std::ranges::contains(selected, line.text)) selected.emplace_back(line.text);
    }
  };
  if (std::ranges::any_of(lines, &OutputLine::is_error_report)) {
    select_lines([&](const OutputLine& line) {
      return line.is_error_report || (&line == &lines.back() && mentions_failure(line.text));
    });
  } else {
    // An unknown format: the last lines, of which half give way to earlier ones that mention a failure.
    const auto is_recent = [&](const OutputLine& line, std::size_t count) {
      return static_cast<std::size_t>(&lines.back() - &line) < count;
    };
    const bool has_earlier_failure = std::ranges::any_of(lines, [&](const OutputLine& line) {
      return !is_recent(line, max_error_line_count) && mentions_failure(line.text);
    });
    select_lines([&](const OutputLine& line) {
      if (!has_earlier_failure) return is_recent(line, max_error_line_count);
      return is_recent(line, max_error_line_count / 2) || mentions_failure(line.text);
    });
  }
  std::ranges::reverse(selected);
  return selected;
}

std::string summarize_error(std::string_view output) {
  static const std::vector<std::string> known_phrases = list_error_phrases();
  std::string identifier;
  std::vector<std::string> phrases;
  for (const std::string& line : select_error_lines(output)) {
    if (identifier.empty()) identifier = find_error_identifier(line);
    // Go's message for a host name mismatch has no fixed text but this.
    const std::string message =
        line.contains("x509: certificate is valid for") ? "hostname mismatch" : normalize_message(line);
    const auto phrase = std::ranges::find_if(
        known_phrases, [&](const std::string& known) { return message.contains(normalize_message(known)); });
    if (phrase != known_phrases.end() && phrases.size() < max_summary_phrase_count &&
        !std::ranges::contains(phrases, *phrase)) {
      phrases.push_back(*phrase);
    }
  }
  if (!identifier.empty()) phrases.insert(phrases.begin(), identifier);
  return join_items(phrases, ", ");
}

}  // namespace pqshake::exec
