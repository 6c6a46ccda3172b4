#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "backend/remote/measurement_server.h"
#include "workflow/output.h"

namespace pqshake::workflow {

struct ServerInfo {
  Host address;
  std::vector<std::string> groups;
  std::string roots_path;  // Empty if no certificate was generated.
};

/// Listens, writes the roots of generated certificates to `roots_output`, calls `on_listening`, and serves until SIGINT
/// or SIGTERM.
[[nodiscard]] remote::ServerEventLoop::Counts run_server(const remote::ServeRequest& request,
                                                         const OutputRequest& roots_output,
                                                         const std::function<void(const ServerInfo&)>& on_listening);

}  // namespace pqshake::workflow
