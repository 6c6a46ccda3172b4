#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/results.h"

namespace pqshake::store {

class Database;
class Statement;

/// A results file, as it was when it was opened: a run may still be adding to it.
class ResultsFile final : public Results {
 public:
  /// Throws `InputError`, leaving the file untouched, if it is not a results file, truncated or of a newer format.
  explicit ResultsFile(const std::filesystem::path& path);
  ResultsFile(ResultsFile&&) noexcept;
  ResultsFile& operator=(ResultsFile&&) noexcept;
  ~ResultsFile() override;

  [[nodiscard]] const std::filesystem::path& get_path() const override { return path_; }
  [[nodiscard]] const RunHeader& get_header() const override { return header_; }
  [[nodiscard]] std::span<const Recheck> get_rechecks() const override { return rechecks_; }
  [[nodiscard]] const Cell& get_cell(std::uint32_t cell_index) const override;
  [[nodiscard]] std::span<const RunSession> get_sessions() const override { return sessions_; }
  [[nodiscard]] std::vector<CellOutcomes> read_outcomes(Selection selection = Selection::unbiased) const override;
  /// The file is not locked while `visit` runs.
  void for_each_sample(std::uint32_t cell, Traces traces,
                       const std::function<void(const StoredSample&)>& visit) const override;
  [[nodiscard]] StoredSample load_sample(std::int64_t id) const override;
  [[nodiscard]] const std::map<std::uint32_t, std::uint32_t>& get_index_limits() const override {
    return index_limits_;
  }
  [[nodiscard]] std::map<std::string, std::string> read_documents() const override;

  /// Removes private data from the header and sessions: see `redact_run`.
  void redact_private_data();

 private:
  void read_plan();
  void read_cells();
  void read_inputs(std::span<Cell> cells) const;
  void read_sessions();
  void find_index_limits();
  [[nodiscard]] std::uint32_t get_index_limit(std::uint32_t cell) const;
  [[nodiscard]] bool is_time_unknown(bool is_disturbed, Status status, Duration total, Duration lag) const;
  void check_session_index(std::size_t index) const;
  void check_references(std::uint32_t cell, std::uint32_t batch, Status status) const;
  [[nodiscard]] std::string format_sample_query(std::string_view condition, Traces traces) const;
  void read_sample(Statement& rows, StoredSample& row) const;

  std::filesystem::path path_;
  std::unique_ptr<Database> database_;
  RunHeader header_;
  std::vector<Recheck> rechecks_;
  std::vector<RunSession> sessions_;
  std::int64_t last_id_ = 0;
  std::map<std::uint32_t, std::uint32_t> index_limits_;
  // For SELECTs, with NULL for what an older format lacks.
  std::string attempt_columns_;
  std::string trace_version_column_;
};

}  // namespace pqshake::store
