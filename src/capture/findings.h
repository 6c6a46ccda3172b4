#pragma once

#include <vector>

#include "capture/completion.h"
#include "capture/evidence.h"
#include "capture/finding_list.h"

namespace pqshake::capture {

/// What went wrong, and what a reader of the numbers must know. Problems come first. A complete handshake has none.
[[nodiscard]] std::vector<CaptureFinding> collect_findings(const HandshakeEvidence& evidence, Completion completion);

/// Why a handshake is not complete, or what would tell.
void add_failure_findings(FindingList& findings, const HandshakeEvidence& evidence, Completion completion);

/// Bytes of a flight that TCP did not deliver.
void add_delivery_problems(FindingList& findings, const HandshakeEvidence& evidence, const Flight& flight);

/// Retransmissions, gaps, stalls and offload that did not stop the handshake.
void add_transport_notes(FindingList& findings, const HandshakeEvidence& evidence, const Flight& flight);

}  // namespace pqshake::capture
