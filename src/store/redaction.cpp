#include "store/redaction.h"

#include <toml++/toml.h>

#include <format>
#include <map>
#include <set>
#include <sstream>

#include "base/command_line.h"
#include "base/text.h"
#include "model/inputs.h"

namespace pqshake::store {
namespace {

class PseudonymMap {
 public:
  explicit PseudonymMap(std::string_view stem) : stem_{stem} {}

  void replace_names(std::string& name) {
    name = std::format("{}-{}", stem_, numbers_.try_emplace(name, numbers_.size() + 1).first->second);
  }

 private:
  std::string_view stem_;
  std::map<std::string, std::size_t> numbers_;
};

/// Removes the directories from a file setting's value, or from a list of values.
/// A directory's name may hold a plus sign or a comma, so only the cells can tell which parts are names of files.
std::string redact_file_value(std::string_view value, std::span<const Cell> cells) {
  if (!value.contains('/')) return std::string{value};
  std::set<std::string, std::less<>> file_names;
  for (const Cell& cell : cells) {
    for_each_input(cell, [&](const Setting& /*setting*/, const InputFile& input) {
      if (is_server_url(input.paths.front())) return;
      for (const std::filesystem::path path : input.paths) file_names.insert(path.filename());
    });
  }
  std::vector<std::string> values;
  for (const std::string_view item : split_text(value, ',')) {
    if (is_server_url(item)) {
      values.emplace_back("https://HOST");
      continue;
    }
    std::vector<std::string_view> names;
    for (const std::string_view part : split_text(item, '+')) {
      if (const auto name = part.substr(part.rfind('/') + 1); file_names.contains(name)) names.push_back(name);
    }
    values.push_back(!names.empty() ? join_items(names, "+") : item.contains('/') ? "./FILE" : std::string{item});
  }
  return join_items(values, ",");
}

void redact_node(toml::node& node, bool is_file_setting, std::span<const Cell> cells) {
  if (toml::table* table = node.as_table()) {
    for (auto&& [key, child] : *table) {
      const Setting* setting = find_setting(key.str());
      redact_node(child, setting && setting->names_file, cells);
    }
  } else if (toml::array* list = node.as_array()) {
    for (toml::node& element : *list) redact_node(element, is_file_setting, cells);
  } else if (auto* text = node.as_string(); text && is_file_setting) {
    *text = redact_file_value(text->get(), cells);
  }
}

/// Returns the plan file's text without comments or directories.
std::string redact_plan_text(const Plan& plan) {
  toml::table root = toml::parse(plan.text);
  redact_node(root, false, plan.cells);
  std::ostringstream text;
  text << toml::toml_formatter{root, toml::format_flags::allow_unicode_strings} << '\n';
  return text.str();
}

/// `flag` is empty for a positional argument.
std::string redact_argument(std::string_view flag, const std::string& value, const RunHeader& header) {
  const std::string name = normalize_name(flag);
  if (name == "server" || name == "client") return "COMMAND";
  if (name == "target" || name == "host" || (name == "sni" && header.source == RunKind::target)) return "HOST";
  const Setting* setting = find_setting(name);
  if (setting && setting->names_file) return redact_file_value(value, header.plan.cells);
  return setting || name == "shard" ? value : std::filesystem::path{value}.filename().string();
}

std::string redact_command_line(std::string_view command_line, const RunHeader& header) {
  std::vector<std::string> words;
  std::string flag;
  for (std::string& word : split_shell_words(command_line)) {
    const bool takes_command = normalize_name(flag) == "server" || normalize_name(flag) == "client";
    const std::size_t equals = word.find('=');
    if (!word.starts_with('-') || takes_command) {
      word = redact_argument(std::exchange(flag, {}), word, header);
    } else if (word.find('/') < equals) {
      word = word.substr(0, 2) + redact_argument({}, word, header);  // -oDIRECTORY/FILE
      flag.clear();
    } else if (equals != std::string::npos) {
      word = word.substr(0, equals + 1) + redact_argument(word.substr(0, equals), word.substr(equals + 1), header);
      flag.clear();
    } else {
      flag = word;
    }
    words.push_back(quote_for_shell(word));
  }
  return join_items(words, " ");
}

/// Gives a pseudonym to each server whose chain was cloned, in the cells and in the keys of the environment.
void redact_chain_servers(std::span<Cell> cells, std::span<RunSession> sessions) {
  PseudonymMap servers{"https://server"};
  for (Cell& cell : cells) {
    std::string& label = cell.handshake.cert;
    if (!is_server_url(label)) continue;
    const std::string prefix = "(" + label;
    servers.replace_names(label);
    for (RunSession& session : sessions) {
      for (auto& [key, value] : session.environment) {
        const std::size_t start = std::min(key.find(prefix + ","), key.find(prefix + " "));
        if (start != std::string::npos) key.replace(start, prefix.size(), "(" + label);
      }
    }
  }
}

}  // namespace

void redact_run(RunHeader& header, std::span<RunSession> sessions) {
  redact_chain_servers(header.plan.cells, sessions);
  PseudonymMap hosts{"host"};
  for (RunSession& session : sessions) {
    hosts.replace_names(session.host);
    session.command_line = redact_command_line(session.command_line, header);
    std::erase_if(session.environment, [](const auto& fact) { return fact.first == "target_address"; });
  }
  if (!header.plan.text.empty()) header.plan.text = redact_plan_text(header.plan);
  if (header.source == RunKind::exec) header.peer = "an external client and server";
  if (header.source != RunKind::target) return;
  header.peer = "a remote server";
  PseudonymMap servers{"server"};
  for (Cell& cell : header.plan.cells) {
    std::string& name = cell.handshake.sni;
    if (!name.empty() && name != "localhost" && !name.ends_with(HandshakeSpec{}.sni)) servers.replace_names(name);
  }
}

}  // namespace pqshake::store
