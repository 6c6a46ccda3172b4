#pragma once

#include <sys/resource.h>

#include <cstddef>

#include "base/error.h"

namespace pqshake {

/// Raises the limit on open files as far as it goes, and returns it.
inline std::size_t raise_descriptor_limit() {
  rlimit limit{};
  check_syscall(::getrlimit(RLIMIT_NOFILE, &limit), "read the limit on open files");
  limit.rlim_cur = limit.rlim_max;
  check_syscall(::setrlimit(RLIMIT_NOFILE, &limit), "raise the limit on open files");
  return limit.rlim_cur;
}

}  // namespace pqshake
