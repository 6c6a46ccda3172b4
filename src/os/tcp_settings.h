#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "model/cell.h"

namespace pqshake::os {

struct Sysctl {
  std::string_view name;  // Below /proc/sys/net.
  std::string_view value;
};

/// The values set on every host, regardless of the machine's defaults.
[[nodiscard]] std::span<const Sysctl> get_pinned_sysctls();

/// Throws `InputError` if this kernel does not support `tcp`.
void check_kernel_supports(const TcpSpec& tcp);

// These act on the calling thread's namespace. Call the first two before it has devices.
void configure_transit_namespace();
void configure_host(const TcpSpec& tcp);
/// After this a packet on the host's device is one segment with its checksum.
void disable_offloads();

using Counters = std::map<std::string, std::int64_t, std::less<>>;
void add_tcp_counters(Counters& sums);

}  // namespace pqshake::os
