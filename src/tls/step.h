#pragma once

#include <functional>
#include <variant>

#include "base/bytes.h"
#include "tls/session.h"

namespace pqshake::tls {

/// One output of a TLS step: a write, a milestone or, last, its result.
struct StepOutput {
  Duration cpu;  // CPU time from the step's start.
  std::variant<ByteBuffer, Milestone, Progress> value;
};

/// Runs one step on this thread. Time spent in `report` is not counted.
void run_step(Session& session, ByteView input, const std::function<void(StepOutput)>& report);

}  // namespace pqshake::tls
