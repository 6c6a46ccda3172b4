#include "model/sample_columns.h"

#include <array>

namespace pqshake {
namespace {

Field make_column_value(std::optional<Duration> time) { return time ? Field{to_ms(*time)} : Field{}; }
Field make_column_value(std::optional<std::int64_t> number) { return number ? Field{*number} : Field{}; }
Field make_column_value(std::string_view text) { return text.empty() ? Field{} : Field{std::string{text}}; }

std::optional<Duration> get_tls_time(const Sample& sample) {
  if (!sample.client_done || !sample.connected) return std::nullopt;
  return *sample.client_done - *sample.connected;
}

#define COLUMN_VALUE(expression) [](const StoredSample& row) { return make_column_value(expression); }

constexpr auto column_table = std::to_array<SampleColumn>({
    {"batch", "", COLUMN_VALUE(row.sample.batch)},
    {"sample", "", COLUMN_VALUE(row.sample.index)},
    {"status", "CASE status WHEN 0 THEN 'ok' WHEN 1 THEN 'timeout' ELSE 'failed' END",
     COLUMN_VALUE(get_status_name(row.sample.status))},
    {"tcp_ms", "connected_us / 1000.0", COLUMN_VALUE(row.sample.connected)},
    {"tls_ms", "(client_done_us - connected_us) / 1000.0", COLUMN_VALUE(get_tls_time(row.sample))},
    {"total_ms", "total_us / 1000.0", COLUMN_VALUE(row.sample.total)},
    {"server_ms", "server_done_us / 1000.0", COLUMN_VALUE(row.sample.server_done)},
    {"first_byte_ms", "first_byte_us / 1000.0", COLUMN_VALUE(row.sample.first_byte)},
    {"last_byte_ms", "last_byte_us / 1000.0", COLUMN_VALUE(row.sample.last_byte)},
    {"client_cpu_ms", "client_cpu_us / 1000.0", COLUMN_VALUE(row.facts.cpu[Side::client])},
    {"server_cpu_ms", "server_cpu_us / 1000.0", COLUMN_VALUE(row.facts.cpu[Side::server])},
    {"lag_ms", "lag_us / 1000.0", COLUMN_VALUE(row.facts.lag)},
    {"negotiated_group", "NULLIF(negotiated_group, '')", COLUMN_VALUE(row.sample.negotiated_group)},
    {"resumed", "", COLUMN_VALUE(row.facts.resumed)},
    {"hello_retry", "", COLUMN_VALUE(row.facts.hello_retry)},
    {"payload_up", "", COLUMN_VALUE(row.facts.payload_bytes[Direction::up])},
    {"payload_down", "", COLUMN_VALUE(row.facts.payload_bytes[Direction::down])},
    {"ip_bytes_up", "", COLUMN_VALUE(row.facts.ip_bytes[Direction::up])},
    {"ip_bytes_down", "", COLUMN_VALUE(row.facts.ip_bytes[Direction::down])},
    {"packets_up", "", COLUMN_VALUE(row.facts.packets[Direction::up])},
    {"packets_down", "", COLUMN_VALUE(row.facts.packets[Direction::down])},
    {"drops_up", "", COLUMN_VALUE(row.facts.drops[Direction::up])},
    {"drops_down", "", COLUMN_VALUE(row.facts.drops[Direction::down])},
    {"retransmits", "", COLUMN_VALUE(row.facts.retransmits)},
    {"reason", "NULLIF(reason, '')", COLUMN_VALUE(row.sample.reason)},
    {"attempt", "", COLUMN_VALUE(row.sample.attempt)},
    {"disturbed", "", COLUMN_VALUE(row.sample.disturbed)},
    {"exit_status", "", COLUMN_VALUE(row.facts.exit_status)},
});

#undef COLUMN_VALUE

}  // namespace

std::span<const SampleColumn> get_sample_columns() { return column_table; }

}  // namespace pqshake
