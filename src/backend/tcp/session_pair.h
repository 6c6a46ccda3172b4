#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "model/sample.h"
#include "tls/pairing.h"
#include "tls/recording.h"
#include "tls/step.h"

namespace pqshake::tcp {

/// The client's and the server's TLS session of one connection. The two sides may step on different threads.
class SessionPair {
 public:
  virtual ~SessionPair() = default;

  /// As `tls::run_step`.
  virtual void run_step(Side side, ByteView input, const std::function<void(tls::StepOutput)>& report) = 0;
  [[nodiscard]] virtual const std::string& get_failure(Side side) const = 0;
  /// How a finished client's handshake differs from the cell's, if it does.
  [[nodiscard]] virtual std::optional<std::string> describe_mismatch() const = 0;
  /// Sets what was negotiated, the messages of the trace, and the key log.
  virtual void fill_sample(Sample& sample) const = 0;
};

[[nodiscard]] std::unique_ptr<SessionPair> make_fresh_sessions(const tls::Pairing& pairing, tls::KeyLogging key_log);
/// `recording` must outlive the result.
[[nodiscard]] std::unique_ptr<SessionPair> make_replayed_sessions(const tls::HandshakeRecording& recording);

}  // namespace pqshake::tcp
