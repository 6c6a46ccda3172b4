#include "os/kernel.h"

#include <sys/utsname.h>

#include <algorithm>
#include <ctime>
#include <format>

#include "base/error.h"
#include "base/text.h"
#include "os/kernel_files.h"
#include "os/priority.h"
#include "os/tcp_settings.h"

namespace pqshake::os {

std::string get_host_name() {
  utsname names{};
  check_syscall(::uname(&names), "read the host name");
  return names.nodename;
}

std::vector<std::pair<std::string, std::string>> describe_kernel() {
  // The coarse clock advances once per tick, as TCP's timers do.
  timespec tick{};
  ::clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  std::vector<std::pair<std::string, std::string>> properties{
      {"kernel.hz", std::format("{:.0f}", 1e9 / static_cast<double>(tick.tv_nsec))},
      {"kernel.clocksource",
       read_kernel_file("/sys/devices/system/clocksource/clocksource0/current_clocksource").value_or("unknown")},
  };
  if (const auto quota = get_binding_cpu_quota()) properties.emplace_back("cpu_quota", format_decimal(*quota));
  for (const auto& [name, value] : get_pinned_sysctls()) {
    std::string key = std::format("net.{}", name);
    std::ranges::replace(key, '/', '.');
    properties.emplace_back(std::move(key), value);
  }
  return properties;
}

}  // namespace pqshake::os
