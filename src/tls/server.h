#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/cell.h"
#include "tls/credentials.h"
#include "tls/session.h"

namespace pqshake::tls {

struct Response {
  std::string text;
  std::int64_t filler_bytes = 0;  // Sent after the text, and never held in memory.
};

/// Gets a request up to its first empty line.
using Responder = std::function<Response(std::string_view request, const Negotiated& negotiated)>;

struct ServerOptions {
  /// A client gets the one whose kind is the first label of the name that it asks for, else the first it can verify.
  std::vector<Credentials> credentials;
  Responder responder;      // Empty: a session is done when its handshake is.
  bool for_anyone = false;  // Send a ticket after each handshake, and resume in whichever mode the client asks for.
};

/// The server's half of a `HandshakeSpec`. Any number of threads may use one at once.
class Server {
 public:
  /// Throws `InputError`.
  Server(const HandshakeSpec& spec, const ServerOptions& options);

  [[nodiscard]] Session create_session() const;

  struct Setup;

 private:
  std::shared_ptr<Setup> setup_;
};

/// Has a server whose handshake is done send one more ticket.
void send_ticket(Session& server, Observer& observer);

}  // namespace pqshake::tls
