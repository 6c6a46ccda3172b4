#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/diagnosis.h"
#include "model/host_list.h"
#include "workflow/probe_address.h"
#include "workflow/probe_request.h"

namespace pqshake::workflow {

/// Throws `InputError`, without the path, if the file is unreadable, malformed, empty or larger than 1 MiB.
[[nodiscard]] std::vector<HostEntry> read_hosts_file(const std::string& path, std::uint16_t default_port);

/// Probes each address of the host. Throws `Error` if the name does not resolve, or a file of the request is invalid.
[[nodiscard]] analysis::HostReport probe_host(const ProbeRequest& request, const HostEntry& entry,
                                              const ProbeProgress& progress);

/// Probes several hosts at a time. The reports have the order of `entries`, and a name that does not resolve is
/// `unreachable`. `progress` may be called from any thread, but from one at a time.
[[nodiscard]] std::vector<analysis::HostReport> probe_hosts(const ProbeRequest& request,
                                                            std::span<const HostEntry> entries,
                                                            const ProbeProgress& progress);

}  // namespace pqshake::workflow
