#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "tls/pairing.h"
#include "tls/session.h"

namespace pqshake::tls {

/// A write, by its byte count, or a milestone.
struct RecordedOutput {
  Duration cpu;  // CPU time from the step's start.
  std::variant<std::size_t, Milestone> value;
};

/// What a session did with one more TLS record, or with no input.
struct RecordedStep {
  std::size_t input_end = 0;  // The bytes that the session had received by then.
  std::vector<RecordedOutput> outputs;
  Duration cpu{};
  Progress progress = Progress::needs_input;
  Negotiated negotiated;  // After the step. Only the client's is filled in.
};

struct SessionRecording {
  std::vector<RecordedStep> input_steps;
  std::vector<RecordedStep> write_steps;  // Those that follow `Progress::has_more_to_write`.
  std::vector<TracedMessage> sent_messages;
  ByteBuffer hello;  // The client's first flight, which a middlebox parses. Nothing reads the other bytes.
  std::string failure;
};

/// One real handshake, with its request and response.
struct HandshakeRecording {
  PerSide<SessionRecording> sessions;
  std::optional<std::string> mismatch;  // From `Pairing::describe_mismatch`.
  Duration cpu{};                       // Of both sides.
};

/// Runs a handshake in memory. Each session gets one TLS record at a time, which is the unit in which OpenSSL works, so
/// a replay can overlap the work on a partly received flight with the wait for the rest.
[[nodiscard]] HandshakeRecording record_handshake(const Pairing& pairing);

}  // namespace pqshake::tls
