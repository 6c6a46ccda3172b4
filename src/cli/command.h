#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace pqshake::cli {

enum class ExitStatus : int { done = 0, failed = 1, bad_input = 2 };

/// A flag (`--keylog`, or `-o,--output`) or, without dashes, a positional argument (`capture`).
struct Option {
  std::string_view names;
  std::string_view value_name;  // Empty for a switch.
  std::string_view help;
  bool required = false;
  bool repeated = false;
};

/// What the user typed. Options are keyed by their long name, without dashes.
struct Arguments {
  std::map<std::string, std::vector<std::string>, std::less<>> options;
  std::map<std::string, std::string> settings;  // Plan key to text, for the setting flags that were given.
  std::string command_line;                     // Quoted for a shell.
  bool json = false;

  [[nodiscard]] bool has_option(std::string_view name) const { return options.contains(name); }
  [[nodiscard]] std::optional<std::string> get_value(std::string_view name) const {
    const auto found = options.find(name);
    if (found == options.end() || found->second.empty()) return std::nullopt;
    return found->second.back();
  }
};

/// Commands describe their flags as plain data, so that one file alone compiles the argument parser.
struct Command {
  enum class Section : int { measure, read_results, bytes, real_networks, set_up };

  std::string_view name;
  Section section;
  std::string_view summary;
  std::string_view examples;  // One on each line.
  std::vector<Option> options;
  /// Plan keys that the command takes as flags. Any other setting is refused. Null if it takes none.
  bool (*takes_setting)(std::string_view key) = nullptr;
  /// For the help: the command's own defaults, by key.
  std::map<std::string_view, std::string_view> setting_defaults;
  bool takes_lists = true;
  /// Prints results to standard output. Throws `InputError` or `Error`.
  ExitStatus (*run)(const Arguments&) = nullptr;
};

[[nodiscard]] inline std::vector<Command>& get_registered_commands() {
  static std::vector<Command> commands;
  return commands;
}

/// By section, and with `run` first.
[[nodiscard]] inline const std::vector<Command>& get_sorted_commands() {
  std::ranges::sort(get_registered_commands(), {},
                    [](const Command& c) { return std::tuple{c.section, c.name != "run", c.name}; });
  return get_registered_commands();
}

/// A command's file defines one at namespace scope.
struct CommandRegistration {
  explicit CommandRegistration(Command command) { get_registered_commands().push_back(std::move(command)); }
};

}  // namespace pqshake::cli
