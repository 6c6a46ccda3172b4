#pragma once

#include "model/records.h"

namespace pqshake::workflow {

/// This program's version, the kernel and the processor.
[[nodiscard]] Environment describe_host();

}  // namespace pqshake::workflow
