#include "tls/recording.h"

#include <utility>

#include "model/tls_constants.h"
#include "tls/step.h"

namespace pqshake::tls {
namespace {

class SessionRecorder {
 public:
  SessionRecorder(Side side, Session session) : side_{side}, session_{std::move(session)} {}

  /// Runs a step with `input`, and then all steps that only write.
  void process_record(ByteView input) {
    input_end_ += input.size();
    recording_.input_steps.push_back(record_step(input));
    while (progress_ == Progress::has_more_to_write) recording_.write_steps.push_back(record_step({}));
  }

  void process_flight(ByteView flight) {
    while (!flight.empty() && progress_ == Progress::needs_input) {
      const std::size_t record_bytes =
          record_header_bytes + ByteReader{flight.first(record_header_bytes).last(2)}.read_u16("length").value();
      process_record(flight.first(record_bytes));
      flight = flight.subspan(record_bytes);
    }
  }

  [[nodiscard]] ByteBuffer take_flight() { return std::exchange(flight_, {}); }
  [[nodiscard]] const Session& get_session() const { return session_; }
  [[nodiscard]] Duration get_cpu_time() const { return cpu_time_; }

  [[nodiscard]] SessionRecording take_recording() {
    recording_.sent_messages = session_.get_sent_messages();
    recording_.failure = session_.get_failure();
    return std::move(recording_);
  }

 private:
  RecordedStep record_step(ByteView input) {
    RecordedStep step{.input_end = input_end_};
    run_step(session_, input, [&](const StepOutput& output) {
      step.cpu = output.cpu;
      if (const auto* bytes = std::get_if<ByteBuffer>(&output.value)) {
        step.outputs.push_back({output.cpu, bytes->size()});
        flight_.append_range(*bytes);
      } else if (const auto* milestone = std::get_if<Milestone>(&output.value)) {
        step.outputs.push_back({output.cpu, *milestone});
      } else {
        step.progress = progress_ = std::get<Progress>(output.value);
      }
    });
    if (side_ == Side::client) step.negotiated = session_.get_negotiated();
    cpu_time_ += step.cpu;
    return step;
  }

  Side side_;
  Session session_;
  SessionRecording recording_;
  ByteBuffer flight_;
  std::size_t input_end_ = 0;
  Duration cpu_time_{};
  Progress progress_ = Progress::needs_input;
};

}  // namespace

HandshakeRecording record_handshake(const Pairing& pairing) {
  SessionRecorder client{Side::client, pairing.create_client_session()};
  SessionRecorder server{Side::server, pairing.create_server_session()};
  client.process_record({});
  ByteBuffer hello = client.take_flight();
  for (ByteBuffer flight = hello; !flight.empty(); flight = client.take_flight()) {
    server.process_flight(flight);
    client.process_flight(server.take_flight());
  }
  HandshakeRecording recording{.sessions = {{client.take_recording(), server.take_recording()}},
                               .mismatch = pairing.describe_mismatch(client.get_session()),
                               .cpu = client.get_cpu_time() + server.get_cpu_time()};
  recording.sessions[Side::client].hello = std::move(hello);
  return recording;
}

}  // namespace pqshake::tls
