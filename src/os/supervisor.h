#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pqshake::os {

struct LaunchOptions {
  std::string command;  // For /bin/sh.
  std::vector<std::pair<std::string, std::string>> variables;
  std::string hosts;           // The contents of its /etc/hosts.
  bool endless_input = false;  // Keep its standard input open. Otherwise it reads end-of-file.
  bool show_output = false;    // Pass it to standard error. Otherwise its tail is buffered.
};

/// The supervisor's first message on success. Any other first message is an error text.
constexpr std::string_view supervisor_ready_message = "ready";

/// The main function of PID 1 in new PID and mount namespaces. It is killed when its parent exits, which kills every
/// process in the namespace. It runs the command, sends its exit status on `channel` as one byte, forwards SIGTERM to
/// all processes, and exits when it has no children left.
[[noreturn]] void run_supervisor(const LaunchOptions& launch, int channel, int output);

}  // namespace pqshake::os
