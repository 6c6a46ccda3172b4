#include "workflow/probe.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <format>
#include <fstream>
#include <future>
#include <mutex>
#include <ranges>
#include <semaphore>
#include <utility>

#include "backend/remote/resolver.h"
#include "base/descriptor_limit.h"
#include "base/error.h"
#include "workflow/probe_hellos.h"

namespace pqshake::workflow {
namespace {

// A host that is waiting for its first answer costs no CPU time and loads no server, so many may wait at once.
constexpr std::size_t max_started_host_count = 128;
constexpr std::ptrdiff_t max_active_host_count = 24;
constexpr std::size_t max_sockets_per_host = 32;

/// Holds a unit of `slots` from the first call of `acquire_once` until it is destroyed.
class ActiveHostSlot {
 public:
  explicit ActiveHostSlot(std::counting_semaphore<>& slots) : slots_{slots} {}
  ActiveHostSlot(const ActiveHostSlot&) = delete;
  ActiveHostSlot& operator=(const ActiveHostSlot&) = delete;
  ~ActiveHostSlot() {
    if (is_held_) slots_.release();
  }

  void acquire_once() {
    if (!std::exchange(is_held_, true)) slots_.acquire();
  }

 private:
  std::counting_semaphore<>& slots_;
  bool is_held_ = false;
};

/// Throws `InputError` for a bad CA file, client certificate or ALPN list, before any connection is made.
void validate_probe_request(const ProbeRequest& request, const Host& host) {
  (void)HelloFactory{request, host}.create_default_client(analysis::DefaultClient::openssl);
}

std::vector<protocol::SocketAddress> resolve_next_hop(const ProbeRequest& request, const Host& host) {
  return remote::resolve_host(request.proxy.value_or(host), request.ip, request.timeout);
}

/// If no address answers over QUIC, any of them may be the one that clients reach over TCP.
void add_tcp_comparisons(const ProbeRequest& request, std::span<const protocol::SocketAddress> addresses,
                         analysis::HostReport& report) {
  const bool is_unreachable = report.diagnosis.kind == analysis::DiagnosisKind::unreachable;
  for (std::size_t index = report.primary_index; index < report.addresses.size(); ++index) {
    auto& [findings, diagnosis] = report.addresses[index];
    findings.tcp_comparison = compare_with_tcp(request, report.host, addresses[index]);
    diagnosis = analysis::diagnose_address(findings);
    if (!is_unreachable || findings.tcp_comparison->is_working()) break;
  }
  analysis::diagnose_host(report);
}

analysis::HostReport probe_addresses(const ProbeRequest& request, const HostEntry& entry,
                                     std::span<const protocol::SocketAddress> addresses, const ProbeProgress& progress,
                                     const ProbeAdmission& admit) {
  analysis::HostReport report{.label = entry.label, .host = entry.host, .transport = request.transport};
  const auto probe_to_depth = [&](const protocol::SocketAddress& address, ProbeDepth depth) {
    analysis::AddressReport result{.findings = probe_address(request, entry.host, address, depth, progress, admit)};
    result.diagnosis = analysis::diagnose_address(result.findings);
    return result;
  };
  bool has_full_probe = false;
  for (const protocol::SocketAddress& address : addresses | std::views::take(max_probed_address_count)) {
    analysis::AddressReport result = probe_to_depth(address, has_full_probe ? ProbeDepth::screening : ProbeDepth::full);
    if (has_full_probe && result.findings.shapes && !result.diagnosis.is_healthy()) {
      const int screening_connection_count = result.findings.connection_count;
      result = probe_to_depth(address, ProbeDepth::full);
      result.findings.connection_count += screening_connection_count;
    }
    has_full_probe |= result.findings.shapes.has_value();
    report.addresses.push_back(std::move(result));
    // All addresses of a proxy lead to the same server.
    if (request.proxy && report.addresses.back().findings.reachability.rtt) break;
  }
  if (!request.proxy) report.skipped_address_count = addresses.size() - report.addresses.size();
  analysis::diagnose_host(report);
  if (request.transport == Transport::quic && !report.diagnosis.is_healthy()) {
    progress("TCP");
    add_tcp_comparisons(request, addresses, report);
  }
  return report;
}

analysis::HostReport probe_fleet_member(const ProbeRequest& request, const HostEntry& entry,
                                        std::counting_semaphore<>& active_slots) {
  std::vector<protocol::SocketAddress> addresses;
  try {
    addresses = resolve_next_hop(request, entry.host);
  } catch (const Error& error) {
    return {.label = entry.label,
            .host = entry.host,
            .transport = request.transport,
            .diagnosis = {analysis::DiagnosisKind::unreachable, std::format("{}.", error.what()),
                          "Check the name and its DNS records.", "unresolved"}};
  }
  ActiveHostSlot slot{active_slots};
  return probe_addresses(request, entry, addresses, [](std::string_view) {}, [&] { slot.acquire_once(); });
}

}  // namespace

std::vector<HostEntry> read_hosts_file(const std::string& path, std::uint16_t default_port) {
  constexpr std::size_t max_file_bytes = 1 << 20;
  std::ifstream file{path, std::ios::binary};
  std::string text(max_file_bytes + 1, '\0');
  if (file) file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) throw InputError{std::format("cannot read it: {}", std::strerror(errno))};
  text.resize(file.gcount());
  if (text.size() > max_file_bytes) throw InputError{"it exceeds 1 MiB; split it"};
  auto entries = parse_host_list(text, default_port);
  if (entries.empty()) throw InputError{"it lists no host; write one HOST[:PORT] on each line"};
  return entries;
}

analysis::HostReport probe_host(const ProbeRequest& request, const HostEntry& entry, const ProbeProgress& progress) {
  validate_probe_request(request, entry.host);
  return probe_addresses(request, entry, resolve_next_hop(request, entry.host), progress, [] {});
}

std::vector<analysis::HostReport> probe_hosts(const ProbeRequest& request, std::span<const HostEntry> entries,
                                              const ProbeProgress& progress) {
  validate_probe_request(request, entries.front().host);
  std::vector<analysis::HostReport> reports(entries.size());
  std::atomic<std::size_t> next_index = 0;
  std::counting_semaphore<> active_slots{max_active_host_count};
  std::mutex progress_mutex;
  const auto run_worker = [&] {
    for (std::size_t index = next_index++; index < entries.size(); index = next_index++) {
      {
        const std::scoped_lock lock{progress_mutex};
        progress(std::format("host {} of {}", index + 1, entries.size()));
      }
      reports[index] = probe_fleet_member(request, entries[index], active_slots);
    }
  };
  const std::size_t max_worker_count = std::max<std::size_t>(1, raise_descriptor_limit() / max_sockets_per_host);
  std::vector<std::future<void>> workers(std::min({max_started_host_count, max_worker_count, entries.size()}));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, run_worker);
  for (std::future<void>& worker : workers) worker.get();
  return reports;
}

}  // namespace pqshake::workflow
