#pragma once

#include <string>
#include <system_error>

namespace pqshake::os {

/// The detectable restrictions on namespaces on a host.
struct Restrictions {
  bool in_container = false;
  bool has_seccomp_filter = false;
  bool in_chroot = false;
  bool lacks_procfs = false;
  bool has_unmapped_root = false;
  bool apparmor_restricts = false;
  bool clone_disabled = false;
  bool quota_is_zero = false;
  std::string program;
};

[[nodiscard]] Restrictions read_restrictions();

/// The cause and the remedy, for a system call that failed while namespaces were being set up.
[[nodiscard]] std::string explain_refusal(const std::system_error& error, const Restrictions& host);

/// For an "access denied" error: why root may have lost access on entering the user namespace, and the remedy.
/// Empty if it has lost none.
[[nodiscard]] std::string explain_lost_file_access();

}  // namespace pqshake::os
