#pragma once

#include <filesystem>

#include "base/file_descriptor.h"

namespace pqshake::store {

/// An exclusive write lock on a results file. The kernel releases it when the descriptor is closed.
struct FileLock {
  std::filesystem::path path;
  FileDescriptor descriptor;
};

/// Throws `InputError` if the file cannot be written, or another run holds the lock.
[[nodiscard]] FileLock lock_file(const std::filesystem::path& path);

}  // namespace pqshake::store
