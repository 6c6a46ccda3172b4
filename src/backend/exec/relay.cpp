#include "backend/exec/relay.h"

#include <poll.h>
#include <sched.h>

#include <algorithm>

#include "backend/exec/triggers.h"
#include "base/clock.h"
#include "os/priority.h"

namespace pqshake::exec {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_recorded_packets = 4096;  // Of each connection.
// An idle core takes about this long to wake, so the end of each wait is a busy loop.
constexpr Duration wake_up_latency = 150us;

bool wait_for_descriptors(std::vector<pollfd>& descriptors, Duration time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const timespec limit = time > Duration{} ? timespec{seconds.count(), (time - seconds).count()} : timespec{};
  return ::ppoll(descriptors.data(), descriptors.size(), &limit, nullptr) >= 0;
}

}  // namespace

Relay::Relay(int max_mtu)
    : transit_{max_mtu},
      packet_socket_{max_mtu},
      hosts_{transit_, {}},
      sockets_{
          {os::SocketTable{hosts_.get_namespace(Side::client)}, os::SocketTable{hosts_.get_namespace(Side::server)}}} {
  recorded_.reserve(max_recorded_connections);
  os::request_low_wakeup_latency();
  const sched_param default_parameters{};
  ::sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK,
                       &default_parameters);  // The programs must not inherit that.
}

void Relay::begin_run(const Cell& cell, RandomKey key) {
  end_run();
  hosts_.connect_fixed_addresses(cell.tcp);
  cell_ = &cell;
  key_ = key;
  flow_count_ = 0;
  recorded_.clear();
  monitored_.clear();
  is_polling_ = true;
}

void Relay::end_run() {
  cell_ = nullptr;
  stop_polling();
  flows_.clear();
  for (PendingDelivery& delivery : std::exchange(lost_, {})) in_flight_.emplace(Instant{}, std::move(delivery));
  for (auto& [due, delivery] : in_flight_) delivery.packet_index.reset();
  receive_packets();
  deliver_due_packets(Instant::max());
}

void Relay::forward_until(Instant until, std::span<const int> fds) {
  std::vector<pollfd> descriptors{{packet_socket_.get_fd(), POLLIN}};
  for (const int fd : fds) descriptors.push_back({fd, POLLIN});
  bool is_interrupted = false;
  do {
    Instant wake = std::min(until, poll_due_send_queues());
    if (!in_flight_.empty()) wake = std::min(wake, in_flight_.begin()->first - wake_up_latency);
    is_interrupted = !wait_for_descriptors(descriptors, wake - get_monotonic_time());
    receive_packets();
    deliver_due_packets(get_monotonic_time());
  } while (
      !is_interrupted && get_monotonic_time() < until &&
      std::none_of(descriptors.begin() + 1, descriptors.end(), [](const pollfd& entry) { return entry.revents != 0; }));
}

bool Relay::has_idle_time() const {
  return in_flight_.empty() || in_flight_.begin()->first > get_monotonic_time() + 1ms;
}

Instant Relay::poll_due_send_queues() {
  Instant next_poll = Instant::max();
  const auto is_delivery_imminent = [&] {
    return !in_flight_.empty() && in_flight_.begin()->first <= get_monotonic_time() + wake_up_latency;
  };
  if (is_delivery_imminent()) poll_before_delivery(in_flight_.begin()->second, in_flight_.begin()->first);
  for (std::size_t index = 0; is_polling_ && index < monitored_.size(); ++index) {
    if (recorded_[index].packets.size() >= max_recorded_packets) continue;
    const Instant opened = recorded_[index].opened;
    for (const Side side : {Side::client, Side::server}) {
      const SendQueueMonitor& monitor = monitored_[index].monitors[side];
      const auto due = monitor.get_next_poll_time();
      if (!due) continue;
      if (opened + *due <= get_monotonic_time() && !is_delivery_imminent()) poll_send_queue(index, side);
      next_poll = std::min(next_poll, opened + *monitor.get_next_poll_time());
    }
  }
  return next_poll;
}

void Relay::poll_before_delivery(const PendingDelivery& delivery, Instant due) {
  if (!is_polling_ || !delivery.packet_index) return;
  const std::size_t index = delivery.packet_index->connection;
  if (monitored_[index].monitors[delivery.to].needs_poll_before_arrival(due - recorded_[index].opened)) {
    poll_send_queue(index, delivery.to);
  }
}

void Relay::poll_send_queue(std::size_t connection_index, Side side) {
  auto& [addresses, monitors] = monitored_[connection_index];
  RecordedFlow& connection = recorded_[connection_index];
  const os::SendQueue queue = sockets_[side].read_send_queue(addresses[side], addresses[get_peer(side)]);
  monitors[side].record_poll(get_monotonic_time() - connection.opened, queue, connection.send_queue_events);
}

void Relay::deliver_due_packets(Instant time) {
  const Instant deadline = get_monotonic_time() + 100ms;  // Bounds the loop if a program floods the link.
  while (!in_flight_.empty() && in_flight_.begin()->first <= time && get_monotonic_time() < deadline) {
    receive_packets();
    const auto next = in_flight_.extract(in_flight_.begin());
    const PendingDelivery& delivery = next.mapped();
    poll_before_delivery(delivery, get_monotonic_time());
    const Instant delivery_time = get_monotonic_time();
    const bool is_accepted = packet_socket_.send_packet(hosts_.get_transit_device(delivery.to), delivery.bytes);
    if (delivery.packet_index) {
      RecordedFlow& connection = recorded_[delivery.packet_index->connection];
      RecordedPacket& packet = connection.packets[delivery.packet_index->index];
      packet.traced.arrived = delivery_time - connection.opened;
      packet.lateness = delivery_time - next.key();
      connection.has_missed_packets |= !is_accepted;
      monitored_[delivery.packet_index->connection].monitors[delivery.to].record_arrival(packet.traced);
    }
    receive_packets(delivery.packet_index);
  }
}

void Relay::receive_packets(std::optional<PacketIndex> cause) {
  while (auto frame = packet_socket_.receive_packet()) {
    const auto segment = protocol::parse_segment(frame->datagram);
    if (!segment) continue;
    const Side from = os::TransitNamespace::get_side(frame->device);
    if (Flow* flow = find_or_open_flow(from, *segment, frame->send_time)) {
      forward_packet(*flow, from, std::move(*frame), *segment, cause);
    } else {
      in_flight_.emplace(frame->send_time, PendingDelivery{get_peer(from), std::move(frame->datagram)});
    }
  }
  if (!packet_socket_.take_capture_error()) return;
  for (RecordedFlow& connection : recorded_) connection.has_missed_packets = true;
}

Relay::Flow* Relay::find_or_open_flow(Side from, const protocol::TcpSegment& segment, Instant sent) {
  const auto endpoints = from == Side::client ? std::array{segment.source, segment.destination}
                                              : std::array{segment.destination, segment.source};
  const auto found = flows_.find(endpoints);
  Flow* existing = found == flows_.end() ? nullptr : &found->second;
  const bool is_opening = cell_ != nullptr && from == Side::client && segment.has_flag(protocol::flag::syn);
  if (!is_opening || (existing != nullptr && existing->initial_seq == segment.seq)) return existing;

  flows_.erase(endpoints);
  const std::size_t number = flow_count_++;
  if (number < max_recorded_connections) {
    recorded_.push_back({segment.destination, sent});
    monitored_.push_back({{endpoints}});
  }
  const link::Path path{cell_->path, number == 0 ? key_ : key_.derive_key("connection").derive_key(number)};
  return &flows_.emplace(endpoints, Flow{number, segment.seq, sent, path}).first->second;
}

RecordedFlow* Relay::find_recorded_flow(const Flow& flow) {
  const bool is_recorded =
      flow.number < recorded_.size() && recorded_[flow.number].packets.size() < max_recorded_packets;
  return is_recorded ? &recorded_[flow.number] : nullptr;
}

void Relay::forward_packet(Flow& flow, Side from, os::ReceivedPacket frame, const protocol::TcpSegment& segment,
                           std::optional<PacketIndex> cause) {
  TracedPacket traced = flow.tracer.trace_segment(get_direction_from(from), segment);
  traced.sent = flow.clock = std::max(flow.clock, frame.send_time - flow.opened);
  std::uint32_t index = 0;
  if (RecordedFlow* record = find_recorded_flow(flow)) {
    index = record->packets.size();
    const bool is_cause_in_flow = cause && cause->connection == flow.number;
    SendQueueMonitor& monitor = monitored_[flow.number].monitors[from];
    infer_trigger(traced, record->packets, is_cause_in_flow ? std::optional{cause->index} : std::nullopt,
                  monitor.was_queued(traced));
    monitor.record_departure(traced);
    if (traced.retransmission) traced.state = sockets_[from].read_congestion_state(segment.source, segment.destination);
    record->has_missed_packets |= flow.tracer.has_sequence_gap();
  }

  link::LinkResult path_result = flow.path.send_datagram(traced.direction, traced.sent, frame.datagram);
  link::record_link_result(traced, path_result);
  schedule_delivery(flow, traced, std::move(frame.datagram));
  if (path_result.reply)
    schedule_delivery(flow, link::trace_hop_reply(*path_result.reply, traced, index), path_result.reply->datagram);
}

void Relay::schedule_delivery(const Flow& flow, TracedPacket traced, ByteBuffer bytes) {
  const bool delivered = traced.fate == Fate::delivered;
  const Instant due = flow.opened + traced.arrived;
  PendingDelivery delivery{get_receiver(traced.direction), std::move(bytes)};
  if (RecordedFlow* record = find_recorded_flow(flow)) {
    delivery.packet_index = {flow.number, static_cast<std::uint32_t>(record->packets.size())};
    record->packets.push_back({std::move(traced), delivery.bytes});
  }
  if (delivered) {
    in_flight_.emplace(due, std::move(delivery));
  } else {
    lost_.push_back(std::move(delivery));
    if (lost_.size() > max_recorded_packets) lost_.pop_front();
  }
}

}  // namespace pqshake::exec
