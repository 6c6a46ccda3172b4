#pragma once

#include <span>

#include "model/records.h"

namespace pqshake::store {

/// Removes private data: the names of machines, of a target and of a server whose chain was cloned, directories, the
/// commands of `exec`, and the plan's comments. Machines and server names get numbered pseudonyms.
void redact_run(RunHeader& header, std::span<RunSession> sessions);

}  // namespace pqshake::store
