#include "plan/cpu_profile.h"

#include <algorithm>
#include <array>
#include <bit>
#include <format>
#include <map>
#include <set>
#include <sstream>

#include "base/text.h"
#include "model/inputs.h"
#include "model/settings.h"
#include "model/values.h"
#include "plan/axes.h"
#include "plan/combinations.h"
#include "plan/toml_file.h"

namespace pqshake::plan {
namespace {

constexpr std::string_view format_version = "1";
constexpr std::size_t max_turn_count = 10'000;

constexpr auto entry_keys = std::to_array<std::string_view>(
    {"client", "server", "group", "also_offer", "server_groups", "cert", "client_cert", "chain", "rekey", "issuers",
     "cert_profile", "scts", "ocsp_stapling", "merkle_cert", "cert_compression", "mode", "response"});
constexpr std::size_t side_key_count = 2;  // The first keys, in the order of `Side`. The rest are settings.

constexpr std::string_view digest_suffix = "_sha256";  // After `cert` and `client_cert`.

std::string get_base_names(const Cell& cell, const Setting& setting) {
  const InputFile* input = find_input(cell, setting);
  const std::string text = setting.print(cell);
  const auto paths = input ? input->paths : split_text(text, '+') | std::ranges::to<std::vector<std::string>>();
  if (is_server_url(paths.front())) return paths.front();
  return join_items(
      paths | std::views::transform([](const std::filesystem::path& path) { return "./" + path.filename().string(); }),
      "+");
}

/// The settings that identify an entry. File paths are reduced to their base names.
std::vector<SettingText> list_key_settings(const HandshakeSpec& handshake) {
  const Cell cell{.handshake = handshake};
  auto texts = get_setting_texts(cell);
  std::erase_if(texts, [](const SettingText& text) {
    const std::string_view key = text.setting->key;
    const bool always_shown = key == "cert" || key == "mode";
    return std::ranges::count(entry_keys, key) == 0 || (!always_shown && text.text == text.setting->get_default_text());
  });
  for (auto& [setting, text] : texts) {
    if (setting->names_file && setting->names_file(text)) text = get_base_names(cell, *setting);
  }
  return texts;
}

/// Empty unless the setting is a chain whose content is known.
std::string get_digest(const HandshakeSpec& handshake, const Setting& setting) {
  const auto found = handshake.files.find(setting.key);
  return found == handshake.files.end() ? "" : found->second.sha256;
}

std::string format_toml_string(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter{toml::value<std::string>{text}, toml::format_flags::allow_unicode_strings};
  return out.str();
}

TurnCosts read_turns(const toml::node& node) {
  const toml::array* list = node.as_array();
  if (!list || list->empty() || list->size() > max_turn_count) {
    throw InputError{R"(expected a list with the time of each turn, such as ["120us", "1.5ms"])"};
  }
  TurnCosts turns;
  for (const toml::node& turn : *list) turns.push_back(parse_turn_cost(format_scalar(turn)));
  return turns;
}

CpuProfile::Entry read_entry(const TomlFile& file, const toml::table& table) {
  CpuProfile::Entry entry;
  Cell cell{.handshake = {.provider = "any"}};  // The device may have had another provider's groups.
  std::set<std::size_t> seen;
  std::map<std::string, std::string> digests;
  for (const auto& [key, node] : table) {
    add_error_context(file.format_location(node.source()), [&] {
      for (const std::string setting_key : {"cert", "client_cert"}) {
        if (normalize_name(key.str()) != normalize_name(setting_key + std::string{digest_suffix})) continue;
        digests[setting_key] = to_lower_case(trim_whitespace(format_scalar(node)));
        return;
      }
      const std::size_t index = parse_choice("key", key.str(), entry_keys);
      if (!seen.insert(index).second) throw InputError{std::format("{} is given twice", entry_keys.at(index))};
      if (index < side_key_count) {
        entry.turns.values.at(index) = read_turns(node);
      } else {
        find_setting(key.str())->parse(cell, trim_whitespace(format_scalar(node)));
      }
    });
  }
  if (cell.handshake.shares.empty() || entry.turns[Side::client].empty() || entry.turns[Side::server].empty()) {
    throw InputError{std::format("{}: an entry needs group, client and server", file.format_location(table.source()))};
  }
  for (const auto& [key, digest] : digests) {
    const Setting& setting = *find_setting(key);
    set_input(cell, setting,
              {split_text(setting.print(cell), '+') | std::ranges::to<std::vector<std::string>>(), digest});
  }
  normalize_cell(cell);
  entry.handshake = std::move(cell.handshake);
  entry.handshake.provider.clear();
  return entry;
}

std::vector<CpuProfile::Entry> read_entries(const TomlFile& file, const toml::array& list) {
  std::vector<CpuProfile::Entry> entries;
  std::set<std::string> keys;
  for (const toml::node& node : list) {
    entries.push_back(read_entry(file, *node.as_table()));
    if (!keys.insert(make_profile_key(entries.back().handshake)).second) {
      throw InputError{std::format("{}: a second entry for {}", file.format_location(node.source()),
                                   format_profile_flags(entries.back().handshake))};
    }
  }
  return entries;
}

std::string format_turns(const TurnCosts& turns) {
  return std::format(
      "[{}]",
      join_items(turns | std::views::transform([](TurnCost turn) { return format_toml_string(to_text(turn)); }), ", "));
}

std::string format_entry(const CpuProfile::Entry& entry) {
  std::string text = "\n[[entry]]\n";
  for (const auto& [setting, value] : list_key_settings(entry.handshake)) {
    text += std::format("{} = {}\n", setting->key, format_toml_string(value));
    if (const std::string digest = get_digest(entry.handshake, *setting); !digest.empty()) {
      text += std::format("{}{} = {}\n", setting->key, digest_suffix, format_toml_string(digest));
    }
  }
  for (std::size_t side = 0; side < side_key_count; ++side) {
    text += std::format("{} = {}\n", entry_keys.at(side), format_turns(entry.turns.values.at(side)));
  }
  return text;
}

/// toml++ counts lines and code points, from 1.
std::size_t find_byte_offset(std::string_view text, toml::source_position position) {
  std::size_t offset = 0;
  for (auto line = position.line; line > 1; --line) offset = text.find('\n', offset) + 1;
  for (auto column = position.column; column > 1 && offset < text.size(); --column) {
    offset += std::max(1, std::countl_one(static_cast<unsigned char>(text[offset])));
  }
  return offset;
}

}  // namespace

std::string make_profile_key(const HandshakeSpec& handshake) {
  std::string key;
  for (const auto& [setting, text] : list_key_settings(handshake)) {
    const std::string digest = get_digest(handshake, *setting);
    key += std::format("{}={}\n", setting->key, digest.empty() ? text : digest);
  }
  return key;
}

std::string format_profile_flags(const HandshakeSpec& handshake) {
  std::vector<std::string> flags;
  for (const auto& [setting, text] : list_key_settings(handshake)) flags.push_back(setting->get_flag() + " " + text);
  return join_items(flags, " ");
}

std::string to_toml(const CpuProfile& profile) {
  std::string text = std::format(
      "# Processor time of each side's turns, for pqshake's client_cpu and server_cpu.\nformat = {}\n\n[device]\n",
      format_version);
  for (const auto& [key, value] : profile.device)
    text += std::format("{} = {}\n", format_toml_string(key), format_toml_string(value));
  for (const CpuProfile::Entry& entry : profile.entries) text += format_entry(entry);
  return text;
}

std::string update_profile_text(const std::filesystem::path& path, std::span<const CpuProfile::Entry> entries) {
  const TomlFile file{path};
  std::map<std::string, const toml::table*> tables;
  for (const auto& [key, node] : file.root) {
    if (normalize_name(key.str()) != "entry" || !node.is_array_of_tables()) continue;
    for (const toml::node& table : *node.as_array()) {
      if (table.as_table()->is_inline())
        throw InputError{
            std::format("{}: --add needs each entry under a line [[entry]]", file.format_location(table.source()))};
      tables[make_profile_key(read_entry(file, *table.as_table()).handshake)] = table.as_table();
    }
  }
  std::string text = file.text.ends_with('\n') ? file.text : file.text + '\n';
  std::map<std::size_t, std::pair<std::size_t, std::string>, std::greater<>> replacements;  // The last one first.
  for (const CpuProfile::Entry& entry : entries) {
    const auto table = tables.find(make_profile_key(entry.handshake));
    if (table == tables.end()) {
      text += format_entry(entry);
      continue;
    }
    for (const auto& [key, node] : *table->second) {
      const auto side =
          static_cast<std::size_t>(std::ranges::find(entry_keys, normalize_name(key.str())) - entry_keys.begin());
      if (side >= side_key_count) continue;
      const std::size_t begin = find_byte_offset(text, node.source().begin);
      replacements[begin] = {find_byte_offset(text, node.source().end) - begin,
                             format_turns(entry.turns.values.at(side))};
    }
  }
  for (const auto& [begin, replacement] : replacements) text.replace(begin, replacement.first, replacement.second);
  return text;
}

CpuProfile read_cpu_profile(const std::filesystem::path& path) {
  const TomlFile file{path};
  CpuProfile profile;
  for (const auto& [key, node] : file.root) {
    const std::string word = normalize_name(key.str());
    const std::string location = file.format_location(node.source());
    if (word == "entry" && node.is_array_of_tables()) {
      profile.entries = read_entries(file, *node.as_array());
    } else if (word == "device" && node.is_table()) {
      for (const auto& [name, value] : *node.as_table()) {
        profile.device.emplace_back(name.str(), add_error_context(location, [&] { return format_scalar(value); }));
      }
    } else if (word != "format") {
      throw InputError{std::format("{}: unexpected {}: a CPU profile has format, [device] and [[entry]]", location,
                                   quote_text(key.str()))};
    } else if (add_error_context(location, [&] { return format_scalar(node); }) != format_version) {
      throw InputError{std::format("{}: this pqshake reads CPU profiles of format {}", location, format_version)};
    }
  }
  if (profile.entries.empty())
    throw InputError{std::format("{} has no [[entry]]: 'pqshake calibrate' writes a profile", file.name)};
  return profile;
}

void attach_cpu_profiles(std::span<Cell> cells) {
  std::map<std::string, std::map<std::string, PerSide<TurnCosts>>> profiles;
  for (Cell& cell : cells) {
    for (const Side side : {Side::client, Side::server}) {
      CpuModel& cpu = cell.cpu[side];
      if (cpu.profile.empty()) continue;
      const InputFile* input = find_input(cell, *find_setting(std::format("{}_cpu", get_name(side))));
      const std::string& path = input ? input->paths.front() : cpu.profile;
      auto& entries = profiles[path];
      if (entries.empty()) {
        for (const auto& entry : read_cpu_profile(path).entries)
          entries[make_profile_key(entry.handshake)] = entry.turns;
      }
      auto found = entries.find(make_profile_key(cell.handshake));
      if (found == entries.end()) {
        // An entry without a digest matches by the chain's file name.
        HandshakeSpec by_name = cell.handshake;
        for (auto& [key, file] : by_name.files) file.sha256.clear();
        found = entries.find(make_profile_key(by_name));
      }
      if (found == entries.end()) {
        throw InputError{std::format("{} has no entry for this handshake. On the device, run: pqshake calibrate {}",
                                     path, format_profile_flags(cell.handshake))};
      }
      cpu.turns = found->second[side];
    }
  }
}

}  // namespace pqshake::plan
