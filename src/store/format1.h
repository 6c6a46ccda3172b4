#pragma once

#include <span>

#include "store/database.h"
#include "store/results_file.h"

// Format 1, which versions 0.1 and 0.2 wrote.

namespace pqshake::store {

/// Format 1 stored no key. It derived one from the seed and from each handshake, path and TCP setting that differed
/// from its default at that time.
[[nodiscard]] RandomKey compute_format1_loss_key(const Cell& cell);

/// Turns what was read from a file of format 1 into what format 2 holds. `cells` include the rechecks'.
void upgrade_format1(RunHeader& header, std::span<Cell> cells, std::span<RunSession> sessions);

/// Makes the file one of format 2, in one transaction. `results` are the same file's.
void migrate_format1(const Database& database, const Results& results);

}  // namespace pqshake::store
