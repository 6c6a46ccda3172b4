#include "store/file_claim.h"

#include <fcntl.h>

#include <cstring>
#include <format>

#include "base/error.h"

namespace pqshake::store {

// Unlike flock(2), a range leaves SQLite's own locks alone on NFS. Locks are mandatory on SMB, so the byte is one
// that nothing reads: the first of SQLite's lock-byte page that SQLite does not lock.
FileLock lock_file(const std::filesystem::path& path) {
  constexpr off_t claimed_byte = 0x40000000 + 512;
  FileLock claim{path, FileDescriptor{::open(path.c_str(), O_RDWR | O_CLOEXEC)}};
  if (!claim.descriptor) throw InputError{std::format("cannot write {}: {}", path.string(), std::strerror(errno))};
  struct flock range{.l_type = F_WRLCK, .l_start = claimed_byte, .l_len = 1};
  const int result = ::fcntl(claim.descriptor.get_value(), F_OFD_SETLK, &range);
  if (result < 0 && (errno == EAGAIN || errno == EACCES)) {
    throw InputError{std::format("another run is writing {}: wait for it, or name another file", path.string())};
  }
  check_syscall(result, "lock " + path.string());
  return claim;
}

}  // namespace pqshake::store
