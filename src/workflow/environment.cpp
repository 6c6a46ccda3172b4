#include "workflow/environment.h"

#include <sys/utsname.h>

#include <format>
#include <fstream>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"

namespace pqshake::workflow {
namespace {

utsname read_system_names() {
  utsname names{};
  check_syscall(::uname(&names), "read the kernel's name");
  return names;
}

std::string read_processor_name() {
  std::ifstream cpuinfo{"/proc/cpuinfo"};
  std::string name = "unknown";
  for (std::string line; std::getline(cpuinfo, line);) {
    const auto parts = split_text(line, ':');
    if (parts.size() != 2) continue;
    if (parts[0] == "model name" || parts[0] == "Model") return std::string{parts[1]};
    if (parts[0] == "CPU part") name = std::format("ARM part {}", parts[1]);
  }
  return name;
}

}  // namespace

Environment describe_host() {
  const utsname names = read_system_names();
  return {{"pqshake", std::string{get_version()}},
          {"kernel", std::format("{} {}", std::string{names.sysname}, std::string{names.release})},
          {"architecture", names.machine},
          {"cpu", read_processor_name()},
          {"cores", std::to_string(std::thread::hardware_concurrency())}};
}

}  // namespace pqshake::workflow
