#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pqshake {

/// `word` as a POSIX shell reads it back.
[[nodiscard]] std::string quote_for_shell(std::string_view word);

/// The words of a shell command, with their quotes removed and nothing expanded.
[[nodiscard]] std::vector<std::string> split_shell_words(std::string_view command);

/// `command` without the queries and user names of URLs, and without the values of the options, headers and variables
/// that usually hold credentials. Commands nested in quotes are cleaned too.
[[nodiscard]] std::string remove_credentials(std::string_view command);

}  // namespace pqshake
