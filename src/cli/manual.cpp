#include "cli/manual.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <print>

#include "base/text.h"
#include "base/version.h"
#include "model/settings.h"
#include "report/json.h"

namespace pqshake::cli {
namespace {

std::string escape_roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    escaped += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : letter == '\'' ? "\\(aq" : std::string{letter};
  }
  return escaped;
}

std::string format_manual_entry(std::string_view term, std::string_view value, std::string_view description) {
  return std::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", escape_roff(term), escape_roff(value),
                     escape_roff(description));
}

std::string format_command_section(const Command& command) {
  std::string text = std::format(".SS {}\n{}\n", command.name, escape_roff(command.summary));
  if (!command.examples.empty()) {
    text += ".PP\n.EX\n";
    for (const std::string_view line : split_text(trim_whitespace(command.examples), '\n'))
      text += escape_roff(line) + '\n';
    text += ".EE\n";
  }
  for (const Option& option : command.options)
    text += format_manual_entry(option.names, option.value_name, option.help);
  return text;
}

std::string format_setting_entry(const Setting& setting) {
  const std::string default_text = setting.get_default_text();
  return format_manual_entry(
      setting.get_flag(), setting.examples,
      std::format("{}{}{}", setting.help, default_text.empty() ? "" : ". Default: ", default_text));
}

ExitStatus print_manual(const Arguments& arguments) {
  std::string page = std::format(R"(.TH PQSHAKE 1 "" "pqshake {}"
.SH NAME
pqshake \- what post-quantum cryptography does to TLS 1.3 connection set-up, and why
.SH SYNOPSIS
.B pqshake
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
Runs real OpenSSL over real Linux TCP across an emulated path, without root.
Results go to standard output, and with \fB\-\-json\fR they are JSON.
Progress and warnings go to standard error.
.SH COMMANDS
)",
                                 get_version());
  for (const Command& command : get_sorted_commands()) page += format_command_section(command);
  page +=
      ".SH SETTINGS\nEach is a flag and a key of a plan file. Commas make a list, and every combination is a cell.\n";
  for (const Setting& setting : get_all_settings()) page += format_setting_entry(setting);
  page += ".SH EXIT STATUS\n0 if done, 1 if the work failed or a check did not hold, 2 for wrong usage or input.\n";
  return print_text(arguments, page);
}

const CommandRegistration manual_command{{
    .name = "manual",
    .section = Command::Section::set_up,
    .summary = "Print the man page",
    .examples = "pqshake manual | man -l -",
    .run = print_manual,
}};

}  // namespace

ExitStatus print_text(const Arguments& arguments, const std::string& text) {
  if (arguments.json) {
    report::print_json({{"text", text}});
  } else {
    std::print("{}", text);
  }
  return ExitStatus::done;
}

}  // namespace pqshake::cli
