#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/records.h"
#include "store/database.h"

// The layout of a results file: shared by the reader and the writer, and by nothing else.

namespace pqshake::store {

inline constexpr std::array<std::string_view, 3> source_names{"emulated", "target", "exec"};

inline constexpr int format_version = 2;
inline constexpr std::uint32_t application_id = 0x50515348;  // "PQSH"

inline constexpr std::string_view inputs_table = R"(
CREATE TABLE inputs (
  cell INTEGER NOT NULL REFERENCES cells, setting TEXT NOT NULL, path TEXT NOT NULL, sha256 TEXT, description TEXT);
)";

/// Exists only in a file that has a cell with `trace_up` or `trace_down`, so that no later command needs their files.
inline constexpr std::string_view recorded_links_table =
    "CREATE TABLE IF NOT EXISTS recorded_links (label TEXT PRIMARY KEY, delivery_times TEXT NOT NULL)";

[[nodiscard]] int read_format_version(const Database& database);

/// For a SELECT from `schema.table`: the columns, with NULL for those that an older format lacks.
[[nodiscard]] std::string format_select_list(const Database& database, std::string_view table,
                                             std::span<const std::string_view> columns,
                                             std::string_view schema = "main");

/// Makes the tables and views of an empty results file.
void create_schema(const Database& database);

/// Gives a file that predates a setting its column, filled with the default, in `cells` and in the views.
void add_missing_setting_columns(const Database& database);

/// Throws `InputError`, leaving the file as it is, unless it is a complete results file of a supported format.
[[nodiscard]] Database open_results(const std::filesystem::path& path);

/// Calls `visit(name, member)` for each column of `attempts` after `id` and `session`.
template <class AnySample, class AnyFacts, class Visit>
void for_each_column(AnySample& sample, AnyFacts& facts, const Visit& visit) {
  visit("cell", sample.cell);
  visit("batch", sample.batch);
  visit("sample", sample.index);
  visit("superseded", sample.superseded);
  visit("disturbed", sample.disturbed);
  visit("status", sample.status);
  visit("total_us", sample.total);
  visit("reason", sample.reason);
  visit("attempt", sample.attempt);
  visit("connected_us", sample.connected);
  visit("client_done_us", sample.client_done);
  visit("server_done_us", sample.server_done);
  visit("first_byte_us", sample.first_byte);
  visit("last_byte_us", sample.last_byte);
  visit("client_cpu_us", facts.cpu[Side::client]);
  visit("server_cpu_us", facts.cpu[Side::server]);
  visit("lag_us", facts.lag);
  visit("negotiated_group", sample.negotiated_group);
  visit("resumed", facts.resumed);
  visit("hello_retry", facts.hello_retry);
  visit("payload_up", facts.payload_bytes[Direction::up]);
  visit("payload_down", facts.payload_bytes[Direction::down]);
  visit("ip_bytes_up", facts.ip_bytes[Direction::up]);
  visit("ip_bytes_down", facts.ip_bytes[Direction::down]);
  visit("packets_up", facts.packets[Direction::up]);
  visit("packets_down", facts.packets[Direction::down]);
  visit("drops_up", facts.drops[Direction::up]);
  visit("drops_down", facts.drops[Direction::down]);
  visit("retransmits", facts.retransmits);
  visit("exit_status", facts.exit_status);
  visit("disturbance", sample.disturbance);
}

/// The names that `for_each_column` gives.
[[nodiscard]] std::vector<std::string_view> list_attempt_columns();

}  // namespace pqshake::store
