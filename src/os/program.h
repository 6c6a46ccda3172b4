#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/file_descriptor.h"
#include "os/namespaces.h"
#include "os/supervisor.h"

namespace pqshake::os {

/// A user's command and its descendants. None of them outlives this object or this process, however they end.
class Program {
 public:
  /// The process must have a single thread, which is moved to `network`.
  Program(const LaunchOptions& launch, const Namespace& network);
  Program(const Program&) = delete;
  ~Program() { stop_processes(); }

  /// Reads pending output and the exit status without blocking. The program blocks if this is not called while `fds`
  /// are readable.
  void poll_events();
  /// Negative where there is nothing more to read.
  [[nodiscard]] std::array<int, 2> get_fds() const { return {channel_.get_value(), output_.get_value()}; }

  /// SIGTERM to every process, then SIGKILL after a timeout. An exit status that this causes is not recorded.
  void stop_processes();

  /// The command's own, or 128 plus the signal that ended it. Its descendants may still be running.
  [[nodiscard]] std::optional<int> get_exit_status() const { return exit_status_; }
  [[nodiscard]] bool has_terminated() const { return !channel_; }
  /// The end of its output: all of it, or at least 256 KiB. Not safe to print.
  [[nodiscard]] std::string_view get_output() const { return output_tail_; }

 private:
  void read_output();

  pid_t supervisor_pid_ = 0;
  FileDescriptor channel_;
  FileDescriptor output_;
  std::string output_tail_;
  std::optional<int> exit_status_;
};

}  // namespace pqshake::os
