#include "workflow/output.h"

#include <unistd.h>

#include <ctime>
#include <format>
#include <iomanip>
#include <sstream>

#include "base/error.h"
#include "store/file_claim.h"
#include "store/journal.h"
#include "tls/credential_file.h"

namespace pqshake::workflow {

OutputFile open_output(const std::filesystem::path& path, IfExists if_exists, const InputPaths& inputs) {
  // These checks come first, since "replace it with --force" would be bad advice.
  if (if_exists != IfExists::number) {
    const OutputFile forced{path, IfExists::replace};
    for (const std::filesystem::path& input : inputs) {
      if (std::error_code ignored; !std::filesystem::is_regular_file(input, ignored) || !forced.is_same_file(input))
        continue;
      throw InputError{std::format("cannot write {}: it is also an input of this command; specify another output path",
                                   path.string())};
    }
    if (forced.would_replace_content()) {
      if (tls::holds_private_key(path)) {
        throw InputError{
            std::format("cannot write {}: it holds a private key; specify another output path", path.string())};
      }
      std::ignore = store::lock_file(path);
    }
  }
  OutputFile output{path, if_exists};
  if (output.is_standard_output()) check_syscall(::dup2(STDERR_FILENO, STDOUT_FILENO), "redirect standard output");
  return output;
}

bool OutputRequest::has_existing_results() const {
  return is_continued && path && std::filesystem::exists(*path) && !std::filesystem::is_empty(*path);
}

OutputFile open_results_output(const OutputRequest& request, InputPaths inputs, std::string_view stem,
                               std::string_view suffix) {
  if (request.path) {
    inputs.append_range(request.protected_paths);
    const bool is_empty_leftover = request.is_continued && std::filesystem::exists(*request.path);
    OutputFile output = open_output(*request.path, is_empty_leftover ? IfExists::replace : request.if_exists, inputs);
    if (!output.is_stream()) store::check_journal_names(*request.path);
    return output;
  }
  const std::time_t time = std::time(nullptr);
  std::ostringstream timestamp;
  timestamp << std::put_time(std::localtime(&time), "%Y%m%d-%H%M%S");
  return {std::format("{}-{}{}.sqlite", stem, timestamp.view(), suffix), IfExists::number};
}

}  // namespace pqshake::workflow
