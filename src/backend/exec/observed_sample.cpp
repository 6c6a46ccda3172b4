#include "backend/exec/observed_sample.h"

#include <algorithm>
#include <format>

#include "backend/exec/error_output.h"
#include "model/disturbance_reason.h"

namespace pqshake::exec {
namespace {

using capture::ContentType;
using capture::Flight;
using protocol::MessageType;

// On the wall clock, all lateness is part of the result.
constexpr Duration max_lateness = std::chrono::milliseconds{1};

MessageKind get_message_kind(const protocol::Message& message) {
  switch (message.type) {
    case MessageType::client_hello:
      return MessageKind::client_hello;
    case MessageType::server_hello:
      return message.facts.retry ? MessageKind::hello_retry_request : MessageKind::server_hello;
    case MessageType::certificate:
      return MessageKind::certificate;
    default:
      return MessageKind::unknown;
  }
}

/// Without keys, the encrypted messages of a flight are one range of unknown kind, and its last record ends with
/// Finished.
void add_messages(std::vector<TracedMessage>& messages, const Flight& flight) {
  const auto add = [&](MessageKind kind, std::size_t end) {
    messages.push_back({kind, static_cast<std::uint32_t>(end)});
  };
  for (const protocol::Message& message : flight.messages) add(get_message_kind(message), message.range.end);
  const bool hello = flight.kind == capture::FlightKind::client_hello;
  for (const capture::Record& record : flight.records) {
    if (record.type == ContentType::change_cipher_spec) {
      add(MessageKind::change_cipher_spec, record.range.end);
    } else if (record.type == ContentType::alert || flight.kind == capture::FlightKind::alert) {
      add(MessageKind::alert, record.range.end);
    } else if (record.protection == capture::Record::Protection::opaque) {
      const bool last = flight.ended && &record == &flight.records.back();
      const MessageKind kind = hello  ? MessageKind::application_data
                               : last ? MessageKind::finished
                                      : MessageKind::unknown;
      if (!messages.empty() && messages.back().kind == kind) messages.pop_back();
      add(kind, record.range.end);
    }
  }
  std::ranges::sort(messages, {}, &TracedMessage::end);
}

void fill_sample(Sample& sample, const ObservedHandshake& handshake, Duration timeout) {
  if (handshake.connected <= timeout) sample.connected = handshake.connected;
  sample.client_done = handshake.client_done;
  sample.server_done = handshake.server_done;
  if (handshake.dissection) {
    if (const auto group = handshake.dissection->get_group()) sample.negotiated_group = get_group_name(*group);
    sample.resumed = handshake.dissection->is_resumed();
    sample.hello_retry = handshake.dissection->find_flight(capture::FlightKind::retry) != nullptr;
    for (const Flight& flight : handshake.dissection->flights) add_messages(sample.trace.messages[flight.from], flight);
  }

  const bool complete = handshake.client_done && handshake.server_done && !handshake.failure;
  const Duration end = std::min(timeout, complete ? std::max(*handshake.client_done, *handshake.server_done) : timeout);
  const Duration origin_offset = handshake.connection->opened - handshake.origin;
  for (const RecordedPacket& packet : handshake.connection->packets) {
    TracedPacket traced = packet.traced;
    traced.sent += origin_offset;
    if (traced.fate == Fate::delivered) traced.arrived += origin_offset;
    if (traced.sent > end) break;
    // A packet that arrived after the handshake cannot have delayed it.
    if (packet.lateness && traced.arrived <= end) sample.lag = std::max(sample.lag, *packet.lateness);
    sample.trace.packets.push_back(std::move(traced));
  }
  for (SendQueueEvent event : handshake.connection->send_queue_events) {
    event.time += origin_offset;
    if (event.time <= end) sample.trace.writes.push_back(encode_send_queue_event(event));
  }
  sample.disturbed = handshake.connection->has_missed_packets || sample.lag > max_lateness;
  if (sample.disturbed) {
    sample.disturbance = get_name(handshake.connection->has_missed_packets ? DisturbanceReason::missed_packet
                                                                           : DisturbanceReason::late_packet);
  }
}

/// A run succeeds only if both the packets and the client's exit status show success.
std::optional<Failure> find_run_failure(const ClientRunResult& result, std::size_t handshake_number) {
  const auto& handshake = result.handshake;
  std::optional<Failure> failure = handshake ? handshake->failure : std::nullopt;
  if (!handshake) {
    failure = {{},
               result.connection_count == 0 ? "no TCP connection to the server was opened"
                                            : std::format("there were fewer than {} handshakes", handshake_number)};
  }
  if (!result.exit_status) return failure;

  const Duration at = failure ? failure->at : result.end_time - handshake->origin;
  if (*result.exit_status != 0) {
    const std::string cause = summarize_error(result.output);
    return Failure{at, std::format("the client exited with status {}{}{}", *result.exit_status,
                                   cause.empty() ? "" : " (" + cause + ")", failure ? "; " + failure->reason : "")};
  }
  if (failure || handshake->client_done) return failure;
  return Failure{at, "the client exited before the end of the handshake"};
}

}  // namespace

SampleRecord make_sample_record(Sample blank, const ClientRunResult& result, const Cell& cell,
                                std::size_t handshake_number) {
  if (result.handshake) fill_sample(blank, *result.handshake, cell.timeout);
  classify_sample(blank, cell, find_run_failure(result, handshake_number));
  SampleFacts facts = get_sample_facts(blank);
  facts.cpu = {};
  facts.exit_status = result.exit_status;
  if (!result.has_hello() || result.handshake->dissection->flights.size() < 2) facts.resumed = facts.hello_retry = {};
  return {std::move(blank), facts};
}

}  // namespace pqshake::exec
