#pragma once

#include <cstdint>

#include "capture/connection.h"
#include "capture/evidence.h"
#include "capture/finding_list.h"

// The findings that TCP and QUIC share: those about TLS messages, the capture and the key log.

namespace pqshake::capture {

/// Adds malformed messages, and a group that the server must not choose. Returns whether it chose one.
bool add_message_problems(FindingList& findings, const CapturedHandshake& connection);

/// HelloRetryRequest, Encrypted Client Hello and a large ticket.
void add_hello_notes(FindingList& findings, const CapturedHandshake& connection);

/// What the ClientHello lacks, if the server's `alert` is one that this would cause.
void add_offer_note(FindingList& findings, const CapturedHandshake& connection, std::uint8_t alert);

void add_limit_note(FindingList& findings, Cutoff::Reason reason);
void add_one_direction_note(FindingList& findings);
void add_snap_length_note(FindingList& findings, Side side);
void add_duplicates_note(FindingList& findings);
void add_wrong_keys_note(FindingList& findings);
void add_missing_secret_note(FindingList& findings, const Flight& flight);

}  // namespace pqshake::capture
