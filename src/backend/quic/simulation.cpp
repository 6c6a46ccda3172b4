#include "backend/quic/simulation.h"

#include <algorithm>
#include <format>
#include <optional>
#include <utility>

#include "backend/quic/server.h"
#include "backend/quic/step_clock.h"
#include "backend/quic/wire.h"
#include "model/classification.h"
#include "model/sample_draws.h"
#include "model/settings.h"
#include "protocol/packet.h"

namespace pqshake::quic {
namespace {

// A side's timers are this far apart at least, so that virtual time always advances.
constexpr Duration min_timer_interval = std::chrono::microseconds{1};

/// Empty if a link of `mtu` carries the cell's datagrams. `setting` is the name of that MTU.
std::optional<std::string> describe_mtu_shortfall(const Cell& cell, std::string_view setting, int mtu) {
  const auto payload_bytes =
      mtu - static_cast<std::int64_t>(protocol::get_ip_header_bytes(cell.tcp.ip) + protocol::udp_header_bytes);
  if (payload_bytes >= cell.quic.datagram_bytes) return std::nullopt;
  const bool is_below_minimum = std::cmp_less(payload_bytes, protocol::quic_min_datagram_bytes);
  return std::format("{}={} carries UDP payloads of at most {} bytes, but {} {} bytes", setting, mtu, payload_bytes,
                     is_below_minimum ? "QUIC needs at least" : "datagram_size is",
                     is_below_minimum ? std::int64_t{protocol::quic_min_datagram_bytes} : cell.quic.datagram_bytes);
}

bool is_ack_eliciting(const Datagram& datagram) {
  return std::ranges::any_of(datagram.packets, &TracedQuicPacket::is_ack_eliciting);
}

std::uint32_t count_handshake_bytes(const Endpoint& endpoint) {
  const auto& messages = endpoint.get_session().get_sent_messages();
  return messages.empty() ? 0 : messages.back().end;
}

}  // namespace

/// One connection as a discrete-event simulation. In each step, a side reads every datagram that has arrived, handles
/// its timers, and then sends one burst.
class Workload::Simulation {
 public:
  Simulation(const Workload& workload, const Assignment& assignment, bool captures)
      : workload_{workload},
        cell_{workload.cell_},
        path_{get_sample_path(cell_, workload.stream_key_, assignment.index)},
        key_{workload.stream_key_.derive_key(assignment.index)},
        sample_{.cell = assignment.cell, .batch = assignment.batch, .index = assignment.index, .connected = Duration{}},
        wire_{path_, key_, cell_.tcp.ip, captures, sample_},
        client_{workload.handshake_.create_client_session(captures ? tls::KeyLogging::keep : tls::KeyLogging::discard),
                make_options(Side::client),
                {}},
        server_{[&workload] { return workload.handshake_.get_pairing().create_server_session(); },
                make_options(Side::server), cell_.quic.address_validation == AddressValidation::retry},
        states_{{SideState{StepClock{cell_.cpu[Side::client]}}, SideState{StepClock{cell_.cpu[Side::server]}}}} {
    constexpr std::size_t typical_count = 16;
    sample_.trace.packets.reserve(typical_count);
    sample_.trace.steps.reserve(typical_count);
    sample_.trace.writes.reserve(typical_count);
  }

  /// Empty if the sample must be simulated again to be reproducible.
  std::optional<Sample> run_connection() && {
    if (auto reason = describe_mtu_shortfall(cell_, "mtu", cell_.tcp.mtu)) {
      failure_ = {{}, std::move(*reason)};
    } else {
      run_step(Side::client, {});
    }
    while (!failure_ && !wire_.get_icmp_time() && !is_done()) {
      const Duration client_time = get_next_step_time(Side::client);
      const Duration server_time = get_next_step_time(Side::server);
      if (std::min(client_time, server_time) > cell_.timeout) break;
      const Side side = client_time <= server_time ? Side::client : Side::server;
      run_step(side, std::min(client_time, server_time));
      if (!is_reproducible(side)) return std::nullopt;
    }
    finish_sample();
    return std::move(sample_);
  }

 private:
  struct SideState {
    StepClock clock;
    Duration busy_until{};
    SendLimit limit = SendLimit::none;
    Duration last_ack_eliciting_time{};
    bool is_pacing_timer_set = false;  // Each burst sets it.
  };

  [[nodiscard]] EndpointOptions make_options(Side side) const {
    EndpointOptions options = workload_.options_;
    options.random_key = key_.derive_key(get_name(side));
    options.token = workload_.token_;
    return options;
  }

  [[nodiscard]] Endpoint* get_endpoint(Side side) { return side == Side::client ? &client_ : server_.get_endpoint(); }

  [[nodiscard]] bool is_done() const {
    return sample_.client_done && sample_.server_done && (cell_.handshake.response_bytes == 0 || sample_.last_byte);
  }

  /// With a CPU profile a seed fixes every time and size, so the size of an ECDSA signature must not vary.
  [[nodiscard]] bool is_reproducible(Side side) {
    const bool has_profile = !cell_.cpu[Side::client].turns.empty() || !cell_.cpu[Side::server].turns.empty();
    return !has_profile || !get_endpoint(side) || has_typical_signature_size(get_endpoint(side)->get_session());
  }

  [[nodiscard]] Duration get_next_step_time(Side side) {
    const Duration busy_until = states_[side].busy_until;
    const Duration arrival_time = std::max(busy_until, wire_.get_next_arrival_time(side).value_or(Duration::max()));
    const auto expiry = get_endpoint(side) ? get_endpoint(side)->get_expiry() : std::nullopt;
    return std::min(arrival_time, std::max(busy_until + min_timer_interval, expiry.value_or(Duration::max())));
  }

  void run_step(Side side, Duration start) {
    SideState& state = states_[side];
    const bool is_first = sample_.trace.steps.empty();
    TracedStep step{.side = side, .start = start, .wakeup = is_first ? Wakeup::start : Wakeup::timer};
    state.clock.start_step();
    while (const auto datagram = wire_.take_datagram(side, start)) {
      step.wakeup = Wakeup::packet;
      step.woken_by = datagram->packet_index;
      if (side == Side::client) {
        client_.receive_datagram(datagram->payload, start);
      } else {
        server_.receive_datagram(datagram->payload, start);
      }
    }
    const Duration now = step.wakeup == Wakeup::packet ? start + read_step_time(side) : start;
    record_milestones(side, now);
    const bool may_probe = handle_timers(side, now);
    std::vector<Datagram> burst = side == Side::client ? client_.write_burst(now) : server_.write_burst(now);

    // A timer that had no effect takes no time, and is left out of the trace.
    const bool is_idle = step.wakeup == Wakeup::timer && burst.empty();
    step.end = state.busy_until = is_idle ? start : start + read_step_time(side);
    if (std::ranges::any_of(burst, is_ack_eliciting)) {
      if (step.wakeup == Wakeup::timer && may_probe) step.wakeup = Wakeup::probe_timer;
      state.last_ack_eliciting_time = now;
    }
    state.is_pacing_timer_set |= !burst.empty();
    sample_.cpu[side] += step.end - start;
    sample_.trace.steps.push_back(step);
    wire_.send_burst(std::move(burst));
    const SendLimit previous_limit = std::exchange(state.limit, find_send_limit(side));
    sample_.trace.steps.back().limit = state.limit;
    if (is_idle && state.limit == previous_limit) sample_.trace.steps.pop_back();

    if (const Endpoint* endpoint = get_endpoint(side); endpoint && endpoint->get_error_code() != 0) {
      failure_ = {step.end, std::format("the {} gave up: {}", get_name(side), endpoint->get_failure())};
    }
  }

  /// A TLS turn ends with a flight. The turns that remain end when the side is done.
  [[nodiscard]] Duration read_step_time(Side side) {
    std::size_t turn_count = 0;
    if (const Endpoint* endpoint = get_endpoint(side)) {
      for (const TracedMessage& message : endpoint->get_session().get_sent_messages()) {
        using enum MessageKind;
        if (message.kind == client_hello || message.kind == hello_retry_request || message.kind == finished)
          ++turn_count;
      }
      const bool awaits_response =
          side == Side::client && endpoint->get_received_stream_bytes() < cell_.handshake.response_bytes;
      if (endpoint->is_handshake_complete() && !awaits_response) turn_count = SIZE_MAX;
    }
    return states_[side].clock.read_step_time(turn_count);
  }

  void record_milestones(Side side, Duration time) {
    const Endpoint* endpoint = get_endpoint(side);
    if (!endpoint || !endpoint->is_handshake_complete()) return;
    const auto record_milestone = [&](std::optional<Duration>& milestone) { milestone = milestone.value_or(time); };
    record_milestone(side == Side::client ? sample_.client_done : sample_.server_done);
    if (side == Side::server || endpoint->get_received_stream_bytes() == 0) return;
    record_milestone(sample_.first_byte);
    if (endpoint->get_received_stream_bytes() >= cell_.handshake.response_bytes) record_milestone(sample_.last_byte);
  }

  /// Returns whether an ack-eliciting packet that is sent now is a probe. ngtcp2 does not say which timer expired. Its
  /// other timers that cause such packets are loss detection, which declares a packet lost, and pacing, which expires
  /// first after a burst and within a round trip.
  bool handle_timers(Side side, Duration now) {
    Endpoint* endpoint = get_endpoint(side);
    if (!endpoint || endpoint->get_expiry().value_or(Duration::max()) > now) return false;
    SideState& state = states_[side];
    const ngtcp2_conn_info before = endpoint->get_statistics();
    endpoint->handle_expiry(now);
    const bool is_recent = std::cmp_less((now - state.last_ack_eliciting_time).count(), before.smoothed_rtt);
    const bool is_pacing =
        (std::exchange(state.is_pacing_timer_set, false) && is_recent) || state.limit == SendLimit::pacing;
    return !is_pacing && endpoint->get_statistics().pkt_lost == before.pkt_lost;
  }

  [[nodiscard]] SendLimit find_send_limit(Side side) {
    const Endpoint* endpoint = get_endpoint(side);
    if (!endpoint ||
        wire_.count_sent_bytes(side) >= count_handshake_bytes(*endpoint) + endpoint->get_queued_stream_bytes()) {
      return SendLimit::none;
    }
    if (side == Side::server && server_.is_amplification_limited()) return SendLimit::amplification;
    if (!endpoint->is_window_full()) return SendLimit::pacing;
    return endpoint->get_statistics().pkt_lost > 0 ? SendLimit::reduced_window : SendLimit::window;
  }

  void record_messages(Side side) {
    const Endpoint* endpoint = get_endpoint(side);
    if (!endpoint) return;
    auto& messages = sample_.trace.messages[side] = endpoint->get_session().get_sent_messages();
    if (const auto stream_bytes = static_cast<std::uint32_t>(endpoint->get_queued_stream_bytes()); stream_bytes > 0) {
      messages.push_back({MessageKind::application_data, count_handshake_bytes(*endpoint) + stream_bytes});
    }
  }

  void finish_sample() {
    const tls::Session& session = client_.get_session();
    if (!failure_ && sample_.client_done) {
      if (auto mismatch = workload_.handshake_.get_pairing().describe_mismatch(session)) {
        failure_ = {*sample_.client_done, std::move(*mismatch)};
      }
    }
    if (!failure_ && path_.path_mtu && !sample_.client_done) {
      if (auto reason = describe_mtu_shortfall(cell_, "path_mtu", *path_.path_mtu)) {
        failure_ = {std::min(cell_.timeout, wire_.get_icmp_time().value_or(cell_.timeout)), std::move(*reason)};
      }
    }
    record_messages(Side::client);
    record_messages(Side::server);
    concatenate_streams(sample_.trace);
    classify_sample(sample_, cell_, failure_);

    tls::Negotiated negotiated = session.get_negotiated();
    sample_.negotiated_group = std::move(negotiated.group);
    sample_.resumed = negotiated.resumed;
    sample_.hello_retry = negotiated.hello_retry;
    sample_.capture.key_log = session.get_key_log();
  }

  const Workload& workload_;
  const Cell& cell_;
  const PathSpec& path_;
  RandomKey key_;
  Sample sample_;
  Wire wire_;
  Endpoint client_;
  Server server_;
  PerSide<SideState> states_;
  std::optional<Failure> failure_;
};

Workload::Workload(const Cell& cell)
    : cell_{cell},
      handshake_{get_prepared_handshake(cell.handshake)},
      stream_key_{get_stream_key(cell)},
      options_{.initial_rtt = cell.quic.initial_rtt,
               .datagram_bytes = static_cast<std::size_t>(cell.quic.datagram_bytes),
               .congestion_control = parse_congestion_control(cell.tcp.cc),
               .response_bytes = cell.handshake.response_bytes,
               .uses_early_data = cell.handshake.mode == Mode::early_data},
      token_{cell.quic.address_validation == AddressValidation::token ? make_address_token() : ByteBuffer{}} {}

Sample Workload::simulate_sample(const Assignment& assignment, bool captures) const {
  while (true) {
    if (auto sample = Simulation{*this, assignment, captures}.run_connection()) return std::move(*sample);
  }
}

}  // namespace pqshake::quic
