#include "os/supervisor.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>

#include "base/error.h"
#include "os/kernel_files.h"
#include "os/refusal.h"

namespace pqshake::os {
namespace {

constexpr int channel_fd = 3;

bool send_message(std::string_view message) {
  return ::send(channel_fd, message.data(), message.size(), MSG_NOSIGNAL) > 0;
}

/// The supervisor never calls exec, so it must close inherited descriptors explicitly.
void set_up_descriptors(int channel, int output) {
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
  ::dup2(channel, channel_fd);
  ::fcntl(channel_fd, F_SETFD, FD_CLOEXEC);
  ::closefrom(channel_fd + 1);
}

void open_input(bool keep_open) {
  std::array<int, 2> ends{};
  check_syscall(::pipe2(ends.data(), O_CLOEXEC), "open a program's standard input");
  ::dup2(ends[0], STDIN_FILENO);
  if (!keep_open) ::close(ends[1]);
}

// The new hosts file needs a temporary directory. A tmpfs on /proc, which is remounted anyway, writes to no disk.
void mount_private_files(const std::string& hosts) {
  check_syscall(::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "make a program's mounts private");
  check_syscall(::mount("tmpfs", "/proc", "tmpfs", 0, nullptr), "mount a tmpfs");
  std::ofstream{"/proc/hosts"} << hosts;
  check_syscall(::chmod("/proc/hosts", 0644), "write a hosts file");
  check_syscall(::mount("/proc/hosts", "/etc/hosts", nullptr, MS_BIND, nullptr), "mount a private /etc/hosts");
  check_syscall(::umount2("/proc", MNT_DETACH), "unmount a tmpfs");
  check_syscall(::mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr), "mount a private /proc");
}

[[noreturn]] void run_command(const LaunchOptions& launch) {
  constexpr int not_found_status = 127;
  std::signal(SIGXFSZ, SIG_DFL);
  // No proxy can be reached from here.
  for (const char* name : {"http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}) {
    ::unsetenv(name);
  }
  for (const auto& [name, value] : launch.variables) ::setenv(name.c_str(), value.c_str(), 1);
  ::execl("/bin/sh", "sh", "-c", launch.command.c_str(), nullptr);
  ::_exit(not_found_status);
}

void reap_children(pid_t command) {
  constexpr int signal_status_base = 128;  // As a shell reports it.
  int status = 0;
  for (pid_t child = 0; (child = ::wait(&status)) > 0;) {
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : signal_status_base + WTERMSIG(status);
    if (child == command) send_message(std::string(1, static_cast<char>(code)));
  }
}

}  // namespace

void run_supervisor(const LaunchOptions& launch, int channel, int output) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::setsid();  // Ctrl-C is for pqshake, which lets the sample finish.
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGTERM, [](int /*signal*/) { ::kill(-1, SIGTERM); });
  set_up_descriptors(channel, output);
  try {
    open_input(launch.endless_input);
    mount_private_files(launch.hosts);
    write_kernel_file("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
    const pid_t command = check_syscall(::fork(), "start a shell");
    if (command == 0) run_command(launch);
    // This fails if the parent exited before PR_SET_PDEATHSIG was set.
    if (send_message(supervisor_ready_message)) reap_children(command);
  } catch (const std::system_error& error) {
    send_message(explain_refusal(error, read_restrictions()));
  }
  ::_exit(0);
}

}  // namespace pqshake::os
