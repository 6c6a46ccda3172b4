#include "capture/later_exchanges.h"

#include <algorithm>
#include <vector>

namespace pqshake::capture {
namespace {

// The header and the AEAD tag, with the inner type in TLS 1.3 and with GCM's explicit nonce before.
constexpr std::size_t tls13_record_overhead = 22;
constexpr std::size_t tls12_record_overhead = 29;

// The sizes below are of a record's content.
constexpr std::size_t alert_content_bytes = 2;
// Above HTTP/2's SETTINGS acknowledgment, WINDOW_UPDATE and GOAWAY, and below any tunneled Finished record.
constexpr std::size_t min_request_bytes = 48;
constexpr std::size_t min_tunneled_hello_bytes = 150;
constexpr std::size_t max_tunneled_hello_bytes = 16'000;  // A full record is an upload.
constexpr std::size_t min_tunneled_server_flight_bytes = 128;
constexpr std::size_t max_repeated_request_difference = 24;
constexpr std::size_t max_tunnel_setup_exchanges = 3;  // HTTP/2 settings, a 407 challenge, CONNECT.
constexpr std::size_t min_certificate_bytes = 200;
constexpr std::size_t min_certificate_verify_bytes = 72;  // Ed25519.
// An empty Certificate message has 8 bytes and a request context, taken to have 8 to 32.
constexpr std::size_t min_empty_certificate_bytes = 16;
constexpr std::size_t max_empty_certificate_bytes = 40;

/// What the client sent before a reply could arrive, and that reply.
struct RecordExchange {
  Duration start{};
  std::size_t request_bytes = 0;
  std::size_t reply_bytes = 0;
};

std::size_t estimate_content_bytes(const TimedRecord& record, const ConnectionParameters& parameters) {
  return record.bytes - std::min(record.bytes, parameters.is_tls13 ? tls13_record_overhead : tls12_record_overhead);
}

bool is_alert_record(const TimedRecord& record, const ConnectionParameters& parameters) {
  return parameters.is_tls13 ? estimate_content_bytes(record, parameters) == alert_content_bytes
                             : record.type == ContentType::alert;
}

std::vector<RecordExchange> group_into_exchanges(std::span<const TimedRecord> records,
                                                 const ConnectionParameters& parameters) {
  std::vector<RecordExchange> exchanges;
  for (const TimedRecord& record : records) {
    const std::size_t bytes = estimate_content_bytes(record, parameters);
    if (record.from == Side::server) {
      // What arrives sooner than a round trip after a request answers an earlier one.
      const auto answered = std::find_if(exchanges.rbegin(), exchanges.rend(), [&](const RecordExchange& exchange) {
        return record.time - exchange.start >= parameters.min_rtt;
      });
      if (answered != exchanges.rend()) answered->reply_bytes += bytes;
    } else if (!exchanges.empty() && exchanges.back().reply_bytes == 0) {
      exchanges.back().request_bytes += bytes;
    } else if (exchanges.empty() || bytes >= min_request_bytes || record.bytes == parameters.finished_record_bytes ||
               record.type != ContentType::application_data) {
      exchanges.push_back({.start = record.time, .request_bytes = bytes});
    }
  }
  return exchanges;
}

/// RFC 5246, section 7.1: each side sends ChangeCipherSpec once in a handshake.
std::optional<Duration> find_renegotiation_end(std::span<const TimedRecord> records) {
  PerSide<std::optional<Duration>> change_times;
  for (const TimedRecord& record : records) {
    if (record.type == ContentType::change_cipher_spec) change_times[record.from] = record.time;
    if (change_times[Side::client] && change_times[Side::server]) return record.time;
  }
  return std::nullopt;
}

/// RFC 8446, section 4.6.2: the client answers with Certificate, CertificateVerify and Finished, or with an empty
/// Certificate and Finished.
std::optional<Duration> find_client_authentication_end(std::span<const TimedRecord> records,
                                                       const ConnectionParameters& parameters) {
  if (!parameters.offers_late_authentication) return std::nullopt;
  std::size_t previous_bytes = 0;
  std::size_t earlier_bytes = 0;
  for (const TimedRecord& record :
       std::ranges::subrange{std::ranges::find(records, Side::server, &TimedRecord::from), records.end()}) {
    if (record.from != Side::client) continue;
    const bool follows_signature =
        previous_bytes >= min_certificate_verify_bytes && earlier_bytes >= min_certificate_bytes;
    const bool follows_empty_certificate =
        previous_bytes >= min_empty_certificate_bytes && previous_bytes <= max_empty_certificate_bytes;
    if (record.bytes == parameters.finished_record_bytes && (follows_signature || follows_empty_certificate)) {
      return record.time;
    }
    earlier_bytes += previous_bytes;
    previous_bytes = estimate_content_bytes(record, parameters);
  }
  return std::nullopt;
}

/// Three exchanges in a row: the request for the tunnel, the hello with the server's flight, and the client's Finished.
std::optional<Duration> find_tunneled_handshake_end(std::span<const RecordExchange> exchanges) {
  for (std::size_t i = 1; i + 1 < exchanges.size() && i <= max_tunnel_setup_exchanges; ++i) {
    const RecordExchange& hello = exchanges[i];
    const RecordExchange& finished = exchanges[i + 1];
    const auto [smallest, largest] = std::ranges::minmax({hello.request_bytes, finished.request_bytes});
    const bool repeats_request = largest - smallest <= max_repeated_request_difference;
    if (hello.request_bytes >= min_tunneled_hello_bytes && hello.request_bytes <= max_tunneled_hello_bytes &&
        hello.reply_bytes >= min_tunneled_server_flight_bytes && finished.request_bytes >= min_request_bytes &&
        !(repeats_request && exchanges[i - 1].request_bytes + max_repeated_request_difference >= smallest)) {
      return finished.start;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<LaterExchanges> detect_later_exchanges(std::span<const TimedRecord> records,
                                                     const ConnectionParameters& parameters) {
  std::vector<TimedRecord> data{records.begin(), records.end()};
  std::erase_if(data, [&](const TimedRecord& record) { return is_alert_record(record, parameters); });
  const std::vector<RecordExchange> exchanges = group_into_exchanges(data, parameters);

  using enum LaterExchanges::Kind;
  LaterExchanges result{.kind = parameters.is_tls13 ? client_authentication : renegotiation};
  auto end = parameters.is_tls13 ? find_client_authentication_end(data, parameters) : find_renegotiation_end(data);
  if (!end) {
    result.kind = tunneled_handshake;
    end = find_tunneled_handshake_end(exchanges);
  }
  if (!end) return std::nullopt;

  result.negotiation_end = *end;
  result.round_trip_count =
      std::ranges::count_if(exchanges, [](const RecordExchange& exchange) { return exchange.reply_bytes > 0; });
  for (const TimedRecord& record : data) result.bytes[record.from] += record.bytes;
  result.end = data.back().time;
  return result;
}

}  // namespace pqshake::capture
