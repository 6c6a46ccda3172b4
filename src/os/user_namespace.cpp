#include "os/user_namespace.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>
#include <fstream>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "os/kernel_files.h"

namespace pqshake::os {
namespace {

IdMapping id_mapping = IdMapping::complete;

bool has_capabilities(std::initializer_list<unsigned> capabilities) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  check_syscall(::syscall(SYS_capget, &header, sets.data()), "read this process's capabilities");
  return std::ranges::all_of(capabilities, [&](unsigned number) {
    return (sets.at(CAP_TO_INDEX(number)).effective & CAP_TO_MASK(number)) != 0;
  });
}

/// Maps each ID of the current namespace to itself. `name` is `uid_map` or `gid_map`.
std::string make_identity_map(std::string_view name) {
  std::ifstream file{std::format("/proc/self/{}", name)};
  std::string map;
  for (std::uint64_t first = 0, outer_first = 0, count = 0; file >> first >> outer_first >> count;) {
    map += std::format("{0} {0} {1}\n", first, count);
  }
  return map;
}

/// user_namespaces(7): only a process that stays in the parent namespace may map other IDs than its own. Returns
/// whether it did.
bool unshare_with_all_ids() {
  const std::string directory = "/proc/" + std::filesystem::read_symlink("/proc/self").string();
  const std::string user_map = make_identity_map("uid_map");
  const std::string group_map = make_identity_map("gid_map");
  std::array<int, 2> ends{};
  check_syscall(::pipe2(ends.data(), O_CLOEXEC), "open a pipe");
  const FileDescriptor read_end{ends[0]};
  FileDescriptor write_end{ends[1]};
  const pid_t helper = check_syscall(::fork(), "start a process");
  if (helper == 0) {
    write_end = {};
    char byte = 0;
    std::ignore = ::read(read_end.get_value(), &byte, 1);  // Returns when the parent has called unshare(2).
    try {
      write_kernel_file(directory + "/uid_map", user_map);
      write_kernel_file(directory + "/gid_map", group_map);
    } catch (const std::system_error&) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  const int unshare_error = ::unshare(CLONE_NEWUSER) == 0 ? 0 : errno;
  write_end = {};
  ::waitpid(helper, nullptr, 0);
  if (unshare_error != 0)
    throw std::system_error{unshare_error, std::generic_category(), "cannot create a user namespace"};
  return read_kernel_file("/proc/self/uid_map").has_value();
}

}  // namespace

void acquire_network_capabilities() {
  if (has_capabilities({CAP_SYS_ADMIN, CAP_NET_ADMIN, CAP_NET_RAW})) return;
  const uid_t user = ::geteuid();
  const gid_t group = ::getegid();
  const bool may_map_user = user != 0 || has_capabilities({CAP_SETFCAP});
  // Root in a container reaches other users' files through capabilities, which apply only to mapped owners.
  if (has_capabilities({CAP_SETUID, CAP_SETGID, CAP_SETFCAP})) {
    if (unshare_with_all_ids()) return;
  } else {
    check_syscall(::unshare(CLONE_NEWUSER), "create a user namespace");
  }
  id_mapping = may_map_user ? IdMapping::own_ids : IdMapping::none;
  if (!may_map_user) return;
  write_kernel_file("/proc/self/setgroups", "deny");
  write_kernel_file("/proc/self/uid_map", std::format("{0} {0} 1", user));
  write_kernel_file("/proc/self/gid_map", std::format("{0} {0} 1", group));
}

IdMapping get_id_mapping() { return id_mapping; }

}  // namespace pqshake::os
