#pragma once

#include <functional>
#include <string_view>

#include "analysis/probe_findings.h"
#include "workflow/probe_request.h"

namespace pqshake::workflow {

/// Receives the name of each stage as it starts.
using ProbeProgress = std::function<void(std::string_view stage)>;

enum class ProbeDepth : bool {
  screening,  // Each shape once, and the default clients. Only a healthy result is reliable.
  full,
};

/// Called once the port has shown a sign of TLS, before most connections are made. It may block.
using ProbeAdmission = std::function<void()>;

/// Whatever the server or the path does is a finding. `address` is the proxy's, if the request has one.
[[nodiscard]] analysis::ProbeFindings probe_address(const ProbeRequest& request, const Host& host,
                                                    const protocol::SocketAddress& address, ProbeDepth depth,
                                                    const ProbeProgress& progress, const ProbeAdmission& admit);

/// Makes one connection over TCP for each default client.
[[nodiscard]] analysis::TcpComparison compare_with_tcp(ProbeRequest request, const Host& host,
                                                       const protocol::SocketAddress& address);

}  // namespace pqshake::workflow
