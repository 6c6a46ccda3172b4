#include "store/format1.h"

#include <algorithm>
#include <format>

#include "base/command_line.h"
#include "base/text.h"
#include "model/handshake_values.h"
#include "model/inputs.h"
#include "store/rows.h"
#include "store/schema.h"

namespace pqshake::store {
namespace {

/// A setting held the absolute paths of its files, joined by plus signs.
std::vector<std::string> split_absolute_paths(std::string_view text) {
  const std::size_t plus = text.find("+/");
  if (plus == std::string_view::npos) return {std::string{text}};
  return {std::string{text.substr(0, plus)}, std::string{text.substr(plus + 1)}};
}

/// The environment had `server_chain (CERT[ and CLIENT_CERT], chain N, sni NAME)`, and `client_chain` likewise.
std::string find_chain_description(std::span<const RunSession> sessions, const Cell& cell, const Setting& setting) {
  const HandshakeSpec& spec = cell.handshake;
  const std::string prefix = std::format("{}_chain ({}{}{}, chain ", setting.key == "cert" ? "server" : "client",
                                         spec.cert, spec.client_cert.empty() ? "" : " and ", spec.client_cert);
  for (const RunSession& session : sessions) {
    for (const auto& [key, value] : session.environment) {
      if (setting.key.ends_with("cert") && key.starts_with(prefix)) return value;
    }
  }
  return {};
}

void replace_all(std::string& text, std::string_view old_part, std::string_view new_part) {
  text = join_items(
      text | std::views::split(old_part) | std::views::transform([](auto part) { return std::string_view{part}; }),
      new_part);
}

/// It was "client `COMMAND` and server `COMMAND`".
std::string clean_exec_peer(std::string_view peer) {
  constexpr std::string_view start = "client `";
  constexpr std::string_view middle = "` and server `";
  const std::size_t client_end = peer.find(middle);
  if (!peer.starts_with(start) || client_end == std::string_view::npos) return remove_credentials(peer);
  const std::string_view server = peer.substr(client_end + middle.size());
  return describe_programs(peer.substr(start.size(), client_end - start.size()), server.substr(0, server.size() - 1));
}

}  // namespace

RandomKey compute_format1_loss_key(const Cell& cell) {
  auto changed = list_changed_settings(cell);
  const Setting* hello = find_setting("hello");
  std::erase_if(changed, [&](const SettingText& text) { return text.setting == hello; });
  if (cell.handshake.hello != HelloStyle{HelloStyle::Offer::tls13})
    changed.push_back({hello, std::get<std::string>(hello->field(cell))});
  std::ranges::sort(changed, {}, [](const SettingText& text) { return text.setting->key; });
  RandomKey key{cell.seed};
  for (const auto& [setting, text] : changed) {
    const bool is_on_the_wire = setting->area != Setting::Area::cpu && setting->area != Setting::Area::sampling;
    if (!is_on_the_wire || setting->key == "provider") continue;
    const bool is_file = setting->names_file && setting->names_file(text);
    key = key.derive_key(setting->key).derive_key(is_file ? std::string_view{"file"} : std::string_view{text});
  }
  return key;
}

void upgrade_format1(RunHeader& header, std::span<Cell> cells, std::span<RunSession> sessions) {
  for (Cell& cell : cells) {
    if (cell.handshake.hello.offer == HelloStyle::Offer::browser)
      cell.handshake.hello = parse_hello(format1_browser_name);
    cell.loss_key = compute_format1_loss_key(cell).get_bits();
    for (const Setting& setting : get_all_settings()) {
      if (!setting.names_file || !setting.print(cell).starts_with('/')) continue;
      set_input(cell, setting,
                {.paths = split_absolute_paths(setting.print(cell)),
                 .description = find_chain_description(sessions, cell, setting)});
    }
  }
  assign_input_labels(cells);
  std::map<std::string, std::string, std::greater<>> labels;  // A path comes before its prefixes.
  for (const Cell& cell : cells) {
    for_each_input(cell, [&](const Setting& setting, const InputFile& input) {
      labels[join_items(input.paths, "+")] = setting.print(cell);
    });
  }
  for (RunSession& session : sessions) {
    session.command_line = remove_credentials(session.command_line);
    for (auto& [key, value] : session.environment) {
      for (const auto& [paths, label] : labels) {
        replace_all(key, paths, label);
        replace_all(value, paths, label);
      }
    }
  }
  if (header.source == RunKind::exec) header.peer = clean_exec_peer(header.peer);
}

void migrate_format1(const Database& database, const Results& results) {
  // The old command lines may hold credentials, which must not stay in free pages.
  database.execute_sql(std::format(R"(
      PRAGMA secure_delete = ON;
      BEGIN IMMEDIATE;
      ALTER TABLE cells ADD COLUMN loss_key INTEGER;
      ALTER TABLE attempts ADD COLUMN disturbance TEXT;
      ALTER TABLE traces ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
      {}
      DELETE FROM cells;
      DELETE FROM sessions;
      DELETE FROM environment;
      PRAGMA user_version = 2;)",
                                   inputs_table));
  Statement{database, "UPDATE plan SET peer = ?"}.bind_all(results.get_header().peer).step_row();
  CellInserter inserter{database, results.get_header().source};
  std::size_t cell_index = 0;
  for (const Cell& cell : results.get_cells()) inserter.insert_cell(cell_index++, cell);
  for (const Recheck& recheck : results.get_rechecks())
    inserter.insert_cell(cell_index++, recheck.cell, recheck.of_cell, recheck.of_batch);
  for (const auto& [index, session] : results.get_sessions() | std::views::enumerate)
    insert_session(database, index, session);
  database.execute_sql("COMMIT");
}

}  // namespace pqshake::store
