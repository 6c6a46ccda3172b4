#pragma once

#include <chrono>

#include "model/results.h"
#include "protocol/packet.h"

namespace pqshake::report {

/// `Results` in memory. Each handshake takes two round trips of 50 ms and the server's CPU time.
class SyntheticResults final : public Results {
 public:
  static constexpr std::uint32_t batch_size = 50;

  /// Adds a cell with one batch for each element of `server_cpu_times`.
  void add_cell(std::string group, const std::vector<Duration>& server_cpu_times) {
    const auto index = static_cast<std::uint32_t>(run_header.plan.cells.size());
    run_header.plan.cells.push_back(make_cell(std::move(group), server_cpu_times.size()));
    run_header.plan.experiments.resize(1);
    run_header.plan.experiments[0].cells.push_back(index);
    add_samples(index, server_cpu_times);
  }

  /// Call it after the last `add_cell`.
  void add_recheck(std::uint32_t cell_index, std::uint32_t batch, const std::vector<Duration>& server_cpu_times) {
    add_samples(get_cells().size() + rechecks_.size(), server_cpu_times);
    rechecks_.push_back(
        {make_cell(get_cell(cell_index).handshake.shares[0], server_cpu_times.size()), cell_index, batch});
  }

  [[nodiscard]] const std::filesystem::path& get_path() const override { return path_; }
  [[nodiscard]] const RunHeader& get_header() const override { return run_header; }
  [[nodiscard]] std::span<const Recheck> get_rechecks() const override { return rechecks_; }
  [[nodiscard]] const Cell& get_cell(std::uint32_t index) const override {
    return index < get_cells().size() ? get_cells()[index] : rechecks_.at(index - get_cells().size()).cell;
  }
  [[nodiscard]] std::span<const RunSession> get_sessions() const override { return sessions_; }
  [[nodiscard]] std::vector<CellOutcomes> read_outcomes(Selection = Selection::unbiased) const override {
    std::vector<CellOutcomes> result(get_cells().size() + rechecks_.size());
    for (const StoredSample& row : rows) {
      const Sample& attempt = row.sample;
      result[attempt.cell].samples.push_back(
          {row.id, attempt.total, attempt.index, static_cast<std::uint16_t>(attempt.batch), attempt.status});
      if (attempt.status == Status::failed) ++result[attempt.cell].failure_reasons[attempt.reason];
    }
    return result;
  }
  void for_each_sample(std::uint32_t cell_index, Traces,
                       const std::function<void(const StoredSample&)>& visit) const override {
    for (const StoredSample& row : rows) {
      if (row.sample.cell == cell_index) visit(row);
    }
  }
  [[nodiscard]] StoredSample load_sample(std::int64_t id) const override { return rows.at(id - 1); }
  [[nodiscard]] const std::map<std::uint32_t, std::uint32_t>& get_index_limits() const override {
    return index_limits_;
  }
  [[nodiscard]] std::map<std::string, std::string> read_documents() const override { return {}; }

  RunHeader run_header;
  std::vector<StoredSample> rows;

 private:
  static Cell make_cell(std::string group, std::uint32_t batch_count) {
    return {.handshake = {.shares = {std::move(group)}},
            .path = {.rtt = std::chrono::milliseconds{50}},
            .samples = batch_size * batch_count,
            .batches = batch_count,
            .seed = 7};
  }

  static Trace make_trace(Duration server_cpu) {
    using namespace std::chrono_literals;
    using enum Direction;
    namespace flag = protocol::flag;
    const Duration reply = 75ms + server_cpu;
    Trace trace;
    trace.packets = {{.sent = 0ms, .direction = up, .flags = flag::syn},
                     {.sent = 25ms, .direction = down, .trigger = Trigger::packet, .flags = flag::syn | flag::ack},
                     {.sent = 50ms,
                      .direction = up,
                      .trigger = Trigger::write,
                      .payload_bytes = 200,
                      .seq = 1,
                      .ack = 1,
                      .flags = flag::ack},
                     {.sent = reply,
                      .direction = down,
                      .trigger = Trigger::write,
                      .cause = 1,
                      .payload_bytes = 900,
                      .seq = 1,
                      .ack = 201,
                      .flags = flag::ack}};
    for (TracedPacket& packet : trace.packets) {
      packet.arrived = packet.sent + 25ms;
      packet.ip_bytes = packet.payload_bytes + 52;
    }
    trace.steps = {
        {Side::client, 50ms, 50ms, 1}, {Side::server, 75ms, reply, 2}, {Side::client, reply + 25ms, reply + 25ms, 3}};
    trace.writes = {{0, 50ms, 200}, {1, reply, 900}};
    trace.messages[Side::client] = {{MessageKind::client_hello, 200}};
    trace.messages[Side::server] = {{MessageKind::server_hello, 800}, {MessageKind::finished, 900}};
    return trace;
  }

  void add_samples(std::uint32_t cell_index, const std::vector<Duration>& server_cpu_times) {
    for (std::uint32_t i = 0; i < batch_size * server_cpu_times.size(); ++i) {
      const Duration server_cpu = server_cpu_times[i / batch_size];
      rows.push_back({.id = std::ssize(rows) + 1,
                      .sample = {.cell = cell_index,
                                 .batch = i / batch_size,
                                 .index = i,
                                 .total = std::chrono::milliseconds{100} + server_cpu,
                                 .connected = std::chrono::milliseconds{50},
                                 .trace = make_trace(server_cpu)}});
    }
  }

  std::filesystem::path path_ = "results.sqlite";
  std::vector<Recheck> rechecks_;
  std::vector<RunSession> sessions_{
      {.host = "host", .command_line = "pqshake run", .wall = std::chrono::seconds{2}, .ended = true}};
  std::map<std::uint32_t, std::uint32_t> index_limits_;
};

}  // namespace pqshake::report
