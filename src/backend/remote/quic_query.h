#pragma once

#include "backend/quic/endpoint.h"
#include "backend/remote/connection.h"

// A `RawQuery` over QUIC.

namespace pqshake::remote {

/// For an endpoint that bypasses TLS.
[[nodiscard]] tls::Session create_unused_session();

/// Queues the ClientHello of `query` in the form that QUIC requires. `endpoint` must bypass TLS.
void submit_query(quic::Endpoint& endpoint, const RawQuery& query);

/// Whether `bytes` start with a whole TLS handshake message.
[[nodiscard]] bool has_complete_message(ByteView bytes);

}  // namespace pqshake::remote
