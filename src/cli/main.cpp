#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <format>
#include <iostream>
#include <print>
#include <span>

#include "base/command_line.h"
#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/command.h"
#include "model/settings.h"
#include "model/values.h"
#include "report/render.h"
#include "report/terminal.h"
#include "workflow/host_checks.h"

namespace pqshake::cli {
namespace {

using ArgumentList = std::span<const std::string>;

constexpr Option json_option{"--json", "", "print JSON"};

report::Document build_command_overview() {
  constexpr std::array sections{"Measure", "Read results", "Follow the bytes", "Real networks and programs", "Set-up"};
  report::Table table{{{}, {}}};
  std::optional<Command::Section> section;
  for (const Command& command : get_sorted_commands()) {
    if (std::exchange(section, command.section) != command.section) {
      table.add_caption();
      table.add_caption({sections.at(static_cast<std::size_t>(command.section)), report::Tone::bold});
    }
    table.add_row({std::format("  {}", command.name), command.summary});
  }
  report::Document document;
  document.add_line(std::format("pqshake {}: what post-quantum cryptography does to TLS 1.3 connection set-up, and why",
                                get_version()));
  document.add_blank_line();
  document.add_line("Usage: pqshake COMMAND [OPTIONS]");
  document.add_table(std::move(table));
  document.add_blank_line();
  document.add_line("Start with 'pqshake run'. 'pqshake COMMAND --help' shows a command's options.");
  return document;
}

const Command& find_command(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : get_registered_commands()) names.push_back(command.name);
  return get_registered_commands().at(parse_choice("command", name, names));
}

/// Parses the flags of one command.
class CommandParser {
 public:
  explicit CommandParser(const Command& command)
      : command_{command}, app_{std::string{command.summary}, std::format("pqshake {}", command.name)} {
    app_.get_formatter()->column_width(28);
    app_.set_help_flag("-h,--help", "print this help");
    for (const Option& option : command.options) add_option(option);
    add_option(json_option);
    for (const Setting& setting : get_all_settings()) {
      if (command.takes_setting && command.takes_setting(setting.key)) add_setting(setting);
    }
    std::string footer = settings_.empty() || !command.takes_lists
                             ? ""
                             : "Commas in a setting make a list, and every combination is a cell.\n\n";
    footer += "Examples:";
    for (const std::string_view line : split_text(trim_whitespace(command.examples), '\n'))
      footer += std::format("\n  {}", line);
    examples_ = command.examples.empty() ? "" : footer + "\n";
  }

  /// Empty if the user asked for help, which has then been printed.
  std::optional<Arguments> parse_arguments(ArgumentList words) {
    std::vector<std::string> reversed = normalize_flags(words);
    std::ranges::reverse(reversed);
    try {
      app_.parse(reversed);
    } catch (const CLI::CallForHelp&) {
      std::print("{}\n\n{}", trim_whitespace(app_.help()), examples_);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw InputError{std::format("{}\nSee 'pqshake {} --help'.", error.what(), command_.name)};
    }
    Arguments arguments;
    for (const auto& [name, option] : options_) {
      if (option->count() > 0) arguments.options[name] = option->results();
    }
    for (const auto& [key, option] : settings_) {
      if (option->count() > 0) arguments.settings[key] = CLI::detail::join(option->results(), ",");
    }
    arguments.json = arguments.has_option("json");
    return arguments;
  }

 private:
  void add_option(const Option& option) {
    const std::string names{option.names};
    const std::string help{option.help};
    const bool is_positional = !names.starts_with('-');
    CLI::Option* added = option.value_name.empty() && !is_positional
                             ? app_.add_flag(names, help)->disable_flag_override()
                             : app_.add_option(names, CLI::callback_t{}, help)
                                   ->type_name(is_positional ? "" : std::string{option.value_name});
    added->required(option.required);
    if (option.repeated) added->take_all();
    if (option.repeated && is_positional) added->expected(1, -1)->allow_extra_args();
    options_.emplace_back(added->get_single_name(), added);
  }

  void add_setting(const Setting& setting) {
    constexpr std::array areas{"Handshake", "Path", "TCP", "QUIC", "Processors", "Sampling"};
    const auto own_default = command_.setting_defaults.find(setting.key);
    const std::string default_text =
        own_default == command_.setting_defaults.end() ? setting.get_default_text() : std::string{own_default->second};
    const std::string help = std::format("{} (e.g. {}{}{})", setting.help, setting.examples,
                                         default_text.empty() ? "" : "; default ", default_text);
    CLI::Option* added =
        app_.add_option((setting.key == "samples" ? "-n," : "") + setting.get_flag(), CLI::callback_t{}, help);
    added->take_all()->group(areas.at(static_cast<std::size_t>(setting.area)));
    settings_.emplace_back(setting.key, added);
  }

  /// The command's own flag that `typed` stands for, whatever its case, `-` and `_`.
  [[nodiscard]] std::pair<std::string, const CLI::Option*> find_flag(std::string_view typed) const {
    std::vector<std::string> flags;
    for (const CLI::Option* option : app_.get_options()) {
      for (const std::string& name : option->get_lnames()) {
        flags.push_back("--" + name);
        if (normalize_name(name) == normalize_name(typed)) return {flags.back(), option};
      }
    }
    if (const Setting* setting = find_setting(typed)) {
      throw InputError{std::format("the setting {} does not apply to '{}'", setting->get_flag(), command_.name)};
    }
    throw make_unknown_name_error("flag", typed, std::vector<std::string_view>(flags.begin(), flags.end()));
  }

  [[nodiscard]] std::vector<std::string> normalize_flags(ArgumentList words) const {
    std::vector<std::string> result;
    while (!words.empty() && words.front() != "--") {
      const std::string& word = std::exchange(words, words.subspan(1)).front();
      // One dash is accepted before a long name: CLI11 would read `-output` as `-o utput`.
      const auto equals = word.find('=');
      const std::string name = word.substr(0, equals);
      if (!word.starts_with("--") && !(name.size() > 2 && app_.get_option_no_throw("-" + name) && name[0] == '-')) {
        result.push_back(word);
        continue;
      }
      const auto [flag, option] = find_flag(name);
      const bool takes_value = option->get_items_expected_min() > 0;
      result.push_back(flag);
      if (equals != std::string::npos && !takes_value) throw InputError{std::format("{} takes no value", flag)};
      if (equals != std::string::npos) {
        result.push_back(word.substr(equals + 1));
      } else if (takes_value) {
        if (words.empty() || words.front().starts_with("--")) throw InputError{std::format("{} needs a value", flag)};
        result.push_back(std::exchange(words, words.subspan(1)).front());
      }
    }
    result.insert(result.end(), words.begin(), words.end());
    return result;
  }

  const Command& command_;
  CLI::App app_;
  std::string examples_;
  std::vector<std::pair<std::string, CLI::Option*>> options_;
  std::vector<std::pair<std::string, CLI::Option*>> settings_;
};

ExitStatus dispatch_command(ArgumentList words) {
  const std::string first = words.empty() ? "help" : normalize_name(words.front());
  if (first == "version" || first == "v") {
    std::print("pqshake {}\n", get_version());
    return ExitStatus::done;
  }
  if (first == "help" || first == "h") {
    if (words.size() > 1)
      return dispatch_command(std::array<std::string, 2>{std::string{find_command(words[1]).name}, "--help"});
    report::print_document(build_command_overview());
    return ExitStatus::done;
  }
  if (words.front().starts_with('-'))
    throw InputError{"the command comes before its flags, as in 'pqshake run --rtt 50ms'"};
  const Command& command = find_command(words.front());
  auto arguments = CommandParser{command}.parse_arguments(words.subspan(1));
  if (!arguments) return ExitStatus::done;
  arguments->command_line = "pqshake";
  for (const std::string& word : words) arguments->command_line += " " + quote_for_shell(word);
  return command.run(*arguments);
}

void flush_output() {
  if (std::cout.flush() && std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return;
  throw Error{std::format("cannot write to standard output: {}", std::strerror(errno))};
}

int print_error(std::string_view message, ExitStatus status) {
  std::fflush(stdout);
  std::string text = report::apply_tone("pqshake: ", report::Tone::bad, report::detect_colour(stderr));
  for (const std::string& line : CLI::detail::split(std::string{message}, '\n'))
    text += escape_control_characters(line) + '\n';
  if (const std::string cause = workflow::explain_access_error(message); !cause.empty()) text += cause + '\n';
  std::fputs(text.c_str(), stderr);
  return static_cast<int>(status);
}

}  // namespace
}  // namespace pqshake::cli

int main(int argc, char** argv) {
  using namespace pqshake::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  try {
    const ExitStatus status = dispatch_command(std::vector<std::string>(argv + 1, argv + argc));
    flush_output();
    return static_cast<int>(status);
  } catch (const pqshake::InputError& error) {
    return print_error(error.what(), ExitStatus::bad_input);
  } catch (const std::exception& error) {
    return print_error(error.what(), ExitStatus::failed);
  }
}
