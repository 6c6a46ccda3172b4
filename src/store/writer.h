#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "base/output_file.h"
#include "model/records.h"
#include "store/file_claim.h"

namespace pqshake::store {

/// Adds to a results file, which no other run may write meanwhile. If the process is killed, the file holds exactly the
/// committed transactions. Open a `ResultsFile` on the same file only before `begin_session` or after
/// `finish`.
class Writer {
 public:
  /// A new file, which holds the header at once.
  Writer(const std::filesystem::path& path, IfExists if_exists, const RunHeader& header);
  /// An existing file. One of an older format is migrated when something is first added.
  explicit Writer(const std::filesystem::path& path);
  Writer(Writer&&) noexcept;
  Writer& operator=(Writer&&) noexcept;
  ~Writer();

  [[nodiscard]] const std::filesystem::path& get_path() const;

  /// The samples that follow belong to this session.
  void begin_session(const RunSession& session);

  /// `sample.cell` is the cell's index in the file. A second sample of the same cell and index is an `Error`.
  void add_sample(const Sample& sample) { add_sample(sample, get_sample_facts(sample)); }
  void add_sample(const Sample& sample, const SampleFacts& facts);

  /// Returns the new cell's index.
  std::uint32_t add_recheck(const Recheck& recheck);

  /// Replaces any document of that name.
  void put_document(std::string_view name, std::string_view json);

  /// Records where the cells' files are now, and their digests. `cells` are indexed as in the file.
  void update_inputs(std::span<const Cell> cells);

  /// Copies the sessions, documents and unbiased samples of files with the same cells. Until it returns, the file's
  /// `application_id` is 0, so that a partial merge cannot be opened.
  void import_file(std::span<const std::filesystem::path> shards);

  /// Saves what was added, unless the last save was under half a second ago or a reader holds the file. Call it often.
  void save_if_due();

  /// Saves everything. On a network file system, it may have to wait for readers.
  void commit_samples();

  /// Saves, and records that the session left no sample in flight.
  void finish_session();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pqshake::store
