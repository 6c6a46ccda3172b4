#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pqshake::exec {

/// The lines of a program's output that give the cause of its failure, or its last lines if none is recognized.
/// At most 8 lines of 500 bytes, as the program wrote them: they are neither safe to print nor to share.
[[nodiscard]] std::vector<std::string> select_error_lines(std::string_view output);

/// The error codes, exception types and standard messages in those lines: `curl error 60, self-signed certificate`.
/// It copies no free text, so it holds no host name, path or command. Empty if nothing is recognized.
[[nodiscard]] std::string summarize_error(std::string_view output);

}  // namespace pqshake::exec
