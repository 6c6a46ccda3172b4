#pragma once

#include "analysis/path_builder.h"

namespace pqshake::analysis {

/// Fills in `path`, which `builder` refers to, for a QUIC sample. The trace must have steps and valid indices.
void trace_quic_path(const PathBuilder& builder, const Sample& sample, const Cell& cell, CriticalPath& path);

}  // namespace pqshake::analysis
