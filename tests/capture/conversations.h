#pragma once

// Real handshakes, run in memory.

#include "capture/wire.h"
#include "tls/in_memory.h"
#include "tls/pairing.h"

namespace pqshake::capture::testing {

inline Conversation converse(const HandshakeSpec& spec) {
  const tls::Pairing pairing{spec};
  PerSide<tls::Session> sessions{
      {pairing.create_client_session(tls::KeyLogging::keep), pairing.create_server_session()}};
  Conversation conversation;
  tls::Recorder said;
  for (Side side = Side::client;; side = get_receiver(get_direction_from(side))) {
    sessions[side].process_input(std::exchange(said.bytes, {}), said);
    if (said.bytes.empty()) break;
    conversation.turns.push_back({side, said.bytes});
  }
  conversation.key_log = sessions[Side::client].get_key_log();
  return conversation;
}

inline HandshakeSpec hybrid() { return {.shares = {"X25519MLKEM768"}, .hello = {HelloStyle::Offer::tls13}}; }

inline std::vector<HandshakeSpec> varied_handshakes() {
  return {
      hybrid(),
      {.shares = {"x25519"}, .also_offer = {"MLKEM1024"}, .server_groups = {{"MLKEM1024"}}, .alpn = {"h2"}},
      {.shares = {"MLKEM768", "secp256r1"}, .cert = "mldsa44", .client_cert = "mldsa44", .chain = 2},
      {.shares = {"x25519"}, .mode = Mode::resume_psk},
      {.shares = {"X25519MLKEM768"}, .mode = Mode::early_data, .response_bytes = 100},
  };
}

}  // namespace pqshake::capture::testing
