#include "os/refusal.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <filesystem>
#include <format>
#include <fstream>

#include "base/text.h"
#include "os/kernel_files.h"
#include "os/user_namespace.h"

namespace pqshake::os {
namespace {

constexpr std::string_view container_remedy =
    "This container forbids namespaces of its own. Start it with\n"
    "  docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined \\\n"
    "             --security-opt systempaths=unconfined ...\n"
    "It needs neither --privileged nor any added capability.";

std::string format_apparmor_remedy(std::string_view program) {
  return std::format(
      "AppArmor restricts user namespaces here, as on Ubuntu 24.04. An administrator can allow them for pqshake:\n"
      "  sudo tee /etc/apparmor.d/pqshake <<'END'\n"
      "abi <abi/4.0>,\n"
      "profile pqshake \"{}\" flags=(unconfined) {{\n  userns,\n}}\n"
      "END\n"
      "  sudo apparmor_parser -r /etc/apparmor.d/pqshake",
      program);
}

std::string find_remedy(std::error_code code, const Restrictions& host) {
  if (code == std::errc::operation_not_supported) {
    return "This kernel lacks veth devices, or their module is not loaded. Run: sudo modprobe veth";
  }
  if (host.lacks_procfs) return "/proc is not mounted. As root, run: mount -t proc proc /proc";
  if (host.has_unmapped_root && code == std::errc::value_too_large) {
    return "Root without CAP_SETFCAP cannot map its user ID into a user namespace. Run as an ordinary user, or add "
           "that capability (docker run --cap-add SETFCAP).";
  }
  if (code == std::errc::too_many_files_open) return "The limit on open files is too low. Run: ulimit -n 4096";
  if (code == std::errc::no_space_on_device || host.quota_is_zero) {
    return "The host's quota of namespaces is zero or used up. An administrator can raise it:\n"
           "  sudo sysctl user.max_user_namespaces=15000 user.max_net_namespaces=15000";
  }
  if (host.clone_disabled) {
    return "User namespaces are switched off for ordinary users. An administrator can switch them on:\n"
           "  sudo sysctl kernel.unprivileged_userns_clone=1";
  }
  if (host.in_chroot && code == std::errc::operation_not_permitted) {
    return "Linux refuses user namespaces inside a chroot. Run pqshake outside it, or enter it with pivot_root or "
           "bwrap.";
  }
  if (host.in_container) return std::string{container_remedy};
  if (code == std::errc::read_only_file_system) {
    return "/proc/sys is mounted read-only, so TCP cannot be configured. In a systemd unit, set "
           "ProtectKernelTunables=no. In Docker, add --security-opt systempaths=unconfined.";
  }
  if (host.apparmor_restricts) return format_apparmor_remedy(host.program);
  if (host.has_seccomp_filter) {
    return "A seccomp filter applies to this process, and may forbid namespaces. In a systemd unit, set "
           "RestrictNamespaces=no. In a container, use the seccomp profile 'unconfined'.";
  }
  return "pqshake needs user and network namespaces, which a chroot, a sandbox or the kernel's configuration can "
         "forbid. Run it where `unshare -Urn true` works, or as root.";
}

/// proc_pid_mountinfo(5) gives mount points relative to the process's root directory.
bool is_in_chroot() {
  std::error_code error;
  if (const bool has_init_root = std::filesystem::equivalent("/", "/proc/1/root", error); !error) return !has_init_root;
  std::ifstream mounts{"/proc/self/mountinfo"};
  for (std::string line; std::getline(mounts, line);) {
    if (const auto fields = split_text(line, ' '); fields.size() > 4 && fields[4] == "/") return false;
  }
  return true;
}

}  // namespace

Restrictions read_restrictions() {
  std::error_code ignored_error;
  return {
      .in_container = ::access("/.dockerenv", F_OK) == 0 || ::access("/run/.containerenv", F_OK) == 0,
      .has_seccomp_filter = ::prctl(PR_GET_SECCOMP) > 0,
      .in_chroot = is_in_chroot(),
      .lacks_procfs = ::access("/proc/self", F_OK) != 0,
      .has_unmapped_root = get_id_mapping() == IdMapping::none,
      .apparmor_restricts = read_kernel_file("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1",
      .clone_disabled = read_kernel_file("/proc/sys/kernel/unprivileged_userns_clone") == "0",
      .quota_is_zero = read_kernel_file("/proc/sys/user/max_user_namespaces") == "0",
      .program = std::filesystem::read_symlink("/proc/self/exe", ignored_error),
  };
}

std::string explain_refusal(const std::system_error& error, const Restrictions& host) {
  return std::format("{}\n{}", error.what(), find_remedy(error.code(), host));
}

std::string explain_lost_file_access() {
  const IdMapping mapping = get_id_mapping();
  if (mapping == IdMapping::complete || (mapping == IdMapping::own_ids && ::geteuid() != 0)) return {};
  return "Root without CAP_SETUID, CAP_SETGID and CAP_SETFCAP has no privilege over other users' files inside a user "
         "namespace. Add those capabilities, or run as the files' owner (docker run --user).";
}

}  // namespace pqshake::os
