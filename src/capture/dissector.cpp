#include "capture/dissector.h"

#include <algorithm>

#include "capture/too_big.h"

namespace pqshake::capture {
namespace {

constexpr std::size_t max_retired = std::size_t{1} << 16U;  // In each of two generations.

bool opens_connection(const protocol::TcpSegment& segment) {
  return segment.has_flag(protocol::flag::syn) && !segment.has_flag(protocol::flag::ack);
}

}  // namespace

bool Dissector::add_frame(const Frame& frame) {
  now_ = std::max(now_, frame.time);
  if (const auto segment = protocol::parse_segment(frame.ip_packet)) {
    add_segment(*segment, frame);
    return true;
  }
  const auto datagram = protocol::parse_datagram(frame.ip_packet);
  if (datagram && quic_.add_datagram(*datagram, frame.number, frame.time)) return true;
  ++skipped_.other_packets;
  if (const auto error = parse_too_big(frame.ip_packet)) {
    const auto found = open_.find(make_endpoint_pair(error->sender, error->receiver));
    if (found != open_.end()) found->second->set_path_mtu(error->sender, error->mtu);
  }
  return false;
}

void Dissector::add_segment(const protocol::TcpSegment& segment, const Frame& frame) {
  const EndpointPair key = make_endpoint_pair(segment.source, segment.destination);
  auto found = open_.find(key);
  if (found != open_.end() && opens_connection(segment) && found->second->is_superseded_by(segment)) {
    evict_flow(found->second, Cutoff::Reason::nothing_more);
    found = open_.end();
  }
  if (found == open_.end()) {
    if (is_of_retired_flow(key, segment)) return;
    found = open_.emplace(key, flows_.emplace(flows_.end(), segment, frame.number, frame.time)).first;
    memory_ += found->second->get_memory_bytes();
  }

  const Flows::iterator flow = found->second;
  flows_.splice(flows_.end(), flows_, flow);
  memory_ -= flow->get_memory_bytes();
  const bool needs_analysis = flow->add_segment(segment, frame.number, frame.time);
  memory_ += flow->get_memory_bytes();
  if (needs_analysis) {
    TcpFlow::Analysis reading = flow->analyze_handshake(secrets_, now_, Cutoff::Reason::nothing_more);
    if (reading.settled) retire_flow(flow, std::move(reading));
  }
  while (memory_ > memory_limit_) {
    evict_flow(flows_.begin(), has_idle_flow() ? Cutoff::Reason::nothing_more : Cutoff::Reason::memory_limit);
  }
}

bool Dissector::has_idle_flow() const {
  return !flows_.empty() && now_ - flows_.front().get_latest_time() >= flow_idle_timeout;
}

void Dissector::evict_idle_flows() {
  while (has_idle_flow()) evict_flow(flows_.begin(), Cutoff::Reason::nothing_more);
  quic_.evict_idle_flows(now_);
}

bool Dissector::is_of_retired_flow(const EndpointPair& key, const protocol::TcpSegment& segment) {
  auto found = retired_.find(key);
  if (found == retired_.end()) {
    auto earlier = retired_earlier_.extract(key);
    if (!earlier) return false;
    found = retired_.insert(std::move(earlier)).position;
  }
  const auto opening = found->second.at(segment.source == key[0] ? 0 : 1);
  if (!opens_connection(segment) || opening == segment.seq + 1) return true;
  retired_.erase(found);
  return false;
}

void Dissector::evict_flow(Flows::iterator flow, Cutoff::Reason reason) {
  retire_flow(flow, flow->analyze_handshake(secrets_, now_, reason));
}

void Dissector::retire_flow(Flows::iterator flow, TcpFlow::Analysis reading) {
  const EndpointPair key = make_endpoint_pair(flow->get_endpoints()[0], flow->get_endpoints()[1]);
  // A flow that was evicted before it carried any payload may still turn out to be TLS.
  if (reading.connection || reading.settled) {
    if (retired_.size() >= max_retired) retired_earlier_ = std::exchange(retired_, {});
    // A refused SYN may be retransmitted with the same sequence number, and then be accepted.
    retired_[key] =
        reading.connection ? Openings{flow->get_initial_seq(key[0]), flow->get_initial_seq(key[1])} : Openings{};
  }
  if (reading.lacks_hello_start && ++skipped_.lost_openings == 1) skipped_.a_lost_opening = flow->get_endpoints()[0];
  memory_ -= flow->get_memory_bytes();
  open_.erase(key);
  flows_.erase(flow);
  if (reading.connection) {
    sink_(std::move(*reading.connection));
  } else {
    ++skipped_.other_connections;
    if (!reading.unread_kind.empty()) ++skipped_.other_connection_kinds[reading.unread_kind];
  }
}

void Dissector::finish_flows(Duration time) {
  now_ = std::max(now_, time);
  flows_.sort([](const TcpFlow& one, const TcpFlow& other) { return one.get_first_frame() < other.get_first_frame(); });
  while (!flows_.empty()) evict_flow(flows_.begin(), Cutoff::Reason::nothing_more);
  quic_.finish_flows(now_);
}

}  // namespace pqshake::capture
