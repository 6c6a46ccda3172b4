#include "tls/session.h"

#include <openssl/err.h>

#include "protocol/tls_record.h"
#include "tls/session_state.h"

namespace pqshake::tls {

Session::Session(std::unique_ptr<State> state) : state_{std::move(state)} {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Progress Session::process_input(ByteView input, Observer& observer) {
  State& state = *state_;
  if (!input.empty() && !std::exchange(state.has_received_input, true)) {
    state.failure = protocol::describe_non_tls_prefix(input);
    if (!state.failure.empty()) state.failure_kind = FailureKind::not_tls;
  }
  if (!state.failure.empty()) return Progress::failed;
  state.input = input;
  state.observer = &observer;
  // SSL_get_error would take an earlier error on this thread for this connection's.
  if (ERR_peek_error() != 0) ERR_clear_error();
  const Progress progress = state.advance_handshake();
  if (state.failure.empty() && state.peer_closed && progress == Progress::needs_input) {
    state.failure = "the peer closed the connection";
    state.failure_kind = FailureKind::peer_closed;
  }
  return state.failure.empty() ? progress : Progress::failed;
}

void Session::send_close_notify(Observer& observer) {
  state_->observer = &observer;
  SSL_shutdown(state_->ssl.get());
}

bool Session::is_peer_closed() const { return state_->peer_closed; }
Negotiated Session::get_negotiated() const { return state_->get_negotiated(); }
const std::string& Session::get_failure() const { return state_->failure; }
FailureKind Session::get_failure_kind() const { return state_->failure_kind; }
const std::vector<TracedMessage>& Session::get_sent_messages() const { return state_->sent; }
const std::string& Session::get_key_log() const { return state_->key_log; }

}  // namespace pqshake::tls
