#pragma once

#include "backend/exec/environment.h"
#include "model/sample_source.h"

namespace pqshake::exec {

/// Converts a run of the client into a classified sample, whose trace ends with the handshake or the cell's timeout.
/// `blank` holds the sample's cell, batch, index and attempt.
[[nodiscard]] SampleRecord make_sample_record(Sample blank, const ClientRunResult& result, const Cell& cell,
                                              std::size_t handshake_number);

}  // namespace pqshake::exec
