#include "analysis/round_trip_budget.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "analysis/anatomy.h"
#include "analysis/sender_models.h"
#include "analysis/traced.h"
#include "protocol/packet.h"

namespace pqshake::analysis {
namespace {

constexpr int max_spare_bytes = 1 << 17;

/// The handshake messages of `side` up to its Finished. Early data is left out: the handshake does not wait for it.
std::vector<SentMessage> list_sent_messages(const Trace& trace, Side side) {
  using enum MessageKind;
  std::vector<SentMessage> messages;
  Range range;
  for (const TracedMessage& traced : trace.messages[side]) {
    range = {range.end, traced.end};
    if (traced.kind == application_data) continue;
    SentMessage message{traced.kind, range,
                        traced.kind == client_hello || traced.kind == hello_retry_request || traced.kind == finished};
    if (traced.kind == change_cipher_spec && !messages.empty() && messages.back().kind == hello_retry_request)
      std::swap(messages.back().ends_flight, message.ends_flight);
    messages.push_back(message);
    if (traced.kind == finished) break;
  }
  return messages;
}

int count_measured_waits(const Trace& trace, Side side, std::span<const SentMessage> messages) {
  int wait_count = 0;
  std::optional<std::size_t> flight_begin;
  for (const SentMessage& message : messages) {
    if (!flight_begin) flight_begin = message.range.begin;
    if (message.ends_flight)
      wait_count += count_ack_waits(trace, side, {*std::exchange(flight_begin, std::nullopt), message.range.end});
  }
  return wait_count;
}

int predict_waits(auto sender, std::span<const SentMessage> messages, const SentMessage* grown = nullptr,
                  int growth_bytes = 0) {
  for (const SentMessage& message : messages) sender.send_message(message, &message == grown ? growth_bytes : 0);
  return sender.get_wait_count();
}

// Growth moves the boundaries between writes, which can remove a segment, so bisection could miss the first step.
int predict_spare_bytes(const auto& sender, std::span<const SentMessage> messages) {
  const bool has_certificate = std::ranges::contains(messages, MessageKind::certificate, &SentMessage::kind);
  const int wait_count = predict_waits(sender, messages);
  int spare_bytes = max_spare_bytes;
  for (const SentMessage& message : messages) {
    const bool can_grow = message.kind == MessageKind::client_hello || message.kind == MessageKind::certificate ||
                          (message.kind == MessageKind::server_hello && !has_certificate);
    for (int growth_bytes = 1; can_grow && growth_bytes <= spare_bytes; ++growth_bytes) {
      if (predict_waits(sender, messages, &message, growth_bytes) > wait_count) spare_bytes = growth_bytes - 1;
    }
  }
  return spare_bytes;
}

int get_effective_mss(const Cell& cell) {
  const int mss = compute_mss(cell.tcp.mtu, cell.tcp.ip);
  return std::min(mss, cell.path.mss_clamp.value_or(mss));
}

bool has_quic_retry(const TracedPacket& datagram) {
  return std::ranges::contains(datagram.quic, QuicPacketType::retry, &TracedQuicPacket::type);
}

/// `make_sender` takes a side and an MSS. `mss` is empty for the sample's own.
std::optional<RoundTripBudget> compute_budget(const Sample& sample, const Cell& cell, std::optional<int> mss,
                                              const auto& make_sender) {
  if (sample.status != Status::ok) return std::nullopt;
  const Trace& trace = sample.trace;
  const bool is_lossless = std::ranges::all_of(trace.packets, is_delivered);
  RoundTripBudget budget{.round_trips = cell.transport == Transport::tcp ? 2 : 1};
  budget.round_trips += find_message_end(trace, Side::server, MessageKind::hello_retry_request) ? 1 : 0;
  budget.round_trips += std::ranges::any_of(trace.packets, has_quic_retry) ? 1 : 0;
  for (const Side side : {Side::client, Side::server}) {
    const auto own_sender = make_sender(side, get_effective_mss(cell));
    const auto sender = mss ? make_sender(side, *mss) : own_sender;
    const std::vector<SentMessage> messages = list_sent_messages(trace, side);
    const int measured_waits = count_measured_waits(trace, side, messages);
    const bool is_reproduced =
        is_lossless && !messages.empty() && predict_waits(own_sender, messages) == measured_waits;
    if (mss && !is_reproduced) return std::nullopt;
    budget.round_trips += mss ? predict_waits(sender, messages) : measured_waits;
    if (is_reproduced) budget.spare_bytes[side] = predict_spare_bytes(sender, messages);
  }
  return budget;
}

std::optional<RoundTripBudget> compute_tcp_budget(const Sample& sample, const Cell& cell, std::optional<int> mss) {
  return compute_budget(sample, cell, mss,
                        [&](Side /*side*/, int sender_mss) { return TcpSenderModel{cell.tcp, sender_mss}; });
}

std::optional<RoundTripBudget> compute_quic_budget(const Sample& sample, const Cell& cell) {
  return compute_budget(sample, cell, std::nullopt,
                        [&](Side side, int /*mss*/) { return QuicSenderModel{cell, sample.trace, side}; });
}

}  // namespace

int compute_mss(int mtu, IpVersion ip) {
  return mtu - static_cast<int>(protocol::get_ip_header_bytes(ip) + protocol::tcp_header_bytes);
}

std::optional<RoundTripBudget> compute_round_trip_budget(const Sample& sample, const Cell& cell) {
  return cell.transport == Transport::tcp ? compute_tcp_budget(sample, cell, std::nullopt)
                                          : compute_quic_budget(sample, cell);
}

std::optional<RoundTripBudget> predict_round_trip_budget(const Sample& sample, const Cell& cell, int mss) {
  if (cell.transport == Transport::tcp) return compute_tcp_budget(sample, cell, mss);
  const auto max_datagram_bytes = static_cast<int>(mss + protocol::tcp_header_bytes - protocol::udp_header_bytes);
  return cell.quic.datagram_bytes <= max_datagram_bytes ? compute_quic_budget(sample, cell) : std::nullopt;
}

RoundTripBudget select_tighter_budget(const RoundTripBudget& one, const RoundTripBudget& other) {
  if (one.round_trips != other.round_trips) return one.round_trips > other.round_trips ? one : other;
  RoundTripBudget tighter = one;
  for (const Side side : {Side::client, Side::server})
    tighter.spare_bytes[side] = std::min(one.spare_bytes[side], other.spare_bytes[side]);
  return tighter;
}

}  // namespace pqshake::analysis
