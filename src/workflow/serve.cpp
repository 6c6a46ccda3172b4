#include "workflow/serve.h"

#include <format>
#include <fstream>

#include "model/certificates.h"
#include "model/handshake_values.h"
#include "model/inputs.h"

namespace pqshake::workflow {
namespace {

constexpr std::string_view roots_heading = "# Roots of one run of 'pqshake serve'. The next run replaces this file.";

void save_roots(const std::string& path, const std::string& roots, std::span<const std::string> certs,
                const OutputRequest& output) {
  std::string first_line;
  if (std::filesystem::is_regular_file(path)) std::getline(std::ifstream{path}, first_line);
  InputPaths inputs = output.protected_paths;
  for (const std::string& cert : certs) {
    if (is_certificate_file(cert)) inputs.append_range(resolve_input_paths(cert));
  }
  open_output(path, first_line == roots_heading ? IfExists::replace : output.if_exists, inputs)
      .write_content(tls::to_bytes(std::format("{}\n{}", roots_heading, roots)));
}

}  // namespace

remote::ServerEventLoop::Counts run_server(const remote::ServeRequest& request, const OutputRequest& roots_output,
                                           const std::function<void(const ServerInfo&)>& on_listening) {
  remote::MeasurementServer server{request};
  ServerInfo info{.address = server.get_address(), .groups = server.get_groups()};
  if (!server.get_roots().empty()) {
    info.roots_path = roots_output.path.value_or(std::format("pqshake-roots-{}.pem", info.address.port)).string();
    save_roots(info.roots_path, server.get_roots(), request.certs, roots_output);
  }
  on_listening(info);
  return server.serve_connections();
}

}  // namespace pqshake::workflow
