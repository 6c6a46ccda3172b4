#include "store/results_file.h"

#include <algorithm>
#include <format>
#include <map>

#include "base/text.h"
#include "model/inputs.h"
#include "model/recorded_link.h"
#include "model/values.h"
#include "store/format1.h"
#include "store/redaction.h"
#include "store/schema.h"

namespace pqshake::store {
namespace {

TurnCosts parse_turns(std::string_view text) {
  TurnCosts turns;
  if (text.empty()) return turns;
  for (const std::string_view turn : split_text(text, ' ')) turns.push_back(parse_turn_cost(turn));
  return turns;
}

void read_recorded_links(const Database& database, std::span<Cell> cells) {
  std::map<std::string, std::shared_ptr<const std::vector<Duration>>> times_by_label;
  const auto load_link = [&](RecordedLink& link) {
    if (link.label.empty()) return;
    auto& times = times_by_label[link.label];
    if (!times) {
      Statement query{database, "SELECT delivery_times FROM recorded_links WHERE label = ?"};
      try {
        times = parse_delivery_times(query.bind_all(link.label).read_scalar<std::string>());
      } catch (const InputError& error) {
        throw database.make_damage_error(
            std::format("invalid recorded link {}: {}", quote_text(link.label), error.what()));
      }
    }
    link.delivery_times = times;
  };
  for (Cell& cell : cells)
    for_each_path(cell, [&](PathSpec& path) { std::ranges::for_each(path.recorded_link.values, load_link); });
}

}  // namespace

ResultsFile::ResultsFile(const std::filesystem::path& path)
    : path_{path}, database_{std::make_unique<Database>(open_results(path))} {
  database_->execute_sql("PRAGMA query_only = ON; PRAGMA cache_size = -16000; BEGIN");
  read_plan();
  read_sessions();
  read_cells();
  attempt_columns_ = format_select_list(*database_, "attempts", list_attempt_columns());
  trace_version_column_ = read_format_version(*database_) == 1 ? "1" : "version";
  if (!std::ranges::all_of(sessions_, &RunSession::ended)) find_index_limits();
  last_id_ = Statement{*database_, "SELECT max(id) FROM attempts"}.read_scalar<std::int64_t>();
  database_->execute_sql("COMMIT");
}

ResultsFile::ResultsFile(ResultsFile&&) noexcept = default;
ResultsFile& ResultsFile::operator=(ResultsFile&&) noexcept = default;
ResultsFile::~ResultsFile() = default;

void ResultsFile::read_plan() {
  Statement row{*database_, "SELECT title, text, drawn_seed, shard, shards, source, peer FROM plan"};
  if (!row.step_row()) throw database_->make_damage_error("the table plan is empty");
  std::string_view source_name;
  auto& [plan, shard, source, peer] = header_;
  row.read_columns(plan.title, plan.text, plan.drawn_seed, shard.number, shard.count, source_name, peer);
  const auto* known = std::ranges::find(source_names, source_name);
  if (known == source_names.end() || shard.number == 0 || shard.number > shard.count) {
    throw database_->make_damage_error(std::format("invalid plan row: source={}, shard={}/{}",
                                                   escape_control_characters(source_name), shard.number, shard.count));
  }
  source = static_cast<RunKind>(known - source_names.begin());
}

void ResultsFile::read_cells() {
  constexpr auto columns =
      std::to_array<std::string_view>({"cell", "recheck_of_cell", "recheck_of_batch", "settings", "experiment",
                                       "client_turns", "server_turns", "loss_key", "draw_indexing"});
  std::vector<Cell> cells;
  for (Statement rows{*database_, std::format("SELECT {} FROM cells ORDER BY cell",
                                              format_select_list(*database_, "cells", columns))};
       rows.step_row();) {
    std::size_t cell_index = 0;
    std::optional<std::uint32_t> of_cell;
    std::optional<std::uint32_t> of_batch;
    std::string_view settings;
    rows.read_columns(cell_index, of_cell, of_batch, settings);
    if (cell_index != cells.size() || of_cell >= cells.size() - rechecks_.size() || (!of_cell && !rechecks_.empty())) {
      throw database_->make_damage_error(
          std::format("invalid cell row: cell={}, after {} cells", cell_index, cells.size()));
    }
    Cell& cell = cells.emplace_back(parse_cell(settings));
    PerSide<std::string_view> turns;
    std::optional<DrawIndexing> indexing;
    rows.read_columns(cell.experiment, turns[Side::client], turns[Side::server], cell.loss_key, indexing);
    for_each_path(cell, [&](PathSpec& path) { path.draw_indexing = indexing.value_or(DrawIndexing::by_position); });
    for (const Side side : {Side::client, Side::server}) cell.cpu[side].turns = parse_turns(turns[side]);
    if (of_cell) rechecks_.push_back({{}, *of_cell, of_batch});
  }
  if (cells.empty()) throw database_->make_damage_error("the table cells is empty");
  read_format_version(*database_) == 1 ? upgrade_format1(header_, cells, sessions_) : read_inputs(cells);
  read_recorded_links(*database_, cells);
  for (Recheck& recheck : rechecks_ | std::views::reverse) {
    recheck.cell = std::move(cells.back());
    cells.pop_back();
  }
  Plan& plan = header_.plan;
  plan.cells = std::move(cells);
  for (Statement members{*database_, "SELECT name, cell FROM experiments ORDER BY rowid"}; members.step_row();) {
    std::string name;
    std::uint32_t cell = 0;
    members.read_columns(name, cell);
    if (cell >= plan.cells.size()) {
      throw database_->make_damage_error(
          std::format("invalid experiment row: cell={}, but the file has {} cells", cell, plan.cells.size()));
    }
    if (plan.experiments.empty() || plan.experiments.back().name != name) plan.experiments.push_back({name});
    plan.experiments.back().cells.push_back(cell);
  }
}

void ResultsFile::read_inputs(std::span<Cell> cells) const {
  for (Statement rows{*database_, "SELECT cell, setting, path, sha256, description FROM inputs ORDER BY rowid"};
       rows.step_row();) {
    std::size_t cell_index = 0;
    std::string_view key;
    InputFile input;
    rows.read_columns(cell_index, key, input.paths.emplace_back(), input.sha256, input.description);
    const Setting* setting = find_setting(key);
    if (cell_index >= cells.size() || !setting || !setting->names_file) {
      throw database_->make_damage_error(std::format("invalid input row: cell={}, setting={}", cell_index, key));
    }
    if (InputFile* known = find_input(cells[cell_index], *setting)) {
      known->paths.append_range(input.paths);
    } else {
      set_input(cells[cell_index], *setting, std::move(input));
    }
  }
}

// The formal cells are one run, and each recheck is another.
void ResultsFile::find_index_limits() {
  std::vector<CellOutcomes> present(get_cells().size() + rechecks_.size());
  for (Statement rows{*database_, "SELECT cell, sample FROM attempts WHERE NOT superseded"}; rows.step_row();) {
    std::uint32_t cell_index = 0;
    SampleOutcome outcome;
    rows.read_columns(cell_index, outcome.index);
    check_references(cell_index, 0, Status::ok);
    present[cell_index].samples.push_back(outcome);
  }
  const auto add_limits = [&](std::uint32_t first_cell, std::span<const Cell> run_cells, Shard shard) {
    std::vector<Block> blocks = list_shard_blocks(run_cells, shard);
    // A cell without samples has nothing to bias, and need not hide those of the others.
    std::erase_if(blocks, [&](const Block& block) { return present[first_cell + block.cell].samples.empty(); });
    const std::vector<Block> missing =
        find_missing_blocks(blocks, std::span{present}.subspan(first_cell, run_cells.size()));
    if (missing.empty()) return;
    for (const auto& [cell_index, limit] : find_gapless_limits(blocks, missing))
      index_limits_[first_cell + cell_index] = limit;
  };
  add_limits(0, get_cells(), header_.shard);
  for (auto cell_index = static_cast<std::uint32_t>(get_cells().size()); cell_index < present.size(); ++cell_index)
    add_limits(cell_index, {&get_cell(cell_index), 1}, {});
}

std::uint32_t ResultsFile::get_index_limit(std::uint32_t cell) const {
  const auto found = index_limits_.find(cell);
  return found == index_limits_.end() ? UINT32_MAX : found->second;
}

// `exec` is on the wall clock, so the lag that it measured is the error itself.
bool ResultsFile::is_time_unknown(bool is_disturbed, Status status, Duration total, Duration lag) const {
  constexpr double max_exec_lag_share = 0.1;
  return is_disturbed && status == Status::ok &&
         (header_.source != RunKind::exec || lag > scale_duration(total, max_exec_lag_share));
}

void ResultsFile::redact_private_data() { redact_run(header_, sessions_); }

void ResultsFile::read_sessions() {
  for (Statement rows{*database_,
                      "SELECT host, command, serial, started, wall_us, ended FROM sessions ORDER BY session"};
       rows.step_row();) {
    RunSession& session = sessions_.emplace_back();
    rows.read_columns(session.host, session.command_line, session.serial, session.started, session.wall, session.ended);
  }
  for (Statement rows{*database_, "SELECT session, key, value FROM environment ORDER BY rowid"}; rows.step_row();) {
    std::size_t session = 0;
    rows.read_columns(session);
    check_session_index(session);
    auto& [key, value] = sessions_[session].environment.emplace_back();
    rows.read_columns(key, value);
  }
}

const Cell& ResultsFile::get_cell(std::uint32_t cell_index) const {
  return cell_index < get_cells().size() ? get_cells()[cell_index] : rechecks_.at(cell_index - get_cells().size()).cell;
}

void ResultsFile::check_session_index(std::size_t index) const {
  if (index < sessions_.size()) return;
  throw database_->make_damage_error(
      std::format("invalid row: session={}, but the file has {} sessions", index, sessions_.size()));
}

void ResultsFile::check_references(std::uint32_t cell_index, std::uint32_t batch, Status status) const {
  if (cell_index >= get_cells().size() + rechecks_.size() || batch >= get_cell(cell_index).batches ||
      status > Status::failed) {
    throw database_->make_damage_error(
        std::format("invalid attempt row: cell={}, batch={}, status={}; the file has {} cells", cell_index, batch,
                    static_cast<int>(status), get_cells().size() + rechecks_.size()));
  }
}

std::vector<CellOutcomes> ResultsFile::read_outcomes(Selection selection) const {
  std::vector<CellOutcomes> by_cell(get_cells().size() + rechecks_.size());
  constexpr auto detail_columns = std::to_array<std::string_view>({"lag_us", "disturbance", "reason"});
  Statement rows{
      *database_,
      std::format(
          "SELECT id, cell, batch, sample, superseded, disturbed, status, total_us, {} FROM attempts WHERE id <= ?",
          format_select_list(*database_, "attempts", detail_columns))};
  for (rows.bind_all(last_id_); rows.step_row();) {
    SampleOutcome outcome;
    std::uint32_t cell_index = 0;
    bool superseded = false;
    rows.read_columns(outcome.id, cell_index, outcome.batch, outcome.index, superseded, outcome.disturbed,
                      outcome.status, outcome.total);
    check_references(cell_index, outcome.batch, outcome.status);
    if (selection == Selection::unbiased && outcome.index >= get_index_limit(cell_index)) continue;
    CellOutcomes& outcomes = by_cell[cell_index];
    Duration lag{};
    std::string disturbance;
    std::string reason;
    if (superseded || outcome.disturbed || outcome.status != Status::ok) rows.read_columns(lag, disturbance, reason);
    if (superseded) {
      ++outcomes.superseded;
      ++outcomes.rerun_reasons[disturbance.empty() ? "unknown" : disturbance];
      continue;
    }
    outcome.is_time_unknown = is_time_unknown(outcome.disturbed, outcome.status, outcome.total, lag);
    outcomes.samples.push_back(outcome);
    if (outcome.status == Status::ok) continue;
    ++(outcome.status == Status::failed ? outcomes.failure_reasons : outcomes.timeout_reasons)[reason];
  }
  return by_cell;
}

std::string ResultsFile::format_sample_query(std::string_view condition, Traces traces) const {
  const bool has_traces = traces == Traces::load;
  return std::format("SELECT id, session, {}, {} FROM attempts {} WHERE +id <= ? AND {}", attempt_columns_,
                     has_traces ? "trace, " + trace_version_column_ : "NULL, NULL",
                     has_traces ? "LEFT JOIN traces USING (id)" : "", condition);
}

void ResultsFile::read_sample(Statement& rows, StoredSample& row) const {
  auto& [id, session, sample, facts] = row;
  rows.read_columns(id, session);
  for_each_column(sample, facts, [&](std::string_view /*name*/, auto& member) { rows.read_columns(member); });
  check_references(sample.cell, sample.batch, sample.status);
  check_session_index(session);
  for (const Side side : {Side::client, Side::server}) sample.cpu[side] = facts.cpu[side].value_or(Duration{});
  sample.lag = facts.lag.value_or(Duration{});
  sample.resumed = facts.resumed.value_or(false);
  sample.hello_retry = facts.hello_retry.value_or(false);
  sample.is_time_unknown = is_time_unknown(sample.disturbed, sample.status, sample.total, sample.lag);
  std::optional<ByteView> bytes;
  int version = 0;
  rows.read_columns(bytes, version);
  std::optional<Trace> decoded = bytes ? decode_trace(*bytes, version) : Trace{};
  if (!decoded) throw database_->make_damage_error(std::format("invalid trace: sample={}, version={}", id, version));
  sample.trace = std::move(*decoded);
}

// In chunks, because `visit` may block on a pipe, and an open query would keep a run from starting or saving.
void ResultsFile::for_each_sample(std::uint32_t cell, Traces traces,
                                  const std::function<void(const StoredSample&)>& visit) const {
  constexpr std::size_t chunk_size = 128;
  Statement rows{*database_, format_sample_query(
                                 "cell = ? AND NOT superseded AND sample >= ? AND sample < ? ORDER BY sample", traces)};
  std::vector<StoredSample> chunk(chunk_size);
  for (std::uint32_t first_index = 0;; first_index = chunk.back().sample.index + 1) {
    std::size_t count = 0;
    for (rows.bind_all(last_id_, cell, first_index, get_index_limit(cell)); count < chunk_size && rows.step_row();)
      read_sample(rows, chunk[count++]);
    rows.reset_statement();
    std::ranges::for_each(std::span{chunk}.first(count), visit);
    if (count < chunk_size) return;
  }
}

StoredSample ResultsFile::load_sample(std::int64_t id) const {
  if (Statement rows{*database_, format_sample_query("id = ?", Traces::load)}; rows.bind_all(last_id_, id).step_row()) {
    StoredSample row;
    read_sample(rows, row);
    return row;
  }
  throw InputError{last_id_ == 0 ? "the file has no samples yet"
                                 : std::format("there is no sample {}: this file's run from 1 to {}", id, last_id_)};
}

std::map<std::string, std::string> ResultsFile::read_documents() const {
  std::map<std::string, std::string> documents;
  for (Statement rows{*database_, "SELECT name, json FROM documents"}; rows.step_row();) {
    std::string name;
    rows.read_columns(name);
    rows.read_columns(documents[name]);
  }
  return documents;
}

}  // namespace pqshake::store
