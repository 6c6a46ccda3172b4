// For LD_PRELOAD. Each new network namespace starts with $DEVICE_COUNT devices, as on a host with tunnel modules.

#include <linux/sockios.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

extern "C" [[gnu::visibility("default")]] int unshare(int flags) noexcept {
  if (::syscall(SYS_unshare, flags) != 0) return -1;
  if ((flags & CLONE_NEWNET) == 0) return 0;
  const int control_socket = ::socket(AF_UNIX, SOCK_DGRAM, 0);
  int result = 0;
  for (int count = std::stoi(std::getenv("DEVICE_COUNT")); count > 0 && result == 0; --count) {
    std::string name = "tunnel" + std::to_string(count);
    name.resize(16);
    result = ::ioctl(control_socket, SIOCBRADDBR, name.c_str());
  }
  ::close(control_socket);
  return result;
}
