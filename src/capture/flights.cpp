#include "capture/flights.h"

#include <algorithm>
#include <limits>

#include "capture/record_reader.h"

namespace pqshake::capture {
namespace {

using Protection = Record::Protection;

constexpr std::size_t unknown_end = std::numeric_limits<std::size_t>::max();

// ChangeCipherSpec and the shortest encrypted Finished of TLS 1.2. An alert in the clear is shorter.
constexpr std::size_t min_finish_bytes = 6 + 29;
// Longer than an encrypted alert, with Java's padding and a FIN that the capture does not show.
constexpr std::size_t min_unseen_data_bytes = 48;

bool has_message(const Flight& flight, MessageType type) { return flight.find_message(type) != nullptr; }

bool has_record(const Flight& flight, Protection protection) {
  return std::ranges::find(flight.records, protection, &Record::protection) != flight.records.end();
}

bool is_next_record(const RecordReader& reader, ContentType type) {
  return reader.peek_header() && reader.peek_header()->type == type;
}

/// Reads records until `is_last` says so of one, or there are no more.
void read_until(RecordReader& reader, Flight& flight, const auto& is_last) {
  flight.ended = false;
  while (!flight.ended && reader.peek_header())
    flight.ended = is_last(reader.read_record(flight)) || reader.get_alert().has_value();
  if (!flight.ended) reader.flush_message(flight);
}

Flight read_hello(RecordReader& reader, FlightKind kind) {
  Flight flight = reader.begin_flight(kind);
  std::size_t content_bytes = 0;
  read_until(reader, flight, [&](const Record& record) {
    if (record.type == ContentType::handshake) content_bytes += record.content_bytes;
    const bool is_header_cut =
        flight.messages.empty() && reader.get_captured(record.range).size() < record.range.get_size();
    if (is_header_cut && content_bytes > 0) return !is_next_record(reader, ContentType::handshake);
    // A message that the capture cut is listed at once, though further records hold the rest of it.
    return record.protection == Protection::opaque ||
           (!flight.messages.empty() && content_bytes >= flight.messages.front().bytes);
  });
  return flight;
}

/// The header of the next record that is not a ChangeCipherSpec.
std::optional<RecordReader::Header> peek_past_change_cipher_spec(const RecordReader& reader) {
  const auto next = reader.peek_header();
  return next && next->type == ContentType::change_cipher_spec ? reader.get_header_at(next->range.end) : next;
}

std::size_t count_opaque_bytes(const Flight& flight) {
  std::size_t bytes = 0;
  for (const Record& record : flight.records)
    bytes += record.protection == Protection::opaque ? record.range.get_size() : 0;
  return bytes;
}

std::size_t find_server_start(const PerSide<ReassembledStream>& streams, std::size_t client_start) {
  if (const auto found = find_first_record(streams[Side::server], Side::server)) return *found;
  return std::min(streams[Side::client].get_ack_position_at(client_start).value_or(0),
                  streams[Side::server].seen.get_extent());
}

class TranscriptReader {
 public:
  TranscriptReader(const PerSide<ReassembledStream>& streams, std::size_t client_start, SecretIndex& secret_index)
      : client_{streams[Side::client], Side::client, client_start},
        server_{streams[Side::server], Side::server, find_server_start(streams, client_start)},
        secret_index_{secret_index} {}

  std::optional<Transcript> read_transcript() && {
    Flight hello = read_client_hello(FlightKind::client_hello);
    if (hello.messages.empty() || hello.messages.front().type != MessageType::client_hello) return std::nullopt;
    secrets_ = secret_index_.find_by_random(hello.messages.front().facts.random);
    if (hello.messages.front().facts.early_data) read_early_data(hello);
    add_flight(std::move(hello), client_.get_position());

    Flight answer = read_hello(server_, FlightKind::server);
    if (is_retry(answer)) {
      answer.kind = FlightKind::retry;
      if (is_next_record(server_, ContentType::change_cipher_spec)) server_.read_record(answer);
      // If the capture lacks the first ClientHello, the one that was read is already the second.
      const std::size_t hello_begin = transcript_.flights.front().range.begin;
      const bool is_first_hello_missing = client_.get_stream().get_ack_position_at(hello_begin) >= answer.range.end;
      const std::size_t second_hello_begin = is_first_hello_missing ? hello_begin : client_.get_position();
      if (!server_.peek_header())
        server_.skip_to(client_.get_stream().get_ack_position_at(second_hello_begin).value_or(0));
      add_flight(std::move(answer), server_.get_position());
      if (!is_first_hello_missing) add_second_hello();
      answer = read_hello(server_, FlightKind::server);
    } else if (is_second_hello_next()) {
      add_second_hello();  // The capture lacks the HelloRetryRequest.
      is_retry_hidden_ = true;
    }

    const Message* server_hello = answer.find_message(MessageType::server_hello);
    const MessageFields chosen = server_hello ? server_hello->facts : MessageFields{};
    const bool is_version_hidden = server_hello ? chosen.version == 0 : is_hidden_next(server_);
    is_retry_possible_ = is_version_hidden && !is_retry_hidden_ && !peek_past_change_cipher_spec(client_);
    if (is_tls13(chosen.version) || (is_version_hidden && !is_client_tls12())) {
      read_tls13(std::move(answer), chosen);
    } else if (server_hello != nullptr || is_version_hidden) {
      read_tls12(std::move(answer));
    } else {
      read_unanswered(std::move(answer));
    }
    transcript_.is_client_finish_hidden |= is_hello_end_hidden_;
    if (is_hello_end_hidden_) transcript_.reply = {};
    transcript_.has_secrets = secrets_ != nullptr;
    return std::move(transcript_);
  }

 private:
  /// Whether `reader` stands before bytes that were sent, and too few of them were captured to tell what they are.
  [[nodiscard]] static bool is_hidden_next(const RecordReader& reader) {
    return !reader.get_alert() && !reader.peek_header() && !reader.is_at_other_protocol() &&
           reader.get_stream().sent_bytes > reader.get_position();
  }

  /// Where a gap hides the end of the hello, the server's acknowledgement number shows it.
  Flight read_client_hello(FlightKind kind) {
    Flight hello = read_hello(client_, kind);
    if (hello.ended || client_.is_at_other_protocol()) return hello;
    const std::size_t end = server_.get_stream().get_ack_position_at(server_.get_position()).value_or(0);
    const bool is_answered = end > hello.range.end && (hello.messages.empty() || end >= hello.messages[0].range.end);
    is_hello_end_hidden_ |= !is_answered && is_hidden_next(client_);
    client_.skip_to(is_answered ? end : client_.get_stream().seen.get_extent());
    hello.range.end = client_.get_position();
    return hello;
  }

  /// Where the capture cut the ServerHello's random, the client's second hello shows that it asked for a retry.
  [[nodiscard]] bool is_retry(const Flight& answer) const {
    const Message* hello = answer.find_message(MessageType::server_hello);
    if (hello != nullptr && (hello->facts.retry || hello->whole)) return hello->facts.retry;
    return !answer.records.empty() && is_second_hello_next() &&
           server_.get_stream().get_ack_position_at(answer.range.begin) <= client_.get_position();
  }

  void add_second_hello() {
    Flight hello = read_client_hello(FlightKind::second_hello);
    add_flight(std::move(hello), client_.get_position());
  }

  [[nodiscard]] bool is_second_hello_next() const {
    const auto next = peek_past_change_cipher_spec(client_);
    if (!next || next->type != ContentType::handshake) return false;
    // After a ChangeCipherSpec, TLS 1.2 has an encrypted record of this type, whose first bytes are arbitrary.
    constexpr std::size_t max_finished_record_bytes = 101;
    const ByteView record = client_.get_captured(next->range);
    return record.size() > record_header_bytes &&
           MessageType{record[record_header_bytes]} == MessageType::client_hello &&
           next->range.get_size() > max_finished_record_bytes;
  }

  void record_alerts() {
    if (!transcript_.alert) transcript_.alert = server_.get_alert() ? server_.get_alert() : client_.get_alert();
    transcript_.has_last_flight &= !transcript_.alert;
  }

  // Early data is protected under the ticket's suite, which the wire does not name.
  void read_early_data(Flight& hello) {
    for (const CipherSuite& suite : tls13_suites) add_cipher(client_, suite.id, &Secrets::client_early);
    while (const auto next = client_.peek_header()) {
      const auto inner = client_.peek_inner_type();
      const bool before_answer =
          client_.get_stream().get_ack_position_at(next->range.begin).value_or(0) <= server_.get_position();
      const bool may_be_early = next->type != ContentType::handshake && next->type != ContentType::alert;
      if (inner ? inner != ContentType::application_data : !(before_answer && may_be_early)) return;
      client_.read_record(hello);
    }
  }

  /// Where the ServerHello is lost: only TLS 1.3 finishes with records of the type application_data.
  [[nodiscard]] bool is_client_tls12() const {
    const auto next = peek_past_change_cipher_spec(client_);
    return next && next->type == ContentType::handshake;
  }

  void read_unanswered(Flight answer) {
    add_flight(std::move(answer));
    transcript_.is_client_finish_hidden = is_finish_hidden(client_.begin_flight(FlightKind::client_finish));
    if (is_next_record(client_, ContentType::alert)) add_flight(read_hello(client_, FlightKind::alert));
    record_alerts();
  }

  void find_inner_secrets(std::uint16_t suite) {
    const MessageFields& hello = transcript_.flights.front().messages.front().facts;
    const auto record = peek_past_change_cipher_spec(server_);
    if (secrets_ != nullptr || !hello.has_ech || !record) return;
    secrets_ = secret_index_.find_by_trial(hello.random, [&](const Secrets& candidate) {
      auto cipher = RecordCipher::create_cipher(suite, candidate.server_handshake);
      return cipher && cipher->decrypt_record(server_.get_captured(record->range));
    });
  }

  // The client's flight is read first: without keys, its ACK number shows where the server's flight ended.
  void read_tls13(Flight answer, const MessageFields& chosen) {
    find_inner_secrets(chosen.cipher_suite);
    const bool is_client_keyed = add_cipher(client_, chosen.cipher_suite, &Secrets::client_handshake);
    const bool keyed = add_cipher(server_, chosen.cipher_suite, &Secrets::server_handshake);
    if (keyed != is_client_keyed) transcript_.side_without_secrets = keyed ? Side::client : Side::server;
    const RecordSizes lengths = get_record_sizes(chosen.cipher_suite);
    Flight finish = read_tls13_finish(lengths);
    const std::size_t end = get_peer_position(finish, answer.range.end);

    // A record as long as a Finished is one, unless it comes where the certificate has yet to be sent.
    const std::size_t min_before_finished = chosen.pre_shared_key ? 1 : 200;
    std::size_t opaque_bytes = 0;
    if (!server_.get_alert()) {
      read_until(server_, answer, [&](const Record& record) {
        if (record.protection != Protection::opaque) return has_message(answer, MessageType::finished);
        const bool finished = lengths.is_finished_size(record.range.get_size()) && opaque_bytes >= min_before_finished;
        opaque_bytes += record.range.get_size();
        return finished || record.range.end >= end;
      });
    }
    find_server_alert(answer, finish, lengths);
    transcript_.do_secrets_fail = keyed && opaque_bytes > 0 && !has_record(answer, Protection::decrypted) &&
                                  server_.get_stream().captured.count_missing(answer.range) == 0;
    transcript_.has_last_flight = finish.ended && finish.range.end <= client_.get_stream().sent_bytes;
    const bool is_decrypted = has_message(finish, MessageType::finished);
    transcript_.has_client_certificate =
        is_decrypted
            ? has_message(finish, MessageType::certificate) || has_message(finish, MessageType::compressed_certificate)
            : !chosen.pre_shared_key && !lengths.is_finished_size(count_opaque_bytes(finish));
    const bool is_answer_bounded = answer.ended || end != unknown_end;
    const bool is_unpadded = !answer.records.empty() && answer.records.back().range.get_size() == lengths.finished;
    const std::size_t last_record_bytes = answer.records.empty() ? 0 : answer.records.back().range.get_size();
    const std::size_t finish_begin = finish.range.begin;
    transcript_.is_client_finish_hidden = is_finish_hidden(finish);
    add_flight(std::move(answer), end);
    add_flight(std::move(finish));
    record_alerts();
    if (transcript_.alert || !is_answer_bounded || is_retry_possible_) return;

    if (end != unknown_end && !server_.peek_header()) server_.skip_to(end);
    add_cipher(server_, chosen.cipher_suite, &Secrets::server_application);
    add_cipher(client_, chosen.cipher_suite, &Secrets::client_application);
    read_server_reply(finish_begin, [&](std::size_t bytes) {
      using enum ServerReply::Kind;
      if (is_unpadded) return bytes == lengths.alert ? opaque_alert : data;
      if (lengths.is_alert_size(bytes)) return opaque_alert;
      // With padding to a block size, an alert is as long as a short message.
      constexpr std::size_t min_block_bytes = 32;
      const bool is_block_multiple = (bytes + sizeof(ContentType) + 2 - lengths.alert) % min_block_bytes == 0;
      return bytes == last_record_bytes || is_block_multiple ? unreadable : data;
    });
    if (transcript_.has_last_flight) read_client_alert(lengths);
  }

  /// A server that fails after its ServerHello ends its stream with an alert, which the client does not answer.
  void find_server_alert(const Flight& answer, const Flight& finish, RecordSizes lengths) {
    if (answer.records.empty() || finish.ended || !server_.get_stream().get_close_time()) return;
    const Record& last = answer.records.back();
    if (last.protection == Protection::opaque && lengths.is_alert_size(last.range.get_size()) &&
        last.range.end == server_.get_stream().sent_bytes) {
      transcript_.alert = Alert{Side::server, std::nullopt};
      transcript_.opaque_alert_bytes = last.range.get_size();
    }
  }

  [[nodiscard]] bool is_finish_hidden(const Flight& finish) const {
    return !finish.ended && is_hidden_next(client_) &&
           client_.get_stream().sent_bytes >= finish.range.begin + min_finish_bytes;
  }

  /// `classify_size` says what an encrypted record of a given size is, if nothing follows it.
  void read_server_reply(std::size_t finish_begin, const auto& classify_size) {
    using enum ServerReply::Kind;
    const ReassembledStream& stream = server_.get_stream();
    Flight later = server_.begin_flight(FlightKind::server_finish);
    while (server_.peek_header()) {
      const Record& record = server_.read_record(later);
      const bool is_opaque_last = record.protection == Protection::opaque && record.range.end >= stream.sent_bytes;
      const ServerReply reply{is_opaque_last ? classify_size(record.range.get_size()) : data, record.range};
      if (const auto alert = server_.get_alert(); alert && alert->description != close_notify) {
        transcript_.late_alert = alert;
        return;
      }
      // A server may send application data, and tickets, before it has the client's Finished.
      constexpr std::size_t change_cipher_spec_bytes = record_header_bytes + 1;
      const bool is_early =
          stream.get_ack_position_at(record.range.begin).value_or(0) <= finish_begin + change_cipher_spec_bytes;
      if (is_early && reply.kind != opaque_alert) continue;
      transcript_.reply = reply;
      return;
    }
    if (!is_hidden_next(server_)) return;
    const Range hidden{server_.get_position(), stream.sent_bytes};
    // The count includes a FIN that the capture lacks.
    const bool is_data = hidden.get_size() >= min_unseen_data_bytes && classify_size(hidden.get_size()) == data &&
                         (stream.signals.fin || classify_size(hidden.get_size() - 1) == data);
    transcript_.reply = {is_data ? data : unreadable, hidden};
  }

  /// A client that required ECH aborts only after its Finished.
  void read_client_alert(RecordSizes lengths) {
    if (!client_.peek_header()) return;
    Flight later = client_.begin_flight(FlightKind::alert);
    const Record& record = client_.read_record(later);
    const auto alert = client_.get_alert();
    if (alert && alert->description != close_notify && alert->description != user_canceled) {
      if (!transcript_.late_alert) transcript_.late_alert = alert;
    } else {
      transcript_.has_client_close_notify = alert || record.range.get_size() == lengths.alert;
    }
  }

  Flight read_tls13_finish(RecordSizes lengths) {
    Flight finish = client_.begin_flight(FlightKind::client_finish);
    read_until(client_, finish, [&](const Record& record) {
      if (record.protection != Protection::opaque) return has_message(finish, MessageType::finished);
      if (lengths.is_alert_size(record.range.get_size())) {
        transcript_.alert = Alert{Side::client, std::nullopt};
        transcript_.opaque_alert_bytes = record.range.get_size();
      }
      return lengths.is_finished_size(record.range.get_size()) || transcript_.alert ||
             !is_followed_by_finished(record, lengths);
    });
    return finish;
  }

  /// Whether the flight goes on after this record, or the record holds all of it.
  [[nodiscard]] bool is_followed_by_finished(const Record& record, RecordSizes lengths) const {
    if (record.range.get_size() < lengths.finished) return true;
    constexpr int max_records_of_a_certificate = 16;
    auto ahead = client_.peek_header();
    const auto ack_position = client_.get_stream().get_ack_position_at(record.range.begin);
    if (is_hidden_next(client_)) return true;
    for (int count = 0; ahead && count < max_records_of_a_certificate; ++count) {
      if (lengths.is_finished_size(ahead->range.get_size())) return true;
      if (client_.get_stream().get_ack_position_at(ahead->range.begin) != ack_position && count >= 2) return false;
      ahead = client_.get_header_at(ahead->range.end);
    }
    return false;
  }

  /// How far the client had read when it sent its first protected record, if that is past `position`.
  [[nodiscard]] std::size_t get_peer_position(const Flight& finish, std::size_t position) const {
    const auto first = std::ranges::find_if(
        finish.records, [](const Record& record) { return record.type != ContentType::change_cipher_spec; });
    const std::size_t begin = first == finish.records.end() ? finish.range.end : first->range.begin;
    const std::size_t ack_position = client_.get_stream().get_ack_position_at(begin).value_or(0);
    return ack_position > position ? ack_position : unknown_end;
  }

  // RFC 5246, section 7.3.
  void read_tls12(Flight answer) {
    client_.expect_old_version();
    server_.expect_old_version();
    const auto is_encrypted = [](const Record& record) { return record.protection == Protection::opaque; };
    Flight finish = client_.begin_flight(FlightKind::client_finish);
    read_until(client_, finish, is_encrypted);
    const std::size_t end = get_peer_position(finish, answer.range.end);
    if (!has_message(answer, MessageType::server_hello_done)) {
      read_until(server_, answer, [&](const Record& record) {
        return is_encrypted(record) || has_message(answer, MessageType::server_hello_done) || record.range.end >= end;
      });
    }
    const bool is_resumed = has_record(answer, Protection::opaque) ||
                            (!finish.records.empty() && finish.records.front().type == ContentType::change_cipher_spec);
    const bool is_answer_bounded = answer.ended || end != unknown_end;
    const std::size_t finish_begin = finish.range.begin;
    transcript_.has_last_flight = is_resumed && finish.ended;
    transcript_.is_client_finish_hidden = is_finish_hidden(finish);
    const bool has_client_finish = finish.ended || transcript_.is_client_finish_hidden;
    add_flight(std::move(answer), end);
    add_flight(std::move(finish));
    if (is_answer_bounded && end != unknown_end && !server_.peek_header()) server_.skip_to(end);

    if (!is_resumed && is_answer_bounded) {
      Flight last = server_.begin_flight(FlightKind::server_finish);
      read_until(server_, last, is_encrypted);
      transcript_.has_last_flight = last.ended && last.range.end <= server_.get_stream().sent_bytes;
      const Range sent{last.range.begin, std::max(last.range.begin, server_.get_stream().sent_bytes)};
      if (!last.ended && has_client_finish && is_hidden_next(server_) && sent.get_size() >= min_finish_bytes) {
        transcript_.reply = {ServerReply::Kind::data, sent};
      }
      add_flight(std::move(last));
    }
    record_alerts();
    if (is_resumed && is_answer_bounded && !transcript_.alert) {
      read_server_reply(finish_begin, [](std::size_t /*bytes*/) { return ServerReply::Kind::data; });
      // An encrypted alert of TLS 1.2 shows its type only, and is usually close_notify.
      if (transcript_.late_alert && !transcript_.late_alert->description) transcript_.late_alert.reset();
    }
  }

  bool add_cipher(RecordReader& reader, std::uint16_t suite, ByteBuffer Secrets::* secret) const {
    if (secrets_ == nullptr || (secrets_->*secret).empty()) return false;
    if (const auto cipher = RecordCipher::create_cipher(suite, secrets_->*secret)) reader.add_cipher(*cipher);
    return true;
  }

  /// A flight whose last record was not found takes in all that its sender sent up to `end`.
  void add_flight(Flight flight, std::size_t end = unknown_end) {
    const RecordReader& reader = flight.from == Side::client ? client_ : server_;
    if (!flight.ended && reader.is_at_other_protocol()) {
      if (!transcript_.not_tls) transcript_.not_tls = flight.from;
    } else if (!flight.ended && !has_open_flight_[flight.from]) {
      has_open_flight_[flight.from] = end == unknown_end;
      flight.range.end = std::max(flight.range.end, std::min(end, reader.get_stream().seen.get_extent()));
    }
    const bool ends_in_alert =
        flight.ended && (reader.get_alert() || (transcript_.alert && transcript_.alert->from == flight.from));
    if (ends_in_alert && flight.messages.empty()) flight.kind = FlightKind::alert;
    if (flight.range.get_size() > 0) transcript_.flights.push_back(std::move(flight));
  }

  RecordReader client_;
  RecordReader server_;
  SecretIndex& secret_index_;
  const Secrets* secrets_ = nullptr;
  bool is_retry_hidden_ = false;
  bool is_hello_end_hidden_ = false;
  bool is_retry_possible_ = false;  // Neither the server's first flight nor the client's second was captured.
  PerSide<bool> has_open_flight_;
  Transcript transcript_;
};

}  // namespace

std::optional<Transcript> read_flights(const PerSide<ReassembledStream>& streams, std::size_t client_start,
                                       SecretIndex& secrets) {
  return TranscriptReader{streams, client_start, secrets}.read_transcript();
}

}  // namespace pqshake::capture
