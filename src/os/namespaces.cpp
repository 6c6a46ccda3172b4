#include "os/namespaces.h"

#include <fcntl.h>
#include <sched.h>

#include "base/error.h"

namespace pqshake::os {

Namespace::Namespace() {
  check_syscall(::unshare(CLONE_NEWNET), "create a network namespace");
  handle_ =
      FileDescriptor{check_syscall(::open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC), "open the new namespace")};
}

void Namespace::enter_namespace() const { check_syscall(::setns(get_fd(), CLONE_NEWNET), "enter a network namespace"); }

}  // namespace pqshake::os
