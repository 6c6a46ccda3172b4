#include "workflow/inputs.h"

#include <algorithm>
#include <format>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "model/inputs.h"
#include "model/value_label.h"
#include "plan/cpu_profile.h"
#include "tls/chain_description.h"
#include "workflow/server_chain.h"

namespace pqshake::workflow {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

/// The results file holds the content of CPU profiles and recorded links, so those need no digest.
bool has_stored_content(const Setting& setting) { return setting.area != Setting::Area::handshake; }

void identify_inputs(std::span<Cell> cells) {
  std::map<std::pair<std::string_view, Paths>, InputFile> identified;
  for (Cell& cell : cells) {
    for_each_input(cell, [&](const Setting& setting, InputFile& input) {
      if (has_stored_content(setting)) return;
      const auto [entry, is_new] = identified.try_emplace({setting.key, input.paths}, input);
      if (is_new) {
        Paths& paths = entry->second.paths;
        if (is_server_url(paths.front())) {
          if (setting.key != "cert")
            throw InputError{std::format("{} takes a file, not {}", setting.key, paths.front())};
          paths = {paths.front(), fetch_server_chain(paths.front())};
        }
        tls::identify_input(setting.key, entry->second, cell.handshake.get_provider_module());
      }
      input = entry->second;
    });
  }
}

/// The existing files that `old_path` may have become, the likeliest first.
Paths find_moved_files(const fs::path& old_path, const fs::path& results_path) {
  const std::vector<fs::path> parts{old_path.begin(), old_path.end()};
  std::vector<fs::path> directories{fs::current_path()};
  for (fs::path directory = fs::weakly_canonical(fs::absolute(results_path)); directory.has_relative_path();) {
    directories.push_back(directory = directory.parent_path());
  }
  Paths found;
  for (std::size_t skipped_count = 0; skipped_count < parts.size(); ++skipped_count) {
    const fs::path tail = std::ranges::fold_left(parts | std::views::drop(skipped_count), fs::path{}, std::divides{});
    for (const fs::path& directory : directories) {
      std::error_code ignored;
      const std::string path = directory / tail;
      if (fs::is_regular_file(path, ignored) && !std::ranges::contains(found, path)) found.push_back(path);
    }
  }
  return found;
}

std::vector<Paths> resolve_hints(const Setting& setting, const plan::SettingTexts& hints) {
  std::vector<Paths> resolved;
  const auto hint = hints.find(std::string{setting.key});
  for (const std::string_view text :
       hint == hints.end() ? std::vector<std::string_view>{} : split_text(hint->second, ',')) {
    try {
      if (!is_server_url(text)) resolved.push_back(resolve_input_paths(split_label(text).value));
    } catch (const InputError&) {
      continue;  // A kind of certificate, or a label.
    }
  }
  return resolved;
}

InputError make_changed_error(const Setting& setting, const std::string& path, std::string_view detail) {
  return InputError{
      std::format("{} {} has changed since these samples were measured{}. Restore it, or start a new run.", setting.key,
                  path, detail)};
}

InputFile locate_input(const Cell& cell, const Setting& setting, const fs::path& results_path,
                       const plan::SettingTexts& hints) {
  const InputFile& stored = *find_input(cell, setting);
  if (is_server_url(stored.paths.front())) return stored;
  std::vector<Paths> candidates = resolve_hints(setting, hints);
  for (const std::string& first : find_moved_files(stored.paths.front(), results_path)) {
    if (stored.paths.size() == 1) {
      candidates.push_back({first});
      continue;
    }
    for (const std::string& key : find_moved_files(stored.paths.back(), results_path))
      candidates.push_back({first, key});
  }
  std::optional<std::string> first_error;
  for (const Paths& paths : candidates) {
    try {
      InputFile input{paths};
      tls::identify_input(setting.key, input, cell.handshake.get_provider_module());
      if (input.has_same_content(stored)) return input;
      const bool has_new_description = input.description != stored.description;
      throw make_changed_error(
          setting, paths.front(),
          has_new_description ? std::format(" (it was {}; it is {})", stored.description, input.description) : "");
    } catch (const InputError& error) {
      if (!first_error) first_error = error.what();
    }
  }
  throw InputError{
      first_error.value_or(std::format("cannot find {}, which was at {}. Name where it is now with {}.",
                                       setting.print(cell), join_items(stored.paths, "+"), setting.get_flag()))};
}

void check_profiles(std::span<const Cell> cells, const plan::SettingTexts& hints) {
  for (const Side side : {Side::client, Side::server}) {
    const Setting& setting = *find_setting(std::format("{}_cpu", get_name(side)));
    std::map<std::string, std::vector<Cell>> cells_by_path;
    for (const Cell& cell : cells) {
      if (const InputFile* input = find_input(cell, setting)) cells_by_path[input->paths.front()].push_back(cell);
    }
    const std::vector<Paths> hinted = resolve_hints(setting, hints);
    for (const auto& [stored_path, stored] : cells_by_path) {
      const std::string path = hinted.size() == 1 && cells_by_path.size() == 1 ? hinted.front().front() : stored_path;
      if (!fs::exists(path)) continue;
      std::vector<Cell> reloaded = stored;
      for (Cell& cell : reloaded) {
        cell.cpu[get_peer(side)] = {};
        set_input(cell, setting, {{path}});
      }
      plan::attach_cpu_profiles(reloaded);
      const auto get_turns = [&](const Cell& cell) { return cell.cpu[side].turns; };
      if (!std::ranges::equal(reloaded, stored, {}, get_turns, get_turns)) throw make_changed_error(setting, path, "");
    }
  }
}

}  // namespace

Plan make_identified_plan(plan::Request request) {
  request.identify_inputs = identify_inputs;
  return plan::make_plan(request);
}

std::vector<fs::path> list_input_paths(std::span<const Cell> cells) {
  std::set<fs::path> paths;
  for (const Cell& cell : cells) {
    for_each_input(cell, [&](const Setting& /*setting*/, const InputFile& input) {
      if (!is_server_url(input.paths.front())) paths.insert_range(input.paths);
    });
  }
  return {paths.begin(), paths.end()};
}

plan::SettingTexts make_location_hints(std::span<const Cell> cells) {
  std::map<std::string, std::set<std::string>> texts;
  for (const Cell& cell : cells) {
    for_each_input(cell, [&](const Setting& setting, const InputFile& input) {
      if (!is_server_url(input.paths.front())) texts[std::string{setting.key}].insert(join_items(input.paths, "+"));
    });
  }
  plan::SettingTexts hints;
  for (const auto& [key, values] : texts) hints[key] = join_items(values, ",");
  return hints;
}

void locate_inputs(std::span<Cell> cells, const fs::path& results_path, const plan::SettingTexts& hints) {
  std::map<InputFile, InputFile> located;
  for (Cell& cell : cells) {
    for_each_input(cell, [&](const Setting& setting, InputFile& input) {
      if (has_stored_content(setting)) return;
      if (!located.contains(input)) located.emplace(input, locate_input(cell, setting, results_path, hints));
      input = located.at(input);
    });
  }
  check_profiles(cells, hints);
}

std::vector<Cell> relocate_inputs(store::Writer& writer, const plan::SettingTexts& hints) {
  std::vector<Cell> stored;
  {
    const store::ResultsFile results{writer.get_path()};
    stored.assign_range(results.get_cells());
    for (const Recheck& recheck : results.get_rechecks()) stored.push_back(recheck.cell);
  }
  std::vector<Cell> cells = stored;
  locate_inputs(cells, writer.get_path(), hints);
  if (cells != stored) {
    writer.update_inputs(cells);
    writer.commit_samples();
  }
  return cells;
}

}  // namespace pqshake::workflow
