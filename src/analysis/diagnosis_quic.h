#pragma once

#include <optional>

#include "analysis/diagnosis.h"

// The parts of a diagnosis that exist only in QUIC.

namespace pqshake::analysis {

/// Why no QUIC connection got as far as TLS, if none did. Always empty for TCP.
[[nodiscard]] std::optional<Diagnosis> find_quic_transport_fault(const ProbeFindings& findings);

/// Adds the comparison with TCP to the evidence, and the causes of extra round trips to the remarks.
void add_quic_observations(Diagnosis& diagnosis, const ProbeFindings& findings);

}  // namespace pqshake::analysis
