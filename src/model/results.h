#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/outcome.h"
#include "model/records.h"

namespace pqshake {

enum class Traces : bool { skip, load };

/// A run that is killed loses its samples in flight, which are the slow ones. So of such a run, and of one that is
/// still going, only the samples that started before the first missing one count.
enum class Selection : bool { unbiased, all };

/// The samples of a run, and what they were measured for. Samples are streamed, because millions do not fit in memory
/// with their traces. One thread may use it at a time.
///
/// Cells go by number: the plan's from 0, and then the rechecks'.
class Results {
 public:
  virtual ~Results() = default;

  [[nodiscard]] virtual const std::filesystem::path& get_path() const = 0;
  [[nodiscard]] virtual const RunHeader& get_header() const = 0;
  /// The formal cells.
  [[nodiscard]] std::span<const Cell> get_cells() const { return get_header().plan.cells; }
  /// Recheck `i` is cell number `cells().size() + i`.
  [[nodiscard]] virtual std::span<const Recheck> get_rechecks() const = 0;
  /// A formal cell or a recheck's.
  [[nodiscard]] virtual const Cell& get_cell(std::uint32_t number) const = 0;
  [[nodiscard]] virtual std::span<const RunSession> get_sessions() const = 0;

  /// By cell number, rechecks included. It reads no trace.
  [[nodiscard]] virtual std::vector<CellOutcomes> read_outcomes(Selection selection = Selection::unbiased) const = 0;

  /// Streams a cell's samples in the order of their indices, without the superseded ones. The selection is the
  /// unbiased one.
  virtual void for_each_sample(std::uint32_t cell, Traces traces,
                               const std::function<void(const StoredSample&)>& visit) const = 0;

  /// With its trace. It may be a superseded one. Throws `InputError` if there is none.
  [[nodiscard]] virtual StoredSample load_sample(std::int64_t id) const = 0;

  /// By cell number: the index at which the unbiased selection ends. A cell that is absent has no limit.
  [[nodiscard]] virtual const std::map<std::uint32_t, std::uint32_t>& get_index_limits() const = 0;

  /// JSON texts by name.
  [[nodiscard]] virtual std::map<std::string, std::string> read_documents() const = 0;
};

}  // namespace pqshake
