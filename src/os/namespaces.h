#pragma once

#include "base/file_descriptor.h"

namespace pqshake::os {

/// A private network namespace. It is destroyed once this handle and all threads and sockets in it are.
class Namespace {
 public:
  /// Moves the calling thread into a new namespace. It cannot return to the initial one, so use a dedicated thread.
  Namespace();

  void enter_namespace() const;
  [[nodiscard]] int get_fd() const { return handle_.get_value(); }

 private:
  FileDescriptor handle_;
};

}  // namespace pqshake::os
