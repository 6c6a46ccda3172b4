#pragma once

#include <deque>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "backend/tcp/background_thread.h"
#include "backend/tcp/emulated_connection.h"
#include "backend/tcp/recording_pool.h"
#include "backend/tcp/sample_costs.h"
#include "backend/tcp/scheduler.h"
#include "backend/tcp/work_queue.h"
#include "os/worker_network.h"

namespace pqshake::tcp {

/// The event loop of one core. Its priorities are: due packets, then due connection starts, then deferred TLS steps.
class Worker : private WorkerContext {
 public:
  /// Builds its network, and so must run on the calling thread.
  Worker(std::span<const Workload> workloads, WorkQueue& work_queue, std::unique_ptr<Scheduler> scheduler,
         RecordingPool recordings, std::size_t max_connection_count, bool should_capture);

  /// Returns when the work queue is empty and all connections have ended.
  KernelCounters run_event_loop();

 private:
  using Port = std::uint16_t;

  struct ConnectionEntry {
    std::unique_ptr<EmulatedConnection> connection;
    Instant start_time;
    Instant due_time = Instant::max();
    Duration work_time{};
    bool is_step_queued = false;
    bool is_warmup = false;
  };

  void collect_packets() override;
  void run_background_step(EmulatedConnection& connection, Side side, SessionPair& sessions, ByteBuffer input) override;

  /// Returns false if nothing is due.
  bool run_next_task();
  void run_oldest_step();
  [[nodiscard]] WorkerLoad get_load() const { return {connections_.size(), deferred_steps_.size()}; }
  [[nodiscard]] bool is_out_of_assignments() const { return is_work_queue_empty_ && assignments_.empty(); }
  [[nodiscard]] Instant get_next_start_time() const;
  void start_sample();
  void open_connection(const Workload& workload, Assignment assignment, bool is_warmup);
  void run_action(Port port, void (EmulatedConnection::*action)());
  /// After an action: finishes the connection, or schedules its next action.
  void update_connection(Port port);
  void update_due_time(Port port, ConnectionEntry& entry);
  void finish_connection(Port port);
  /// Returns when to call it again.
  Instant warm_caches();
  void sleep_until(Instant time);

  std::span<const Workload> workloads_;
  WorkQueue& work_queue_;
  std::unique_ptr<Scheduler> scheduler_;
  RecordingPool recordings_;
  std::size_t max_connection_count_;
  bool should_capture_;
  os::WorkerNetwork network_;
  SampleCosts costs_;
  std::deque<Assignment> assignments_;
  bool is_work_queue_empty_ = false;
  std::unordered_map<Port, ConnectionEntry> connections_;  // By client port.
  std::set<std::pair<Instant, Port>> due_times_;
  std::deque<Port> deferred_steps_;
  std::int64_t buffered_bytes_ = 0;
  std::uint32_t port_counter_ = 0;
  bool has_warmup_connection_ = false;
  Instant last_warm_time_{};
  BackgroundThread background_thread_;  // After `connections_`, whose sessions it may be using.
};

}  // namespace pqshake::tcp
