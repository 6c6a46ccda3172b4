#include "model/inputs.h"

#include <algorithm>
#include <cstdlib>
#include <format>

#include "base/error.h"
#include "base/text.h"
#include "model/host.h"
#include "model/values.h"

namespace pqshake {
namespace {

namespace fs = std::filesystem;

auto& get_input_files(auto& cell, const Setting& setting) {
  if (setting.area == Setting::Area::path) return cell.path_files;
  return setting.area == Setting::Area::cpu ? cell.profile_files : cell.handshake.files;
}

/// The shell leaves a `~` alone in a plan, and after `,` or `+`.
std::string make_absolute(std::string_view name, const fs::path& directory) {
  const char* home = std::getenv("HOME");
  name = trim_whitespace(name);
  const fs::path path = home && name.starts_with("~/") ? fs::path{home} / name.substr(2) : directory / name;
  return (fs::current_path() / path).lexically_normal();
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

}  // namespace

const InputFile* find_input(const Cell& cell, const Setting& setting) {
  const InputFiles& files = get_input_files(cell, setting);
  const auto found = files.find(setting.key);
  return found == files.end() ? nullptr : &found->second;
}

InputFile* find_input(Cell& cell, const Setting& setting) {
  return const_cast<InputFile*>(find_input(std::as_const(cell), setting));
}

void set_input(Cell& cell, const Setting& setting, InputFile input) {
  InputFiles& files = get_input_files(cell, setting);
  files.erase(std::string{setting.key});
  if (!input.paths.empty()) files.emplace(setting.key, std::move(input));
}

void assign_input_labels(std::span<Cell> cells) {
  const auto get_name = [](const InputFile& input) {
    const std::string& path = input.paths.front();
    return is_server_url(path) ? path : fs::path{path}.filename().string();
  };
  std::map<std::string, std::vector<std::vector<std::string>>> paths_by_name;
  for (const Cell& cell : cells) {
    for_each_input(cell, [&](const Setting& /*setting*/, const InputFile& input) {
      auto& known = paths_by_name[get_name(input)];
      if (!std::ranges::contains(known, input.paths)) known.push_back(input.paths);
    });
  }
  for (Cell& cell : cells) {
    const PerSide<CpuModel> models = cell.cpu;
    for_each_input(cell, [&](const Setting& setting, const InputFile& input) {
      std::string label = get_name(input);
      const auto& known = paths_by_name.at(label);
      if (known.size() > 1) label += std::format("#{}", std::ranges::find(known, input.paths) - known.begin() + 1);
      // The label must not read as a kind of certificate, a factor or a built-in name.
      const bool is_unambiguous = label.find_first_of("./") != std::string::npos && setting.names_file(label);
      setting.parse(cell, is_unambiguous ? label : "./" + label);
    });
    for (const Side side : {Side::client, Side::server}) cell.cpu[side].turns = models[side].turns;
  }
}

std::vector<std::string> resolve_input_paths(std::string_view text, const fs::path& directory) {
  if (text.contains('\n')) throw InputError{"a file's name cannot hold a line break"};
  if (is_server_url(text)) {
    const std::string authority = to_text(parse_host(text, https_port));
    return {"https://" + (authority.ends_with(":443") ? authority.substr(0, authority.rfind(':')) : authority)};
  }
  std::string missing = make_absolute(text, directory);
  if (is_file(missing)) return {missing};
  bool has_found_chain = false;
  for (std::size_t plus = text.find('+'); plus != std::string_view::npos; plus = text.find('+', plus + 1)) {
    std::string chain = make_absolute(text.substr(0, plus), directory);
    std::string key = make_absolute(text.substr(plus + 1), directory);
    if (is_file(chain) && is_file(key)) return {std::move(chain), std::move(key)};
    if (is_file(chain)) {
      missing = key;
      has_found_chain = true;
    } else if (!has_found_chain && (is_file(key) || std::ranges::count(text, '+') == 1)) {
      missing = chain;
    }
  }
  throw InputError{std::format("there is no file {}", quote_text(missing))};
}

std::optional<std::string> find_changed_input(const Cell& one, const Cell& other) {
  std::optional<std::string> change;
  for_each_input(one, [&](const Setting& setting, const InputFile& input) {
    const InputFile* counterpart = find_input(other, setting);
    if (counterpart && !input.has_same_content(*counterpart)) {
      change = std::format("{}: the content of {}", setting.key, setting.print(one));
    }
  });
  for (const Side side : {Side::client, Side::server}) {
    if (one.cpu[side].turns != other.cpu[side].turns) {
      change = std::format("{}_cpu: the times in the CPU profile {}", get_name(side), one.cpu[side].profile);
    }
  }
  return change;
}

}  // namespace pqshake
