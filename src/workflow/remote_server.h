#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "backend/remote/starttls.h"
#include "model/host.h"

// How `probe` and `run --target` address a server.

namespace pqshake::workflow {

/// Null if the connection begins with TLS.
using OptionalStartTls = const remote::StartTls*;

struct RemoteServer {
  Host host;
  OptionalStartTls starttls = nullptr;
  std::string ca_file;  // Empty: the system's roots.
};

/// Throws `InputError` if `name` is not a supported protocol.
[[nodiscard]] inline OptionalStartTls find_starttls(const std::optional<std::string>& name) {
  return name ? &remote::parse_starttls(*name) : nullptr;
}

[[nodiscard]] inline std::uint16_t get_default_port(OptionalStartTls starttls) {
  return starttls ? starttls->port : https_port;
}

}  // namespace pqshake::workflow
