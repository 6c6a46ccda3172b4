#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/cell.h"
#include "model/server_details.h"
#include "tls/credentials.h"
#include "tls/session.h"

struct ssl_session_st;

namespace pqshake::tls {

/// What a browser's ClientHello holds besides key material and a ticket. Chromium 156's has 664 to 760 bytes.
inline constexpr int browser_overhead_bytes = 750;

/// Lets a client resume once. Null: a full handshake.
using Ticket = std::shared_ptr<ssl_session_st>;

enum class Verification : std::uint8_t {
  required,
  reported,  // A fault shows in `ServerDetails` and does not end the handshake.
  skipped,
};

struct ClientOptions {
  std::string host;                   // The name or address that the certificate must be for.
  std::optional<Credentials> server;  // If the server is our own. Otherwise `ca_file` or the system's roots decide.
  std::string ca_file;
  Verification verification = Verification::required;
  bool offer_slh_dsa = false;  // Even though no certificate of ours needs it.
  KeyLogging key_log = KeyLogging::discard;
  std::string group_list;         // As SSL_CTX_set1_groups_list(3) takes it. Empty: derived from the spec.
  std::string signature_schemes;  // Accepted from the server, as SSL_CTX_set1_sigalgs_list(3) takes them. Empty: all.
};

/// The client's half of a `HandshakeSpec`. Any number of threads may use one at once.
class Client {
 public:
  /// Throws `InputError`.
  Client(const HandshakeSpec& spec, const ClientOptions& options);

  [[nodiscard]] Session create_session(const Ticket& ticket = nullptr) const;

  struct Setup;

 private:
  std::shared_ptr<Setup> setup_;
};

/// What a client has received so far, whether or not its handshake completed.
struct ClientStatus {
  bool is_certificate_requested = false;
  bool has_application_data = false;
  bool has_secret_mismatch = false;  // The first record after the ServerHello could not be decrypted.
  std::optional<int> alert;          // The fatal alert that the server sent.
  std::string alpn;                  // The protocol that the server selected, safe to print.
};

[[nodiscard]] ClientStatus get_client_status(const Session& client);

[[nodiscard]] ServerDetails get_server_details(const Session& client);

/// The certificates as the server sent them. Empty if none has arrived.
[[nodiscard]] std::string get_server_chain_pem(const Session& client);

[[nodiscard]] bool has_ocsp_staple(const Session& client);

/// The newest ticket that the server has sent, if it has not been taken yet.
[[nodiscard]] Ticket take_ticket(Session& client);

[[nodiscard]] std::size_t get_ticket_bytes(const Ticket& ticket);

/// How a finished handshake falls short of `mode`, if it does.
[[nodiscard]] std::optional<std::string> describe_mode_mismatch(Mode mode, const Negotiated& negotiated);

}  // namespace pqshake::tls
