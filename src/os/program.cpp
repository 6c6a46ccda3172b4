#include "os/program.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "base/clock.h"
#include "base/error.h"

namespace pqshake::os {
namespace {

constexpr Duration termination_timeout = std::chrono::seconds{2};
constexpr std::size_t max_message_bytes = 4096;
// The cause of a failure may precede a long stack trace, or a dump of post-quantum certificates.
constexpr std::size_t min_output_tail_bytes = 256 * 1024;

}  // namespace

Program::Program(const LaunchOptions& launch, const Namespace& network) {
  std::array<int, 2> ends{};
  check_syscall(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()), "open a socket pair");
  channel_ = FileDescriptor{ends[0]};
  FileDescriptor supervisor_end{ends[1]};
  check_syscall(::pipe2(ends.data(), O_CLOEXEC), "open a pipe");
  output_ = FileDescriptor{ends[0]};
  const FileDescriptor program_end{ends[1]};
  check_syscall(::fcntl(output_.get_value(), F_SETFL, O_NONBLOCK), "set up a pipe");

  network.enter_namespace();
  // In its own PID namespace, the kernel ends all descendants of the command even if pqshake is killed.
  // unshare(2) and fork(2) could create a PID namespace only once per process.
  supervisor_pid_ = static_cast<pid_t>(check_syscall(
      ::syscall(SYS_clone, CLONE_NEWPID | CLONE_NEWNS | SIGCHLD, 0L, 0L, 0L, 0L), "create PID and mount namespaces"));
  if (supervisor_pid_ == 0)
    run_supervisor(launch, supervisor_end.get_value(), launch.show_output ? STDERR_FILENO : program_end.get_value());
  supervisor_end = {};

  std::string message(max_message_bytes, '\0');
  message.resize(std::max<ssize_t>(0, ::recv(channel_.get_value(), message.data(), message.size(), 0)));
  if (message == supervisor_ready_message) return;
  stop_processes();
  throw Error{message.empty() ? "a program was killed before it could start" : message};
}

void Program::poll_events() {
  std::uint8_t status = 0;
  const auto byte_count = channel_ ? ::recv(channel_.get_value(), &status, 1, MSG_DONTWAIT) : -1;
  if (byte_count > 0) exit_status_ = status;
  if (byte_count == 0) channel_ = {};
  if (output_) read_output();
}

void Program::read_output() {
  std::array<char, 64 * 1024> chunk;
  const auto byte_count = ::read(output_.get_value(), chunk.data(), chunk.size());
  if (byte_count == 0) output_ = {};
  if (byte_count <= 0) return;
  output_tail_.append(chunk.data(), byte_count);
  if (output_tail_.size() > 2 * min_output_tail_bytes)
    output_tail_.erase(0, output_tail_.size() - min_output_tail_bytes);
}

void Program::stop_processes() {
  if (supervisor_pid_ == 0) return;
  const std::optional<int> status_before_stop = exit_status_;
  ::kill(supervisor_pid_, SIGTERM);
  for (const Instant deadline = get_monotonic_time() + termination_timeout;
       !has_terminated() && get_monotonic_time() < deadline; poll_events()) {
    std::array<pollfd, 2> poll_fds{{{channel_.get_value(), POLLIN}, {output_.get_value(), POLLIN}}};
    ::poll(poll_fds.data(), poll_fds.size(), 100);
  }
  ::kill(supervisor_pid_, SIGKILL);
  ::waitpid(std::exchange(supervisor_pid_, 0), nullptr, 0);  // It returns when the namespace is empty.
  exit_status_ = status_before_stop;
}

}  // namespace pqshake::os
