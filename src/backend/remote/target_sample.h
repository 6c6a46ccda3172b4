#pragma once

#include "backend/remote/connection.h"
#include "model/sample_source.h"

// Converts connections to a real server into samples. `blank` holds the sample's cell, batch and index.

namespace pqshake::remote {

/// It is `ok` only if it reached the cell's `until`, in the way that the cell asks for, and was not rejected later.
[[nodiscard]] SampleRecord make_sample_record(Sample blank, const Cell& cell, Connection& connection);

/// For a sample that could not start, because the full handshake before it yielded no ticket.
[[nodiscard]] SampleRecord make_missing_ticket_record(Sample blank, const Cell& cell,
                                                      const ConnectionReport& full_handshake);

}  // namespace pqshake::remote
