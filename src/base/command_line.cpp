#include "base/command_line.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"

namespace pqshake {
namespace {

constexpr std::string_view removed_marker = "REMOVED";
constexpr int max_nesting_depth = 8;

struct ShellWord {
  std::string_view source;  // With its quotes.
  std::string value;
};

std::vector<ShellWord> scan_words(std::string_view command) {
  std::vector<ShellWord> words;
  const auto is_space = [&](std::size_t index) {
    return std::isspace(static_cast<unsigned char>(command[index])) != 0;
  };
  for (std::size_t index = 0; index < command.size(); ++index) {
    if (is_space(index)) continue;
    const std::size_t begin = index;
    std::string value;
    for (char quote = 0; index < command.size() && (quote != 0 || !is_space(index)); ++index) {
      const char letter = command[index];
      if (letter == '\\' && quote != '\'' && index + 1 < command.size()) {
        value += command[++index];
      } else if (quote == 0 ? letter == '\'' || letter == '"' : letter == quote) {
        quote = quote == 0 ? letter : '\0';
      } else {
        value += letter;
      }
    }
    words.push_back({command.substr(begin, index - begin), std::move(value)});
  }
  return words;
}

/// For an option, a header or a variable.
bool is_credential_name(std::string_view name) {
  constexpr auto parts = std::to_array<std::string_view>(
      {"pass", "secret", "token", "bearer", "auth", "cookie", "apikey", "accesskey", "credential", "psk"});
  const std::string folded_name = normalize_name(name);
  if (name.contains('/') || name.contains('.') || folded_name.starts_with("pskidentity")) return false;
  return name == "-u" || name == "-U" || (name.starts_with("--") && folded_name.ends_with("user")) ||
         std::ranges::any_of(parts, [&](std::string_view part) { return folded_name.contains(part); });
}

std::string remove_url_secrets(std::string word) {
  const std::size_t scheme_end = word.find("://");
  const bool has_scheme = scheme_end != std::string::npos;
  const std::size_t authority = has_scheme ? scheme_end + 3 : 0;
  // Without a scheme, a question mark may be the shell's.
  const std::size_t query = word.find_first_of(has_scheme ? "?#" : "?", authority);
  if (query != std::string::npos && query > 0 && word[query - 1] != '$' && query + 1 < word.size()) word.erase(query);
  const std::size_t user_end = word.rfind('@', word.find('/', authority));
  if (user_end != std::string::npos && user_end > authority && (has_scheme || word.find(':') < user_end)) {
    word.erase(authority, user_end + 1 - authority);
  }
  return word;
}

std::string clean_command(std::string_view command, int depth);

std::string clean_word(const std::string& word, bool is_command, int depth) {
  const std::size_t separator = word.find_first_of("=: ");
  if (separator != std::string::npos && word[separator] != ' ' && is_credential_name(word.substr(0, separator))) {
    // An option's value may be a command that starts with an assignment. Its other words are kept.
    if (word[separator] == ':' || word.starts_with('-') || !word.contains(' ') || !is_command) {
      return word.substr(0, separator + 1).append(removed_marker);
    }
  }
  if (word.starts_with("-u") && word.contains(':')) return std::string{"-u"}.append(removed_marker);
  if (word.find_first_of(" \t\n") == std::string::npos) return remove_url_secrets(word);
  if (depth == max_nesting_depth) return std::string{removed_marker};
  const std::size_t value_begin = word.starts_with("--") && word[separator] == '=' ? separator + 1 : 0;
  return word.substr(0, value_begin) + clean_command(std::string_view{word}.substr(value_begin), depth + 1);
}

std::string clean_command(std::string_view command, int depth) {
  std::string result;
  std::size_t copied_size = 0;
  bool is_credential = false;
  bool follows_option = false;
  for (const auto& [source, value] : scan_words(command)) {
    const std::string cleaned = is_credential && !value.starts_with('-') ? std::string{removed_marker}
                                                                         : clean_word(value, follows_option, depth);
    follows_option = value.starts_with('-') && !value.contains('=');
    is_credential = follows_option && is_credential_name(value);
    if (cleaned == value) continue;
    const auto offset = static_cast<std::size_t>(source.data() - command.data());
    result.append(command.substr(copied_size, offset - copied_size)).append(quote_for_shell(cleaned));
    copied_size = offset + source.size();
  }
  return result.append(command.substr(copied_size));
}

}  // namespace

std::string quote_for_shell(std::string_view word) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) || std::string_view{"%+,-./:=@_"}.contains(c); };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string{word};
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string{"'\\''"} : std::string{letter};
  return quoted + "'";
}

std::vector<std::string> split_shell_words(std::string_view command) {
  return scan_words(command) | std::views::transform(&ShellWord::value) | std::ranges::to<std::vector>();
}

std::string remove_credentials(std::string_view command) { return clean_command(command, 0); }

}  // namespace pqshake
