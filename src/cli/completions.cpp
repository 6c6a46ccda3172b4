#include <array>
#include <format>

#include "base/groups.h"
#include "base/text.h"
#include "cli/manual.h"
#include "model/settings.h"
#include "model/values.h"

namespace pqshake::cli {
namespace {

std::vector<std::string> list_command_flags(const Command& command) {
  std::vector<std::string> flags{"--help", "--json"};
  for (const Option& option : command.options) {
    const std::string_view name = split_text(option.names, ',').back();
    if (name.starts_with("--")) flags.emplace_back(name);
  }
  for (const Setting& setting : get_all_settings()) {
    if (command.takes_setting && command.takes_setting(setting.key)) flags.push_back(setting.get_flag());
  }
  return flags;
}

/// The format strings of one shell's script.
struct CompletionTemplate {
  std::format_string<std::string, std::string, std::string&> script;      // Commands, groups, cases.
  std::format_string<const std::string_view&, std::string> command_case;  // The command, its flags.
};

constexpr std::array<std::string_view, 3> shells{"bash", "zsh", "fish"};
constexpr std::array<CompletionTemplate, 3> completion_templates{{
    {R"(_pqshake() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} head= choices=
  if ((COMP_CWORD == 1)); then
    choices='{0}'
  elif [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == --group ]]; then
    choices='{1}' head=${{word%"${{word##*,}}"}}
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{2}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -P "$head" -W "$choices" -- "${{word#"$head"}}")
}}
complete -o default -F _pqshake pqshake
)",
     "      {0}) choices='{1}' ;;\n"},
    {R"(#compdef pqshake
if ((CURRENT == 2)); then
  compadd -- {0}
elif [[ $words[CURRENT-1] == --group ]]; then
  _values -s , group {1}
elif [[ $PREFIX == -* ]]; then
  case $words[2] in
{2}  esac
else
  _files
fi
)",
     "    {0}) compadd -- {1} ;;\n"},
    {R"(complete -c pqshake -f -n __fish_use_subcommand -a '{0}'
complete -c pqshake -x -l group -a '{1}'
{2})",
     "complete -c pqshake -n '__fish_seen_subcommand_from {0}; and string match -q -- \"-*\" (commandline -ct)' "
     "-a '{1}'\n"},
}};

ExitStatus print_completions(const Arguments& arguments) {
  const CompletionTemplate& shell =
      completion_templates.at(parse_choice("shell", *arguments.get_value("shell"), shells));
  std::vector<std::string_view> commands;
  std::string cases;
  for (const Command& command : get_sorted_commands()) {
    commands.push_back(command.name);
    cases += std::format(shell.command_case, command.name, join_items(list_command_flags(command), " "));
  }
  std::vector<std::string_view> groups;
  for (const Group& group : get_all_groups()) {
    if (group.source != Group::Implementation::foreign) groups.push_back(group.name);
  }
  return print_text(arguments, std::format(shell.script, join_items(commands, " "), join_items(groups, " "), cases));
}

const CommandRegistration completions_command{{
    .name = "completions",
    .section = Command::Section::set_up,
    .summary = "Print a shell's completions",
    .examples = "source <(pqshake completions bash)",
    .options = {{"shell", "SHELL", "bash, zsh or fish", true}},
    .run = print_completions,
}};

}  // namespace
}  // namespace pqshake::cli
