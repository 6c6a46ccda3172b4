#include "backend/remote/quic_connection.h"

#include <algorithm>
#include <cstdlib>
#include <format>
#include <utility>

#include "backend/remote/quic_query.h"
#include "base/clock.h"
#include "protocol/quic_packet.h"

namespace pqshake::remote {
namespace {

using QuicPacketType = protocol::QuicHeader::Type;

constexpr int max_datagrams_per_poll = 256;      // So that a flood cannot delay it past the deadline.
constexpr std::size_t split_packet_bytes = 220;  // Without a token. The smallest ClientHello takes two of these.
constexpr std::int64_t max_server_datagram_bytes = 1500;

tls::Session take_session(Connection::Exchange& exchange) {
  auto* session = std::get_if<tls::Session>(&exchange);
  return session != nullptr ? std::move(*session) : create_unused_session();
}

}  // namespace

QuicConnection::QuicConnection(const Route& route, Exchange exchange, SendOptions delivery)
    : route_{route},
      delivery_{delivery},
      is_query_{std::holds_alternative<RawQuery>(exchange)},
      socket_{route.address},
      endpoint_{take_session(exchange),
                {.initial_rtt = route.initial_rtt,
                 .datagram_bytes = static_cast<std::size_t>(delivery.datagram_bytes),
                 .bypasses_tls = is_query_},
                Duration{}},
      start_{get_monotonic_time()},
      deadline_{route.timeout} {
  if (is_query_) submit_query(endpoint_, std::get<RawQuery>(exchange));
  report_.hello_sent = Duration{};
  send_due_datagrams();
  check_end();
}

Duration QuicConnection::get_elapsed_time() const { return get_monotonic_time() - start_; }

bool QuicConnection::has_server_hello() const { return !endpoint_.get_session().get_negotiated().group.empty(); }

bool QuicConnection::is_counting_flights() const {
  return delivery_.flight_gap > Duration{} && !endpoint_.is_handshake_complete();
}

Instant QuicConnection::get_wake_time() const {
  return start_ + std::min(deadline_, resume_time_ ? *resume_time_ : endpoint_.get_expiry().value_or(deadline_));
}

void QuicConnection::handle_events(short events) {
  for (int count = 0; events != 0 && count < max_datagrams_per_poll; ++count) {
    const auto datagram = socket_.receive_datagram();
    if (!datagram) break;
    receive_datagram(*datagram);
  }
  send_due_datagrams();
  check_end();
}

void QuicConnection::receive_datagram(ByteView datagram) {
  const Duration now = get_elapsed_time();
  if (!report_.connected) report_.connected = now;
  if (!endpoint_.is_handshake_complete()) report_.bytes[Direction::down] += std::ssize(datagram);
  const auto header = protocol::parse_quic_header(datagram);
  if (header && std::ranges::equal(header->destination_id, source_id_)) {
    largest_answer_bytes_ = std::max(largest_answer_bytes_, datagram.size());
    report_.has_small_handshake_datagram |=
        header->type == QuicPacketType::handshake && datagram.size() < protocol::quic_min_datagram_bytes;
    if (header->type == QuicPacketType::retry) token_bytes_ = header->token.size();
    for (ByteReader versions{header->supported_versions}; const auto version = versions.read_u32("version");) {
      if (!std::ranges::contains(report_.quic_versions, *version)) report_.quic_versions.push_back(*version);
    }
  }
  const Duration cpu_start = get_thread_cpu_time();
  if (!datagram.empty()) endpoint_.receive_datagram(datagram, now);
  if (!report_.get_milestone_time(Milestone::client_done)) report_.cpu += get_thread_cpu_time() - cpu_start;
  record_progress();
}

void QuicConnection::record_progress() {
  const Duration now = get_elapsed_time();
  is_flight_answered_ = true;
  report_.flights.has_retry = endpoint_.has_received_retry();
  if (is_counting_flights()) resume_time_ = now + delivery_.flight_gap;
  if (!endpoint_.is_handshake_complete() || report_.get_milestone_time(Milestone::client_done)) return;
  report_.milestones.at(std::to_underlying(Milestone::client_done)) = report_.ended = now;
  report_.has_retransmitted = endpoint_.get_statistics().pkt_lost > 0;
  resume_time_.reset();
}

void QuicConnection::send_due_datagrams() {
  const Duration now = get_elapsed_time();
  if (resume_time_ && now < *resume_time_) return;
  resume_time_.reset();
  if (const auto expiry = endpoint_.get_expiry(); expiry && *expiry <= now) endpoint_.handle_expiry(now);

  // Retransmissions are split too, or they would deliver the whole hello.
  const bool is_split = delivery_.split_at > 0 && !has_server_hello() && !get_session().get_negotiated().hello_retry;
  const Duration cpu_start = get_thread_cpu_time();
  for (quic::Datagram& datagram : endpoint_.write_burst(now, is_split ? split_packet_bytes + token_bytes_ : SIZE_MAX)) {
    // RFC 9000, section 14.1 allows this padding after the last packet, and Firefox uses it.
    if (is_split) datagram.payload.resize(std::max(datagram.payload.size(), protocol::quic_min_datagram_bytes));
    queued_datagrams_.push_back(std::move(datagram.payload));
  }
  if (!endpoint_.is_handshake_complete()) report_.cpu += get_thread_cpu_time() - cpu_start;
  if (queued_datagrams_.empty()) return;
  if (is_counting_flights()) start_flight();

  if (source_id_.empty()) {
    source_id_.assign_range(protocol::parse_quic_header(queued_datagrams_.front()).value().source_id);
  }
  while (!queued_datagrams_.empty() && !resume_time_) {
    socket_.send_datagram(queued_datagrams_.front());
    if (!endpoint_.is_handshake_confirmed()) report_.bytes[Direction::up] += std::ssize(queued_datagrams_.front());
    queued_datagrams_.pop_front();
    if (const Duration pause = std::exchange(delivery_.pause, {}); pause > Duration{}) resume_time_ = now + pause;
  }
}

/// A retransmission of an unanswered flight is not a round trip.
void QuicConnection::start_flight() {
  if (!std::exchange(is_flight_answered_, false)) return;
  ++report_.flights.round_trip_count;
  const std::int64_t sent_bytes = report_.bytes[Direction::up];
  const std::int64_t received_bytes = report_.bytes[Direction::down];
  const auto limit_bytes = static_cast<std::int64_t>(protocol::quic_amplification_factor) * sent_bytes;
  is_address_validated_ |= endpoint_.has_received_retry();
  // Servers stop before the datagram that would exceed the limit, or after it.
  if (!is_address_validated_ && has_server_hello() &&
      std::abs(received_bytes - limit_bytes) < max_server_datagram_bytes)
    report_.flights.amplification_stall = {.sent_bytes = sent_bytes, .received_bytes = received_bytes};
  // RFC 9000, section 8.1: this flight has a Handshake packet.
  is_address_validated_ |= has_server_hello();
}

void QuicConnection::check_end() {
  const Duration now = get_elapsed_time();
  if (is_query_ && has_complete_message(endpoint_.get_raw_answer())) {
    report_.answer.assign_range(endpoint_.get_raw_answer());
    return finish_connection(ConnectionStatus::done, {});
  }
  if (endpoint_.get_error_code() != 0) return finish_after_failure();
  if (socket_.get_failure()) return finish_connection(ConnectionStatus::closed, *socket_.get_failure());
  if (endpoint_.is_handshake_confirmed() && !std::exchange(is_awaiting_acceptance_, true))
    deadline_ = now + route_.acceptance_wait.value_or(Duration{});
  if (now < deadline_) return;
  if (is_awaiting_acceptance_) return finish_connection(ConnectionStatus::done, {});
  report_.is_server_blocked = endpoint_.is_handshake_complete();
  finish_connection(ConnectionStatus::timeout, describe_timeout());
}

void QuicConnection::finish_after_failure() {
  constexpr std::uint64_t alert_mask = 0xff;
  if (endpoint_.get_error_code() != NGTCP2_ERR_RECV_VERSION_NEGOTIATION) report_.quic_versions.clear();
  if (endpoint_.get_error_code() == NGTCP2_ERR_IDLE_CLOSE)
    return finish_connection(ConnectionStatus::timeout, describe_timeout());
  if (endpoint_.get_error_code() != NGTCP2_ERR_DRAINING)
    return finish_connection(ConnectionStatus::rejected, endpoint_.get_failure());

  const ngtcp2_ccerr& close = *ngtcp2_conn_get_ccerr(endpoint_.get_connection());
  const bool is_transport_error = close.type == NGTCP2_CCERR_TYPE_TRANSPORT;
  report_.is_limit_announced = is_transport_error && close.error_code == NGTCP2_CONNECTION_REFUSED;
  if (!is_transport_error || (close.error_code & ~alert_mask) != NGTCP2_CRYPTO_ERROR)
    return finish_connection(ConnectionStatus::closed, endpoint_.get_failure());
  report_.alert = static_cast<int>(close.error_code & alert_mask);
  // An alert answers a query, as it does over TCP.
  finish_connection(is_query_ ? ConnectionStatus::done : ConnectionStatus::rejected, endpoint_.get_failure());
}

void QuicConnection::finish_connection(ConnectionStatus status, std::string reason) {
  const Duration now = get_elapsed_time();
  if (const ByteBuffer close = endpoint_.write_close(now); !close.empty()) socket_.send_datagram(close);
  if (status != ConnectionStatus::done || is_query_) report_.ended = now;
  report_.status = status;
  report_.reason = std::move(reason);
  is_finished_ = true;
}

std::string QuicConnection::describe_timeout() const {
  if (!report_.connected) return "no answer to the Initial packets";
  if (largest_answer_bytes_ == 0) return "the answer is not QUIC";
  if (endpoint_.is_handshake_complete()) return "the server never confirmed the handshake";
  return std::format("the server's answer stayed incomplete, in datagrams of {} bytes at most", largest_answer_bytes_);
}

}  // namespace pqshake::remote
