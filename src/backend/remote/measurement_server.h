#pragma once

#include <string>
#include <vector>

#include "backend/remote/resolver.h"
#include "backend/remote/server_event_loop.h"
#include "model/cell.h"

namespace pqshake::remote {

struct ServeRequest {
  Host listen;
  std::vector<std::string> certs;  // As the `cert` setting takes them. The first is the default.
  std::vector<std::string> names;  // Further names for generated certificates to cover.
  HandshakeSpec handshake;         // For `server_groups` (empty: all), `chain` and `provider`.
};

/// A TLS 1.3 server for measurements over real networks. `GET /?bytes=N` gets N bytes.
class MeasurementServer {
 public:
  /// Listens at once. Throws `InputError` or `Error`.
  explicit MeasurementServer(const ServeRequest& request);

  [[nodiscard]] const Host& get_address() const { return address_; }
  [[nodiscard]] const std::vector<std::string>& get_groups() const { return groups_; }
  /// In PEM: what a client must trust. Empty if no certificate was generated.
  [[nodiscard]] const std::string& get_roots() const { return roots_; }

  /// Serves, on one thread for each core, until SIGINT or SIGTERM.
  ServerEventLoop::Counts serve_connections();

 private:
  [[nodiscard]] tls::Server make_server(const ServeRequest& request);

  std::vector<std::string> groups_;
  std::string roots_;
  tls::Server server_;
  os::TcpListener listener_;  // After the keys are made, since scripts take an open port to mean ready.
  Host address_;
};

}  // namespace pqshake::remote
