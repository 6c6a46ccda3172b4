#include "backend/tcp/worker_limits.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/descriptor_limit.h"
#include "model/shard.h"
#include "os/hosts.h"
#include "os/priority.h"

namespace pqshake::tcp {
namespace {

// Bounds memory, at up to 100 KB per connection. At the limit starts are slower; results do not change.
constexpr std::size_t max_connections_per_worker = 2500;

}  // namespace

WorkerLimits compute_worker_limits(const Job& job) {
  if (job.options.serial) return {};
  std::set<TcpSpec> host_pairs;
  for (const Cell& cell : job.cells) host_pairs.insert(os::HostPair::get_host_wide_settings(cell.tcp));
  // Each worker's descriptors apart from its connections' sockets.
  const std::size_t fixed_count = 6 + 5 * host_pairs.size();
  constexpr std::size_t reserved_count = 16;
  const std::size_t descriptor_count = std::max(raise_descriptor_limit(), reserved_count) - reserved_count;

  const auto core_count =
      static_cast<unsigned>(std::ceil(os::get_binding_cpu_quota().value_or(os::count_usable_cores())));
  const std::uint64_t requested_count = job.options.jobs > 0 ? job.options.jobs : core_count;
  const auto sample_count = static_cast<std::uint64_t>(count_samples(job.blocks));
  const auto worker_count = std::max<unsigned>(
      1, std::min<std::uint64_t>({requested_count, sample_count, descriptor_count / (2 * fixed_count)}));
  const std::size_t socket_count =
      descriptor_count / worker_count - std::min(descriptor_count / worker_count, fixed_count);
  const auto connection_count = std::clamp<std::size_t>(socket_count / 2, 1, max_connections_per_worker);
  return {worker_count, connection_count, worker_count * (fixed_count + 2 * connection_count)};
}

}  // namespace pqshake::tcp
