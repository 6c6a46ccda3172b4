#pragma once

#include <filesystem>

#include "base/output_file.h"
#include "store/database.h"

// At rest a results file uses SQLite's rollback journal: it is one file, and opens on a full or read-only disk. While a
// run adds to it, it uses the write-ahead log, so that no reader can block a commit.

namespace pqshake::store {

/// Does nothing on a network file system, where other hosts could not share the log's index.
void enter_write_ahead_mode(const Database& database, const std::filesystem::path& path);

/// Does nothing while another connection is open. The last one to close then moves the log into the file.
void leave_write_ahead_mode(const Database& database);

/// SQLite would overwrite or delete `PATH-journal`, `PATH-wal` and `PATH-shm`. Throws `InputError` if one of those
/// exists and is not a SQLite journal.
void check_journal_names(const std::filesystem::path& path);

/// For a file that has just been replaced: SQLite would apply the old file's journal to it.
void remove_journals(const std::filesystem::path& path);

/// `output.install` for a results file that no `Writer` has open, with whatever is still in its log.
std::filesystem::path install_results(const std::filesystem::path& staged, const OutputFile& output);

}  // namespace pqshake::store
