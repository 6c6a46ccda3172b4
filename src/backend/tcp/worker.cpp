#include "backend/tcp/worker.h"

#include <poll.h>

#include <algorithm>
#include <array>

#include "backend/tcp/kernel_socket_pair.h"
#include "base/clock.h"
#include "base/error.h"
#include "os/priority.h"
#include "protocol/build.h"

namespace pqshake::tcp {
namespace {

using namespace std::chrono_literals;

constexpr std::uint16_t first_port = 1024;
constexpr std::uint32_t port_count = 64'499;  // Prime, so that ports and addresses repeat together only rarely.
// Kernel memory for TCP (tcp_mem) is shared by the whole machine, and a shortage changes the windows.
constexpr std::int64_t max_buffered_bytes = 48'000'000;
// Nothing wakes the worker when the run is aborted or the work queue's congestion ends.
constexpr Duration max_sleep_time = 50ms;

// After this much idle time, cryptography takes up to twice as long, so an untimed handshake precedes the next event.
constexpr Duration cache_expiry_time = 1ms;
// Only a TLS step takes this long, and it leaves the caches warm.
constexpr Duration min_warming_action_time = 50us;
// In multiples of a warm-up's estimated time. A cold one takes up to three, and must not delay any event. Warming up
// starts early enough for a cold and a warm round, plus the wake-up latency.
constexpr int cold_warmup_factor = 4;
constexpr int warm_warmup_factor = 2;
constexpr Duration warmup_wake_margin = 500us;

int find_max_mtu(std::span<const Workload> workloads) {
  int mtu = 0;
  for (const Workload& workload : workloads) mtu = std::max(mtu, workload.cell.tcp.mtu);
  return mtu;
}

}  // namespace

Worker::Worker(std::span<const Workload> workloads, WorkQueue& work_queue, std::unique_ptr<Scheduler> scheduler,
               RecordingPool recordings, std::size_t max_connection_count, bool should_capture)
    : workloads_{workloads},
      work_queue_{work_queue},
      scheduler_{std::move(scheduler)},
      recordings_{std::move(recordings)},
      max_connection_count_{max_connection_count},
      should_capture_{should_capture},
      network_{find_max_mtu(workloads)},
      costs_{workloads} {
  for (const Workload& workload : workloads) network_.get_host_pair(workload.cell.tcp);
}

KernelCounters Worker::run_event_loop() {
  recordings_.record_handshakes([&] { return work_queue_.is_aborted(); });
  os::request_low_wakeup_latency();
  scheduler_->prepare_thread();
  while (!work_queue_.is_aborted() && !(is_out_of_assignments() && connections_.empty())) {
    if (!run_next_task())
      sleep_until(std::min({warm_caches(), get_next_start_time(), get_monotonic_time() + max_sleep_time}));
  }
  KernelCounters counters;
  network_.add_tcp_counters(counters);
  return counters;
}

bool Worker::run_next_task() {
  collect_packets();
  background_thread_.run_callbacks();
  const Instant time = get_monotonic_time();
  if (!due_times_.empty() && due_times_.begin()->first <= time) {
    run_action(due_times_.begin()->second, &EmulatedConnection::handle_next_event);
  } else if (get_next_start_time() <= time) {
    start_sample();
  } else if (!deferred_steps_.empty()) {
    run_oldest_step();
  } else {
    return false;
  }
  return true;
}

void Worker::run_oldest_step() {
  const Port port = deferred_steps_.front();
  deferred_steps_.pop_front();
  const auto found = connections_.find(port);
  if (found == connections_.end()) return;
  found->second.is_step_queued = false;
  if (found->second.connection->has_deferred_step()) run_action(port, &EmulatedConnection::run_deferred_step);
}

Instant Worker::get_next_start_time() const {
  const bool is_full = connections_.size() >= max_connection_count_ || buffered_bytes_ > max_buffered_bytes;
  if (is_full || background_thread_.has_backlog() || work_queue_.is_congested() || is_out_of_assignments()) {
    return Instant::max();
  }
  return scheduler_->get_next_start_time(get_load());
}

void Worker::start_sample() {
  if (assignments_.empty()) {
    const auto next = work_queue_.take_assignment();
    is_work_queue_empty_ = !next;
    if (!next) return;
    assignments_.push_back(*next);
  }
  const Assignment assignment = assignments_.front();
  assignments_.pop_front();
  const Workload& workload = workloads_[assignment.cell];
  // A thread's first handshake also initializes its random generators.
  if (port_counter_ == 0 && workload.handshake.benefits_from_warmup()) workload.handshake.pairing.measure_turns();
  scheduler_->record_start(workload, costs_.get_cost(assignment.cell), get_load());
  open_connection(workload, assignment, false);
}

void Worker::open_connection(const Workload& workload, Assignment assignment, bool is_warmup) {
  Port port = 0;
  do port = first_port + port_counter_++ % port_count;
  while (connections_.contains(port));

  const Instant start = get_monotonic_time();
  buffered_bytes_ += workload.handshake.byte_count;
  has_warmup_connection_ |= is_warmup;
  auto sockets = std::make_unique<KernelSocketPair>(network_.create_endpoints(workload.cell, port),
                                                    network_.get_packet_socket(), workload.cell.tcp.nodelay);
  auto sessions = workload.is_replayed
                      ? make_replayed_sessions(recordings_.get_next_recording(assignment.cell))
                      : make_fresh_sessions(workload.handshake.pairing, tls::KeyLogging{should_capture_});
  auto connection =
      std::make_unique<EmulatedConnection>(static_cast<WorkerContext&>(*this), workload, assignment, std::move(sockets),
                                           std::move(sessions), scheduler_->make_clock(), should_capture_);
  connections_.emplace(port, ConnectionEntry{.connection = std::move(connection),
                                             .start_time = start,
                                             .work_time = get_monotonic_time() - start,
                                             .is_warmup = is_warmup});
  run_action(port, &EmulatedConnection::send_syn);
}

void Worker::run_action(Port port, void (EmulatedConnection::*action)()) {
  ConnectionEntry& entry = connections_.at(port);
  EmulatedConnection& connection = *entry.connection;
  const Instant start = get_monotonic_time();
  connection.record_stall(scheduler_->run_action([&] { (connection.*action)(); }, entry.due_time, entry.is_warmup));
  const Instant end = get_monotonic_time();
  entry.work_time += end - start;
  if (end - start > min_warming_action_time) last_warm_time_ = end;
  update_connection(port);
}

void Worker::update_connection(Port port) {
  ConnectionEntry& entry = connections_.at(port);
  if (entry.connection->is_finished()) return finish_connection(port);
  update_due_time(port, entry);
  if (entry.connection->has_deferred_step() && !std::exchange(entry.is_step_queued, true)) {
    deferred_steps_.push_back(port);
  }
}

void Worker::update_due_time(Port port, ConnectionEntry& entry) {
  const Instant due_time = entry.connection->get_due_time();
  if (due_time == entry.due_time) return;
  if (auto node = due_times_.extract({entry.due_time, port})) {
    node.value().first = due_time;
    due_times_.insert(std::move(node));
  } else {
    due_times_.emplace(due_time, port);
  }
  entry.due_time = due_time;
}

void Worker::finish_connection(Port port) {
  const Instant start = get_monotonic_time();
  ConnectionEntry entry = std::move(connections_.extract(port).mapped());
  due_times_.erase({entry.due_time, port});
  buffered_bytes_ -= entry.connection->get_workload().handshake.byte_count;
  if (entry.is_warmup) {
    has_warmup_connection_ = false;
    return;
  }

  Sample sample = entry.connection->take_sample();
  entry.connection.reset();
  const Duration work_time = entry.work_time + (get_monotonic_time() - start);
  if (!sample.superseded) costs_.add_measurement(sample.cell, work_time);
  scheduler_->record_finish(entry.start_time, work_time, sample.disturbed);

  if (sample.superseded) assignments_.push_back({sample.cell, sample.batch, sample.index, sample.attempt + 1});
  work_queue_.submit_sample(std::move(sample));
}

void Worker::collect_packets() {
  os::PacketSocket& packet_socket = network_.get_packet_socket();
  while (auto packet = packet_socket.receive_packet()) {
    const auto segment = protocol::parse_segment(packet->datagram);
    if (!segment) continue;
    const Side side = os::TransitNamespace::get_side(packet->device);
    const protocol::SocketAddress& client = side == Side::client ? segment->source : segment->destination;
    const auto found = connections_.find(client.port);
    if (found != connections_.end() && found->second.connection->get_client_address() == client) {
      found->second.connection->handle_sent_packet(side, std::move(packet->datagram), packet->send_time, *segment);
      update_due_time(found->first, found->second);
    } else if (side == Side::server && segment->has_flag(protocol::flag::syn)) {
      // The client's socket is closed. Without a reset, such requests would fill the server's SYN queue.
      std::ignore = packet_socket.send_packet(packet->device, protocol::build_reset(*segment));
    }
  }
  if (!packet_socket.take_capture_error()) return;
  for (auto& [port, entry] : connections_) entry.connection->mark_disturbed(DisturbanceReason::missed_packet);
}

void Worker::run_background_step(EmulatedConnection& connection, Side side, SessionPair& sessions, ByteBuffer input) {
  const Port port = connection.get_client_address().port;
  background_thread_.submit_task([this, port, side, &sessions, input = std::move(input)] {
    sessions.run_step(side, input, [&](tls::StepOutput output) {
      background_thread_.post_callback([this, port, side, output = std::move(output)]() mutable {
        ConnectionEntry& entry = connections_.at(port);
        if (std::holds_alternative<tls::Progress>(output.value)) entry.work_time += output.cpu;
        entry.connection->handle_background_output(side, std::move(output));
        update_connection(port);
      });
    });
  });
}

Instant Worker::warm_caches() {
  if (due_times_.empty()) return Instant::max();
  const auto [due_time, port] = *due_times_.begin();
  const Workload& workload = connections_.at(port).connection->get_workload();
  if (due_time == Instant::max() || !workload.handshake.benefits_from_warmup() || !scheduler_->may_warm_up(workload) ||
      has_warmup_connection_) {
    return due_time;
  }
  const Duration warmup_time = scheduler_->estimate_warmup_time(workload);
  const Instant start = due_time - (cold_warmup_factor + warm_warmup_factor) * warmup_time - warmup_wake_margin;
  if (get_monotonic_time() < start) return start;

  const int factor =
      get_monotonic_time() - last_warm_time_ < cache_expiry_time ? warm_warmup_factor : cold_warmup_factor;
  if (std::min(due_time, get_next_start_time()) < get_monotonic_time() + factor * warmup_time) {
    return scheduler_->get_wake_time_after_warmup(due_time);
  }
  if (const Workload* warmup = scheduler_->start_warmup(workload)) open_connection(*warmup, {}, true);
  return last_warm_time_ = get_monotonic_time();
}

// Returns early by the scheduler's spin time, which the event loop then spends polling.
void Worker::sleep_until(Instant time) {
  const Duration sleep_time = time - get_monotonic_time() - scheduler_->get_spin_time();
  if (sleep_time <= Duration{}) return;
  const timespec timeout{.tv_sec = 0, .tv_nsec = sleep_time.count()};
  std::array<pollfd, 2> fds{
      {{network_.get_packet_socket().get_fd(), POLLIN, 0}, {background_thread_.get_event_fd(), POLLIN, 0}}};
  if (::ppoll(fds.data(), fds.size(), &timeout, nullptr) < 0 && errno != EINTR) check_syscall(-1, "wait for packets");
  if (fds[1].revents != 0) background_thread_.clear_event();
}

}  // namespace pqshake::tcp
