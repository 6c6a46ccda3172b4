#include "backend/tcp/engine.h"

#include <fcntl.h>

#include <future>
#include <thread>

#include "backend/tcp/concurrent_scheduler.h"
#include "backend/tcp/serial_scheduler.h"
#include "backend/tcp/worker.h"
#include "backend/tcp/worker_limits.h"
#include "base/error.h"
#include "base/file_descriptor.h"
#include "model/blocks.h"
#include "model/shard.h"
#include "os/priority.h"
#include "os/refusal.h"
#include "os/user_namespace.h"

namespace pqshake::tcp {
namespace {

/// Calls `set_up`, and converts its `std::system_error` to an `Error` that names the remedy.
template <class SetUp>
auto call_with_remedy(SetUp set_up) {
  try {
    return set_up();
  } catch (const std::system_error& error) {
    throw Error{os::explain_refusal(error, os::read_restrictions()) + "\n--transport quic needs no namespaces."};
  }
}

/// Linux grows the table of descriptors on demand, and in a process with threads waits tens of milliseconds each time.
void reserve_descriptors(std::size_t count) {
  const FileDescriptor highest{::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, count)};
}

std::unique_ptr<Scheduler> make_scheduler(const EngineOptions& options, const CpuBudget& budget) {
  if (options.serial) return std::make_unique<SerialScheduler>(budget);
  // A capture is read for its bytes and not for its times, so it does not need the probe.
  return std::make_unique<ConcurrentScheduler>(budget, !options.capture);
}

}  // namespace

KernelCounters run_job(const Job& job, const Receiver& receiver) {
  if (count_samples(job.blocks) == 0) return {};
  call_with_remedy(os::acquire_network_capabilities);
  const std::vector<Workload> workloads = prepare_workloads(job.cells, job.options.capture);
  const WorkerLimits limits = compute_worker_limits(job);
  reserve_descriptors(limits.descriptor_count);
  WorkQueue work_queue{Schedule{job.cells, job.blocks}, limits.worker_count};
  const CpuBudget budget{os::get_binding_cpu_quota(), limits.worker_count};

  const auto run_worker = [&] {
    try {
      const auto worker = call_with_remedy([&] {
        return std::make_unique<Worker>(workloads, work_queue, make_scheduler(job.options, budget),
                                        RecordingPool{workloads, limits.worker_count}, limits.max_connection_count,
                                        job.options.capture);
      });
      work_queue.finish_worker(worker->run_event_loop());
    } catch (...) {
      work_queue.finish_worker(std::current_exception());
    }
  };
  std::vector<std::jthread> threads;
  threads.reserve(limits.worker_count);
  for (unsigned i = 0; i < limits.worker_count; ++i) threads.emplace_back(run_worker);
  return work_queue.forward_samples(receiver);
}

void check_cells(std::span<const Cell> cells) {
  std::ignore = prepare_workloads(cells, false);
  call_with_remedy([] {
    os::acquire_network_capabilities();
    // Ubuntu grants the namespace and denies what is done in it, so the check must build hosts.
    std::async(std::launch::async, [] {
      const TcpSpec tcp;
      os::TransitNamespace transit{tcp.mtu};
      const os::HostPair hosts{transit, tcp};
    }).get();
  });
}

}  // namespace pqshake::tcp
