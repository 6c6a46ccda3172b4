#include "os/kernel_files.h"

#include <fcntl.h>

#include <fstream>

#include "base/error.h"
#include "base/file_descriptor.h"

namespace pqshake::os {

std::optional<std::string> read_kernel_file(const std::string& path) {
  std::string line;
  if (std::ifstream file{path}; std::getline(file, line)) return line;
  return std::nullopt;
}

void write_kernel_file(const std::string& path, std::string_view text) {
  const FileDescriptor file{check_syscall(::open(path.c_str(), O_WRONLY | O_CLOEXEC), "open " + path)};
  check_syscall(::write(file.get_value(), text.data(), text.size()), "write " + path);
}

}  // namespace pqshake::os
