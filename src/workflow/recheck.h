#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/recheck.h"
#include "plan/plan.h"
#include "store/results_file.h"
#include "store/writer.h"
#include "workflow/progress_listener.h"
#include "workflow/sources.h"

namespace pqshake::workflow {

struct RecheckSelection {
  std::vector<std::uint32_t> cells;           // Formal ones, each rechecked whole beside its baseline.
  bool includes_flagged = false;              // Also the cells that have a flagged batch.
  std::optional<std::uint32_t> sample_count;  // For each. Empty: as many as the formal cell has.
  std::optional<std::uint64_t> seed;          // Empty: a random one.
};

/// Throws `InputError` if the file is not from the emulated link, or has used the seed.
[[nodiscard]] std::vector<Recheck> plan_rechecks(const Results& results, const RecheckSelection& selection);

struct PendingRechecks {
  std::vector<Cell> cells;  // Indexed as in the file. Those before `first_cell` are placeholders.
  std::vector<Block> blocks;
};

/// The samples that the file's rechecks lack, from the index `first_cell` on.
[[nodiscard]] PendingRechecks find_pending_rechecks(const Results& results, std::uint32_t first_cell = 0);

/// Measures those samples. Returns false if it was interrupted.
[[nodiscard]] bool measure_pending_rechecks(store::Writer& writer, std::uint32_t first_cell,
                                            const SourceOptions& options, const std::string& command_line,
                                            ProgressListener& listener);

struct RecheckRequest {
  std::filesystem::path path;
  /// Selects cells; if it is empty, those with a flagged batch. A file setting also says where its file is now.
  plan::SettingTexts settings;
  std::optional<std::uint32_t> sample_count;
  std::optional<std::uint64_t> seed;
  std::string command_line;
};

struct RecheckResult {
  store::ResultsFile results;
  std::vector<analysis::RecheckVerdict> verdicts;  // Of the new rechecks.
  bool is_complete = false;
};

/// Adds rechecks to the file, measures them and judges them.
[[nodiscard]] RecheckResult run_recheck(const RecheckRequest& request, ProgressListener& listener);

}  // namespace pqshake::workflow
