#include "tls/pairing.h"

#include <algorithm>
#include <format>
#include <map>
#include <mutex>

#include "base/error.h"
#include "tls/client.h"
#include "tls/group_lists.h"
#include "tls/in_memory.h"
#include "tls/server.h"
#include "tls/session_ticket_factory.h"

namespace pqshake::tls {
namespace {

Responder make_fixed_response(std::int64_t bytes) {
  if (bytes == 0) return nullptr;
  return [bytes](std::string_view /*request*/, const Negotiated& /*negotiated*/) {
    return Response{.filler_bytes = bytes};
  };
}

std::string describe_negotiated(const Negotiated& outcome) {
  return std::format("{}{}{}", outcome.group.empty() ? "no key share" : outcome.group,
                     outcome.hello_retry ? " after a retry" : "", outcome.resumed ? ", resumed" : "");
}

std::string describe_incompatibility(const HandshakeSpec& spec, std::string_view failure,
                                     FailureKind kind = FailureKind::other) {
  if (kind != FailureKind::no_shared_group) {
    return std::format("this handshake cannot work: {}", failure);
  }
  const Library& library = Library::load_with_provider(spec.get_provider_module());
  std::string offer = format_client_group_list(library, spec);
  std::erase(offer, '*');
  return std::format(
      "client and server share no group: the client offers {} and the server accepts {}. Add one of "
      "server_groups to group or also_offer",
      offer, format_server_group_list(library, spec));
}

}  // namespace

struct Pairing::State {
  explicit State(const HandshakeSpec& requested)
      : spec{requested},
        credentials{get_credentials(spec, Side::server)},
        client{spec, {.host = credentials.host, .server = credentials}},
        server{spec, {.credentials = {credentials}, .responder = make_fixed_response(spec.response_bytes)}} {
    try {
      if (spec.mode != Mode::full) tickets.emplace(client, server);
      Session trial = client.create_session(get_ticket());
      Session peer = server.create_session();
      run_handshake_in_memory(trial, peer);
      expected = trial.get_negotiated();
    } catch (const HandshakeError& error) {
      throw InputError{describe_incompatibility(spec, error.what(), error.kind)};
    } catch (const Error& error) {
      throw InputError{describe_incompatibility(spec, error.what())};
    }
    if (const auto departure = describe_mode_mismatch(spec.mode, expected))
      throw InputError{describe_incompatibility(spec, *departure)};
  }

  Ticket get_ticket() { return tickets ? tickets->issue_ticket() : nullptr; }

  // A client of its own, since OpenSSL writes out the secrets of every connection whose context has a key log.
  const Client& get_logging_client() {
    std::call_once(logging_made, [&] {
      logging.emplace(spec,
                      ClientOptions{.host = credentials.host, .server = credentials, .key_log = KeyLogging::keep});
    });
    return *logging;
  }

  HandshakeSpec spec;
  Credentials credentials;
  Client client;
  Server server;
  std::optional<SessionTicketFactory> tickets;
  Negotiated expected;
  std::once_flag logging_made;
  std::optional<Client> logging;
};

Pairing::Pairing(const HandshakeSpec& spec) {
  static std::mutex mutex;
  static std::map<HandshakeSpec, std::weak_ptr<State>> alive;
  const std::scoped_lock lock{mutex};
  std::weak_ptr<State>& known = alive[spec];
  state_ = known.lock();
  if (!state_) known = state_ = std::make_shared<State>(spec);
}

Session Pairing::create_client_session(KeyLogging key_log) const {
  return (key_log == KeyLogging::keep ? state_->get_logging_client() : state_->client)
      .create_session(state_->get_ticket());
}

Session Pairing::create_server_session() const { return state_->server.create_session(); }

std::optional<std::string> Pairing::describe_mismatch(const Session& client) const {
  const Negotiated outcome = client.get_negotiated();
  if (outcome == state_->expected) return std::nullopt;
  return describe_mode_mismatch(state_->spec.mode, outcome)
      .value_or(std::format("negotiated {} in place of {}", describe_negotiated(outcome),
                            describe_negotiated(state_->expected)));
}

PerSide<TimedTurns> Pairing::measure_turns() const {
  Session first = create_client_session();
  Session second = create_server_session();
  return run_handshake_in_memory(first, second);
}

}  // namespace pqshake::tls
