#include "capture/quic_dissector.h"

#include <algorithm>
#include <format>
#include <functional>
#include <ranges>
#include <utility>

#include "capture/quic_findings.h"
#include "capture/segments.h"

namespace pqshake::capture {
namespace {

constexpr std::size_t max_remembered_key_count = std::size_t{1} << 17U;  // In each of two generations.
constexpr std::size_t max_trial_flow_count = 8;

std::uint64_t compute_id_key(const EndpointPair& pair, ByteView id) {
  return EndpointPairHash{}(pair) ^
         std::hash<std::string_view>{}({reinterpret_cast<const char*>(id.data()), id.size()});
}

std::uint64_t compute_negotiation_key(const EndpointPair& pair) { return ~EndpointPairHash{}(pair); }

/// Other UDP protocols may have zeros where QUIC has its version.
bool lists_known_version(ByteView versions) {
  for (ByteReader in{versions}; const auto version = in.read_u32("version");) {
    if (*version == protocol::quic_version_1 || *version == protocol::quic_version_2) return true;
  }
  return false;
}

/// With segmentation offload, one frame holds several datagrams of equal size, and a last one that may be shorter.
/// Returns that size, or the whole. Within one datagram, each packet has a higher encryption level than the last.
std::size_t infer_datagram_bytes(const protocol::UdpDatagram& udp) {
  if (udp.ip_bytes <= ethernet_mtu || udp.payload.size() < udp.payload_bytes) return udp.payload_bytes;
  std::optional<QuicHeader::Type> previous_type;
  for (std::size_t offset = 0;
       offset <= ethernet_mtu && protocol::has_known_quic_version(udp.payload.subspan(offset));) {
    const auto header = protocol::parse_quic_header(udp.payload.subspan(offset));
    if (!header) break;
    if (offset >= protocol::quic_min_datagram_bytes && header->type <= previous_type) return offset;
    previous_type = header->type;
    offset += header->packet_bytes;
  }
  return udp.payload_bytes;
}

}  // namespace

bool QuicDissector::add_datagram(const protocol::UdpDatagram& udp, std::uint64_t frame, Duration time) {
  now_ = std::max(now_, time);
  const std::size_t datagram_bytes = infer_datagram_bytes(udp);
  if (datagram_bytes == udp.payload_bytes) return dispatch_datagram(udp, frame, time, false);
  for (std::size_t offset = 0; offset < udp.payload_bytes; offset += datagram_bytes) {
    protocol::UdpDatagram piece = udp;
    piece.payload = udp.payload.subspan(offset, std::min(datagram_bytes, udp.payload_bytes - offset));
    piece.payload_bytes = piece.payload.size();
    piece.ip_bytes = udp.ip_bytes - udp.payload_bytes + piece.payload_bytes;
    dispatch_datagram(piece, frame, time, true);
  }
  return true;
}

bool QuicDissector::dispatch_datagram(const protocol::UdpDatagram& udp, std::uint64_t frame, Duration time,
                                      bool is_offloaded) {
  const bool is_truncated = udp.payload.size() < udp.payload_bytes;
  const auto header = protocol::parse_quic_header(udp.payload, udp.payload_bytes - udp.payload.size());
  if (header ? header->type == QuicHeader::Type::initial && header->packet_bytes > udp.payload.size() : is_truncated) {
    if (!protocol::has_known_quic_version(udp.payload)) return false;
    ++unread_counts_["QUIC cut by the snap length"];
    return true;
  }
  if (!header) {
    if (!protocol::has_known_quic_version(udp.payload)) return false;
    ++fault_counts_[header.error()];
    return true;
  }
  const QuicDatagram datagram{udp, *header, frame, time, is_offloaded};
  const EndpointPair pair = make_endpoint_pair(udp.source, udp.destination);
  if (header->type != QuicHeader::Type::initial) return dispatch_other_packet(datagram, pair);
  dispatch_initial(datagram, pair);
  return true;
}

void QuicDissector::dispatch_initial(const QuicDatagram& datagram, const EndpointPair& pair) {
  const QuicHeader& header = datagram.header;
  for (const Flows::iterator flow : get_open_flows(pair) | std::views::reverse) {
    const QuicLog& log = flow->get_log();
    if (log.negotiable_versions && log.details.version != header.version && log.client == datagram.udp.source) {
      remove_flow(flow);  // The new attempt takes its place.
      break;
    }
    if (flow->has_connection_id(datagram)) return add_to_flow(flow, datagram);
  }
  if (is_retired_id(pair, header.destination_id)) return;

  // An empty or changed connection ID leaves only the keys to identify the connection.
  const auto add_by_trial = [&](const auto& is_candidate) {
    std::size_t trial_count = 0;
    for (const Flows::iterator flow : get_open_flows(pair) | std::views::reverse) {
      if (!is_candidate(*flow)) continue;
      if (++trial_count > max_trial_flow_count) break;
      if (!flow->can_decrypt_initial(datagram, context_)) continue;
      add_to_flow(flow, datagram);
      return true;
    }
    return false;
  };
  const auto is_from_server = [&](const QuicFlow& flow) { return flow.get_sender(datagram.udp) == Side::server; };
  if (add_by_trial([&](const QuicFlow& flow) { return is_from_server(flow) || flow.is_retried_by(datagram); })) return;
  if (open_flow(datagram, pair) || add_by_trial(std::not_fn(is_from_server))) return;
  if (!is_retired_id(pair, header.source_id)) ++unread_counts_["QUIC Initials that do not decrypt"];
}

bool QuicDissector::dispatch_other_packet(const QuicDatagram& datagram, const EndpointPair& pair) {
  using enum QuicHeader::Type;
  const QuicHeader& header = datagram.header;
  if (header.type == other_version) return false;
  const bool is_negotiation = header.type == version_negotiation;
  const auto flows = get_open_flows(pair) | std::views::reverse;
  auto found = std::ranges::find_if(flows, [&](Flows::iterator flow) { return flow->has_connection_id(datagram); });
  if (is_negotiation) {
    if (found == flows.end() && !lists_known_version(header.supported_versions)) return false;
    remember_key(compute_negotiation_key(pair));
    has_seen_negotiation_ = true;
    if (found == flows.end()) ++unread_counts_["QUIC Version Negotiation"];
  } else if (found == flows.end()) {
    // The ID is empty, or an encrypted frame issued it. The packet then goes to the latest connection that awaits one.
    found = std::ranges::find_if(flows, [&](Flows::iterator flow) {
      const bool is_from_server = flow->get_sender(datagram.udp) == Side::server;
      return flow->is_answered() ? header.type != retry : is_from_server && header.type != one_rtt;
    });
    if (found == flows.end()) return is_remembered(EndpointPairHash{}(pair));
    const ByteView id = header.type == one_rtt ? (*found)->get_short_header_id(datagram.udp) : header.destination_id;
    if (is_retired_id(pair, id) || is_retired_id(pair, header.source_id)) return true;
  }
  if (found != flows.end()) add_to_flow(*found, datagram);
  return true;
}

std::span<const QuicDissector::Flows::iterator> QuicDissector::get_open_flows(const EndpointPair& pair) const {
  const auto found = open_.find(pair);
  if (found == open_.end()) return {};
  return found->second;
}

/// Returns false unless the datagram's own destination ID yields its keys, as it does for a client's first packets.
bool QuicDissector::open_flow(const QuicDatagram& datagram, const EndpointPair& pair) {
  const std::uint64_t negotiation_key = compute_negotiation_key(pair);
  const bool follows_negotiation = has_seen_negotiation_ && is_remembered(negotiation_key);
  const auto flow = flows_.emplace(flows_.end(), datagram, follows_negotiation);
  const std::string_view fault = flow->add_datagram(datagram, context_);
  if (!flow->get_log().datagrams.front().packets.front().number) {
    flows_.erase(flow);
    return false;
  }
  if (follows_negotiation) {
    recent_keys_.erase(negotiation_key);
    earlier_keys_.erase(negotiation_key);
  }
  if (!fault.empty()) ++fault_counts_[fault];
  memory_bytes_ += flow->get_memory_bytes();
  PairFlows& pair_flows = open_[pair];
  pair_flows.push_back(flow);
  if (pair_flows.size() > max_flows_per_pair) evict_flow(pair_flows.front(), Cutoff::Reason::memory_limit);
  enforce_limits(flow);
  return true;
}

void QuicDissector::add_to_flow(Flows::iterator flow, const QuicDatagram& datagram) {
  flows_.splice(flows_.end(), flows_, flow);
  memory_bytes_ -= flow->get_memory_bytes();
  if (const std::string_view fault = flow->add_datagram(datagram, context_); !fault.empty()) ++fault_counts_[fault];
  memory_bytes_ += flow->get_memory_bytes();
  enforce_limits(flow);
}

void QuicDissector::enforce_limits(Flows::iterator flow) {
  if (flow->is_settled()) {
    evict_flow(flow, Cutoff::Reason::nothing_more);
  } else if (flow->is_full()) {
    evict_flow(flow, Cutoff::Reason::stream_limit);
  }
  while (memory_bytes_ > memory_limit_)
    evict_flow(flows_.begin(), has_idle_flow() ? Cutoff::Reason::nothing_more : Cutoff::Reason::memory_limit);
}

void QuicDissector::evict_flow(Flows::iterator flow, Cutoff::Reason reason) {
  const QuicLog& log = flow->get_log();
  auto connection = analyze_quic_handshake(log, {reason, now_ - log.start});
  const EndpointPair pair = make_endpoint_pair(log.client, log.server);
  if (flow->is_answered()) remember_key(EndpointPairHash{}(pair));
  for (const ByteView id : flow->list_connection_ids()) {
    if (!id.empty()) remember_key(compute_id_key(pair, id));
  }
  const std::size_t malformed_count =
      log.senders[Side::client].malformed_count + log.senders[Side::server].malformed_count;
  if (!connection && log.datagrams.size() > malformed_count)
    unread_counts_["QUIC without the start of its ClientHello"] += log.datagrams.size() - malformed_count;
  remove_flow(flow);
  if (connection) sink_(std::move(*connection));
}

void QuicDissector::remove_flow(Flows::iterator flow) {
  const auto entry = open_.find(make_endpoint_pair(flow->get_log().client, flow->get_log().server));
  std::erase(entry->second, flow);
  if (entry->second.empty()) open_.erase(entry);
  memory_bytes_ -= flow->get_memory_bytes();
  flows_.erase(flow);
}

bool QuicDissector::has_idle_flow() const {
  return !flows_.empty() && now_ - flows_.front().get_latest_time() >= flow_idle_timeout;
}

void QuicDissector::evict_idle_flows(Duration now) {
  now_ = std::max(now_, now);
  while (has_idle_flow()) evict_flow(flows_.begin(), Cutoff::Reason::nothing_more);
}

void QuicDissector::finish_flows(Duration now) {
  now_ = std::max(now_, now);
  flows_.sort([](const QuicFlow& one, const QuicFlow& other) {
    return one.get_log().first_frame < other.get_log().first_frame;
  });
  while (!flows_.empty()) evict_flow(flows_.begin(), Cutoff::Reason::nothing_more);
}

void QuicDissector::remember_key(std::uint64_t key) {
  if (recent_keys_.size() >= max_remembered_key_count) {
    std::swap(recent_keys_, earlier_keys_);
    recent_keys_.clear();
  }
  recent_keys_.insert(key);
}

/// A key that is still in use moves to the recent generation.
bool QuicDissector::is_remembered(std::uint64_t key) {
  if (recent_keys_.contains(key)) return true;
  if (!earlier_keys_.contains(key)) return false;
  remember_key(key);
  return true;
}

bool QuicDissector::is_retired_id(const EndpointPair& pair, ByteView id) {
  return !id.empty() && is_remembered(compute_id_key(pair, id));
}

std::map<std::string, std::uint64_t> QuicDissector::get_unread_counts() const {
  std::map<std::string, std::uint64_t> counts;
  for (const auto& [name, count] : unread_counts_) counts.emplace(name, count);
  for (const auto& [fault, count] : fault_counts_) counts.emplace(std::format("malformed QUIC where {}", fault), count);
  return counts;
}

}  // namespace pqshake::capture
