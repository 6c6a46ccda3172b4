#include "cli/destination.h"

#include <print>

#include "base/command_line.h"
#include "base/error.h"
#include "base/text.h"

namespace pqshake::cli {
namespace {

/// Every argument that could name a file which the command reads, the words of `exec`'s commands included.
InputPaths list_argument_paths(const Arguments& arguments) {
  InputPaths paths;
  for (const auto& [name, values] : arguments.options) {
    if (name == "output" || name == "pcap") continue;
    paths.append_range(values);
    if (name != "server" && name != "client") continue;
    for (const std::string& word : split_shell_words(values.back()))
      paths.emplace_back(word.substr(word.find('=') + 1));
  }
  return paths;
}

}  // namespace

OutputFile open_output(const Arguments& arguments, const std::filesystem::path& path, IfExists if_exists,
                       InputPaths inputs) {
  inputs.append_range(list_argument_paths(arguments));
  return workflow::open_output(path, if_exists, inputs);
}

IfExists get_force_policy(const Arguments& arguments) {
  return arguments.has_option("force") ? IfExists::replace : IfExists::refuse;
}

std::optional<OutputFile> open_capture_output(const Arguments& arguments, const InputPaths& inputs) {
  return arguments.get_value("pcap").transform(
      [&](const std::string& path) { return open_output(arguments, path, get_force_policy(arguments), inputs); });
}

workflow::OutputRequest parse_output_request(const Arguments& arguments) {
  if (arguments.has_option("continue") && arguments.has_option("force")) {
    throw InputError{"--continue keeps a file and --force replaces it: choose one"};
  }
  return {.path = arguments.get_value("output"),
          .if_exists = get_force_policy(arguments),
          .is_continued = arguments.has_option("continue"),
          .protected_paths = list_argument_paths(arguments)};
}

void deliver_results(workflow::ResultsOutput& output) {
  std::fflush(stdout);
  const auto [path, notices] = output.deliver_file();
  for (const std::string& notice : notices) std::print(stderr, "{}\n", escape_control_characters(notice));
  print_saved_message(path);
}

void print_saved_message(const std::filesystem::path& path) {
  std::fflush(stdout);
  std::print(stderr, "Saved in {}\n", escape_control_characters(path.string()));
}

}  // namespace pqshake::cli
