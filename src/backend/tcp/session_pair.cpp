#include "backend/tcp/session_pair.h"

#include <utility>

#include "tls/replayed_session.h"

namespace pqshake::tcp {
namespace {

void set_negotiated(Sample& sample, tls::Negotiated negotiated) {
  sample.negotiated_group = std::move(negotiated.group);
  sample.resumed = negotiated.resumed;
  sample.hello_retry = negotiated.hello_retry;
}

class FreshSessionPair final : public SessionPair {
 public:
  FreshSessionPair(const tls::Pairing& pairing, tls::KeyLogging key_log)
      : pairing_{pairing}, sessions_{{pairing.create_client_session(key_log), pairing.create_server_session()}} {}

  void run_step(Side side, ByteView input, const std::function<void(tls::StepOutput)>& report) override {
    tls::run_step(sessions_[side], input, report);
  }
  [[nodiscard]] const std::string& get_failure(Side side) const override { return sessions_[side].get_failure(); }
  [[nodiscard]] std::optional<std::string> describe_mismatch() const override {
    return pairing_.describe_mismatch(sessions_[Side::client]);
  }
  void fill_sample(Sample& sample) const override {
    set_negotiated(sample, sessions_[Side::client].get_negotiated());
    sample.capture.key_log = sessions_[Side::client].get_key_log();
    for (const Side side : {Side::client, Side::server})
      sample.trace.messages[side] = sessions_[side].get_sent_messages();
  }

 private:
  const tls::Pairing& pairing_;
  PerSide<tls::Session> sessions_;
};

class ReplayedSessionPair final : public SessionPair {
 public:
  explicit ReplayedSessionPair(const tls::HandshakeRecording& recording)
      : recording_{recording},
        sessions_{{tls::ReplayedSession{recording.sessions[Side::client]},
                   tls::ReplayedSession{recording.sessions[Side::server]}}} {}

  void run_step(Side side, ByteView input, const std::function<void(tls::StepOutput)>& report) override {
    sessions_[side].run_step(input.size(), report);
  }
  [[nodiscard]] const std::string& get_failure(Side side) const override { return sessions_[side].get_failure(); }
  [[nodiscard]] std::optional<std::string> describe_mismatch() const override { return recording_.mismatch; }
  void fill_sample(Sample& sample) const override {
    set_negotiated(sample, sessions_[Side::client].get_negotiated());
    for (const Side side : {Side::client, Side::server})
      sample.trace.messages[side] = sessions_[side].list_sent_messages();
  }

 private:
  const tls::HandshakeRecording& recording_;
  PerSide<tls::ReplayedSession> sessions_;
};

}  // namespace

std::unique_ptr<SessionPair> make_fresh_sessions(const tls::Pairing& pairing, tls::KeyLogging key_log) {
  return std::make_unique<FreshSessionPair>(pairing, key_log);
}

std::unique_ptr<SessionPair> make_replayed_sessions(const tls::HandshakeRecording& recording) {
  return std::make_unique<ReplayedSessionPair>(recording);
}

}  // namespace pqshake::tcp
