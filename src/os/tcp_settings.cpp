#include "os/tcp_settings.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <format>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "os/kernel_files.h"
#include "os/netlink.h"

namespace pqshake::os {
namespace {

constexpr std::string_view linear_timeouts = "ipv4/tcp_syn_linear_timeouts";

constexpr auto pinned_sysctls = std::to_array<Sysctl>({
    // Linux's defaults, some of which a new namespace would inherit from the machine.
    {"ipv4/tcp_rmem", "4096 131072 6291456"},
    {"ipv4/tcp_wmem", "4096 16384 4194304"},
    {"ipv4/tcp_sack", "1"},
    {"ipv4/tcp_dsack", "1"},
    {"ipv4/tcp_window_scaling", "1"},
    {"ipv4/tcp_early_retrans", "3"},
    {"ipv4/tcp_recovery", "1"},
    {"ipv4/tcp_frto", "2"},
    {"ipv4/tcp_rto_min_us", "200000"},
    {"ipv4/tcp_syn_retries", "6"},
    {"ipv4/tcp_synack_retries", "5"},
    {"ipv4/tcp_mtu_probing", "0"},
    {"ipv4/tcp_slow_start_after_idle", "1"},
    {"ipv4/tcp_ecn", "0"},
    {"ipv4/tcp_fastopen", "0"},
    // No connection may inherit state from another, or be refused because of the others.
    {"ipv4/tcp_no_metrics_save", "1"},
    {"ipv4/tcp_syncookies", "0"},
    {"ipv4/tcp_max_syn_backlog", "65535"},
    {"core/somaxconn", "65535"},
    {"ipv4/tcp_challenge_ack_limit", "2147483647"},
    // A packet is handled on the core that sends it, before the call returns.
    {"core/rps_default_mask", "0"},
    {"ipv4/conf/all/rp_filter", "0"},
    {"ipv4/conf/default/rp_filter", "0"},
    {"ipv4/conf/all/forwarding", "0"},
    {"ipv6/conf/default/disable_ipv6", "0"},
    {"ipv6/conf/lo/disable_ipv6", "0"},
    {"ipv6/conf/default/addr_gen_mode", "1"},
    {"ipv6/ip_nonlocal_bind", "1"},
});

std::string get_sysctl_path(std::string_view name) { return std::format("/proc/sys/net/{}", name); }
bool has_sysctl(std::string_view name) { return ::access(get_sysctl_path(name).c_str(), F_OK) == 0; }

// A kernel that is too old to have one of these behaves as its pinned value says.
void set_sysctl(std::string_view name, std::string_view value) {
  if (has_sysctl(name)) write_kernel_file(get_sysctl_path(name), value);
}

void check_congestion_control(const std::string& name) {
  // Only the machine's own namespace is sure to list them.
  static const std::string available_names =
      read_kernel_file(get_sysctl_path("ipv4/tcp_available_congestion_control")).value_or("");
  const auto available = split_text(available_names, ' ');
  if (available_names.empty() || std::ranges::find(available, name) != available.end()) return;
  throw InputError{
      std::format("cc: this kernel has no congestion control '{0}'. Did you mean '{1}'? It has: {2}. An administrator "
                  "can load another: sudo modprobe tcp_{0}",
                  escape_control_characters(name), find_nearest_spelling(name, available), available_names)};
}

}  // namespace

std::span<const Sysctl> get_pinned_sysctls() { return pinned_sysctls; }

void check_kernel_supports(const TcpSpec& tcp) {
  check_congestion_control(tcp.cc);
  if (tcp.syn_backoff == SynBackoff::linear && !has_sysctl(linear_timeouts)) {
    throw InputError{"syn_backoff: 'linear' needs Linux 6.5 or later. Use 'exponential' on this kernel."};
  }
  if (tcp.ip == IpVersion::v6 && !has_sysctl("ipv6")) {
    throw InputError{"ip: this kernel has IPv6 switched off. Use ip = 4, or boot without ipv6.disable=1."};
  }
}

void configure_transit_namespace() {
  set_sysctl("core/rps_default_mask", "0");
  set_sysctl("ipv6/conf/default/disable_ipv6", "1");
}

void configure_host(const TcpSpec& tcp) {
  for (const auto& [name, value] : pinned_sysctls) set_sysctl(name, value);
  set_sysctl("ipv4/tcp_timestamps", tcp.timestamps ? "1" : "0");
  set_sysctl(linear_timeouts, tcp.syn_backoff == SynBackoff::linear ? "4" : "0");
}

// Segmentation offload needs checksum offload, and is disabled with it.
void disable_offloads() {
  const FileDescriptor socket{check_syscall(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket")};
  ethtool_value off{.cmd = ETHTOOL_STXCSUM, .data = 0};
  ifreq request{};
  host_device_name.copy(request.ifr_name, sizeof request.ifr_name - 1);
  request.ifr_data = reinterpret_cast<char*>(&off);
  check_syscall(::ioctl(socket.get_value(), SIOCETHTOOL, &request), "disable offloads");
}

void add_tcp_counters(Counters& sums) {
  std::ifstream file{"/proc/thread-self/net/netstat"};
  for (std::string header, line; std::getline(file, header) && std::getline(file, line);) {
    if (!header.starts_with("TcpExt:")) continue;
    const auto names = split_text(header, ' ');
    const auto values = split_text(line, ' ');
    for (std::size_t i = 1; i < names.size(); ++i) sums[std::string{names[i]}] += std::stoll(std::string{values.at(i)});
  }
}

}  // namespace pqshake::os
