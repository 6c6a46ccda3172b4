#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "model/cell.h"
#include "model/trace.h"

namespace pqshake::tls {

/// Told what a step does at the moment when it does it, so that each thing can get its own time.
class Observer {
 public:
  virtual ~Observer() = default;
  /// One call for each write that OpenSSL would make to a socket. Must not throw.
  virtual void on_write(ByteView bytes) = 0;
  virtual void on_milestone(Milestone milestone) = 0;
};

enum class Progress : std::uint8_t {
  needs_input,
  has_more_to_write,  // Part of a long response is out. Step again, with no input, when the socket has room.
  done,               // This side has nothing more to read or write.
  failed,
};

/// Why a session failed. Branch on this, not on the text of `Session::failure`.
enum class FailureKind : std::uint8_t {
  none,
  not_tls,                     // The peer's first bytes are no TLS record.
  peer_closed,                 // With close_notify, before this side was done.
  no_shared_group,             // Only a server can tell.
  peer_certificate_untrusted,  // Verification failed, other than for the name.
  peer_name_mismatch,
  own_certificate_rejected,  // The peer's alert concerns this side's certificate, or its absence.
  other_alert,
  other,
};

struct Negotiated {
  std::string group;  // Empty if the ServerHello had no key share.
  bool resumed = false;
  bool hello_retry = false;
  bool early_data = false;
  bool operator==(const Negotiated&) const = default;
};

enum class KeyLogging : bool { discard, keep };

[[nodiscard]] inline ByteView to_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

/// One side of one TLS connection, with its request or response. It touches no socket and no clock. It may move
/// between threads, but only one may use it at a time.
class Session {
 public:
  struct State;
  explicit Session(std::unique_ptr<State> state);
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  /// Takes all of `input`, and does all the work that it allows. A client's first step has no input.
  Progress process_input(ByteView input, Observer& observer);

  /// Tells the peer that nothing more will come. Later steps still read what it sends.
  void send_close_notify(Observer& observer);
  /// Whether the peer has said so.
  [[nodiscard]] bool is_peer_closed() const;

  [[nodiscard]] const std::string& get_failure() const;
  [[nodiscard]] FailureKind get_failure_kind() const;
  [[nodiscard]] Negotiated get_negotiated() const;
  [[nodiscard]] const std::vector<TracedMessage>& get_sent_messages() const;
  /// In the NSS format. Empty unless the session was made to keep it.
  [[nodiscard]] const std::string& get_key_log() const;

  /// For use within tls/ only.
  [[nodiscard]] State& get_state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace pqshake::tls
