#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/exec/recorded_flow.h"
#include "capture/dissector.h"
#include "model/classification.h"

namespace pqshake::exec {

/// What the packets so far show of one handshake between external programs. Times run from `origin`.
struct ObservedHandshake {
  const RecordedFlow* connection = nullptr;
  Instant origin;
  std::optional<capture::CapturedHandshake> dissection;  // Empty until there is a ClientHello.
  std::optional<Duration> connected;
  std::optional<Duration> client_done;
  std::optional<Duration> server_done;
  std::optional<Failure> failure;
  bool is_final = false;  // Further packets cannot change the result.
};

/// The connection that sent ClientHello number `handshake_number`, from 1. While there is none, the first that has sent
/// none.
[[nodiscard]] std::optional<ObservedHandshake> find_timed_handshake(std::span<const RecordedFlow> connections,
                                                                    std::size_t handshake_number);

/// The number of connections that sent a ClientHello.
[[nodiscard]] std::size_t count_handshakes(std::span<const RecordedFlow> connections);

/// The packets that a capture on the client would hold, on the steady clock. They borrow from `connection`.
[[nodiscard]] std::vector<capture::Frame> make_client_frames(const RecordedFlow& connection);

}  // namespace pqshake::exec
