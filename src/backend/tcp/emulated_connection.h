#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "backend/tcp/connection_clock.h"
#include "backend/tcp/disturbance_detector.h"
#include "backend/tcp/event_queue.h"
#include "backend/tcp/session_pair.h"
#include "backend/tcp/slow_start_check.h"
#include "backend/tcp/socket_pair.h"
#include "backend/tcp/workload.h"
#include "link/path.h"
#include "link/tracer.h"
#include "model/classification.h"
#include "model/schedule.h"
#include "tls/processor_clock.h"
#include "tls/step.h"

namespace pqshake::tcp {

class EmulatedConnection;

/// What a connection needs from its worker.
class WorkerContext {
 public:
  virtual ~WorkerContext() = default;
  /// Passes every packet that the hosts have sent to its connection's `handle_sent_packet`.
  virtual void collect_packets() = 0;
  /// Runs a TLS step on another thread, and passes its outputs to `handle_background_output`.
  virtual void run_background_step(EmulatedConnection& connection, Side side, SessionPair& sessions,
                                   ByteBuffer input) = 0;
};

/// One attempt at one sample: two sockets, two TLS sessions, the path between them, and their clock. It makes no system
/// call and reads no real time except through `SocketPair` and `ConnectionClock`.
class EmulatedConnection {
 public:
  /// With `should_capture`, the sample keeps its packets.
  EmulatedConnection(WorkerContext& worker, const Workload& workload, Assignment assignment,
                     std::unique_ptr<SocketPair> sockets, std::unique_ptr<SessionPair> sessions,
                     std::unique_ptr<ConnectionClock> clock, bool should_capture);

  void send_syn();

  /// When to call `handle_next_event`. `Instant::max()` while it only waits for a background step.
  [[nodiscard]] Instant get_due_time() const;
  /// Handles the next event, or the timeout.
  void handle_next_event();

  /// A step that TCP is not waiting for is deferred, so that other connections' packets go first.
  [[nodiscard]] bool has_deferred_step() const { return deferred_step_.has_value(); }
  void run_deferred_step();

  /// The host of `side` sent `datagram` at `send_time`. `segment` was parsed from it.
  void handle_sent_packet(Side side, ByteBuffer datagram, Instant send_time, const protocol::TcpSegment& segment);
  void handle_background_output(Side side, tls::StepOutput output);
  void record_stall(Duration stall_time) { disturbance_.record_stall(stall_time); }
  void mark_disturbed(DisturbanceReason reason) { disturbance_.mark_disturbed(reason); }

  [[nodiscard]] bool is_finished() const;
  /// Classifies the sample and closes the sockets.
  [[nodiscard]] Sample take_sample();

  [[nodiscard]] const Workload& get_workload() const { return workload_; }
  [[nodiscard]] const protocol::SocketAddress& get_client_address() const { return sockets_->get_client_address(); }

 private:
  struct RunningStep {
    std::uint32_t index;
    bool has_written = false;
    std::optional<std::vector<tls::StepOutput>> buffered_outputs;  // While the connection is paused for this step.
  };

  struct EndpointState {
    tls::ProcessorClock processor_clock;
    Duration last_step_end{};
    tls::Progress progress = tls::Progress::needs_input;
    std::optional<RunningStep> step;
    std::optional<std::uint32_t> unhandled_packet_index;  // The latest packet that it has yet to wake for.
    std::uint32_t waking_packet_index = 0;
    bool is_wake_scheduled = false;
    bool has_paced = false;
    ByteBuffer input;
    std::uint32_t read_byte_count = 0;
    std::size_t turn_index = 0;
    std::optional<SlowStartCheck> slow_start_check;  // While trace time gives no cause to leave slow start.
  };

  /// The system call in progress, as the trigger of the packets sent during it.
  struct KernelCall {
    Side side;
    Trigger trigger;
    std::uint32_t cause_index;
  };

  struct DeferredStep {
    Side side;
    Duration time;
    ByteBuffer input;
  };

  // Between the sockets and the path: emulated_connection_packets.cpp.
  void call_kernel(KernelCall call, Duration time, std::function_ref<void()> function);
  void deliver_packet(const ConnectionEvent& event);
  void write_to_socket(Side side, Duration time, std::uint32_t step_index, ByteView bytes);
  void check_slow_start_exit(Side side);
  void handle_timer_packet(Side side, Instant send_time, TracedPacket& packet);
  void forward_packet(TracedPacket packet, ByteBuffer datagram);

  // Between the sockets and the TLS sessions: emulated_connection_steps.cpp.
  void schedule_wake(Side side, Duration time);
  void wake_endpoint(Side side, Duration time);
  [[nodiscard]] bool are_timers_idle() const;
  void apply_output(Side side, tls::StepOutput output);
  void end_step(Side side, Duration cpu_time, tls::Progress progress);

  /// Keeps only the first failure.
  void record_failure(Duration time, std::string reason);
  [[nodiscard]] bool has_event_before_timeout() const;
  [[nodiscard]] bool has_running_step() const;
  [[nodiscard]] bool has_write_deadlines() const;
  [[nodiscard]] bool is_disturbed() const { return disturbance_.is_disturbed() || tracer_.has_sequence_gap(); }
  /// Such an attempt ends at once: more work on it would only delay other connections.
  [[nodiscard]] bool is_superseded() const { return may_rerun_ && is_disturbed(); }

  WorkerContext& worker_;
  const Workload& workload_;
  const Cell& cell_;
  const PathSpec& path_spec_;
  std::unique_ptr<SocketPair> sockets_;
  std::unique_ptr<SessionPair> sessions_;
  std::unique_ptr<ConnectionClock> clock_;
  PerSide<EndpointState> endpoints_;
  link::Path path_;
  link::Tracer tracer_;
  DisturbanceDetector disturbance_;
  EventQueue events_;
  std::optional<KernelCall> kernel_call_;
  std::optional<DeferredStep> deferred_step_;
  std::optional<Failure> failure_;
  bool should_capture_;
  bool may_rerun_;
  bool has_timed_out_ = false;
  Sample sample_;
};

}  // namespace pqshake::tcp
