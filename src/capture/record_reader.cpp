#include "capture/record_reader.h"

#include <algorithm>
#include <utility>

namespace pqshake::capture {
namespace {

constexpr std::size_t max_record_length = (1U << 14U) + 2048;  // RFC 5246, section 6.2.3.
constexpr std::size_t max_records = 8192;
constexpr std::size_t max_messages_in_flight = 32;

std::optional<RecordReader::Header> parse_header(ByteView bytes, std::size_t position) {
  ByteReader in{bytes};
  const auto type = in.read_u8("record.type");
  const auto version = in.read_u16("record.version");
  const auto length = in.read_u16("record.length");
  if (!type || !version || !length || *version < 0x0300 || *version > tls13 || *length > max_record_length) {
    return std::nullopt;
  }
  const ContentType content{*type};
  if (content < ContentType::change_cipher_spec || content > ContentType::application_data) return std::nullopt;
  return RecordReader::Header{content, {position, position + record_header_bytes + *length}};
}

// Strict enough that gigabytes of ciphertext do not match by chance.
bool opens_handshake(ByteView bytes, Side side) {
  const auto header = parse_header(bytes, 0);
  if (!header || bytes.size() == record_header_bytes || header->range.get_size() == record_header_bytes) return false;
  const ByteView content = bytes.first(std::min(bytes.size(), header->range.end)).subspan(record_header_bytes);
  if (header->type == ContentType::alert)
    return side == Side::server && header->range.get_size() == record_header_bytes + 2;
  const MessageType hello = side == Side::client ? MessageType::client_hello : MessageType::server_hello;
  if (header->type != ContentType::handshake || MessageType{content.front()} != hello) return false;
  const auto byte_is_one_of = [&](std::size_t at, std::uint8_t one, std::uint8_t other) {
    return at >= content.size() || content[at] == one || content[at] == other;
  };
  return byte_is_one_of(1, 0, 1) && byte_is_one_of(message_header_bytes, 0x03, 0x7f);
}

/// Takes the padding and the type off a TLSInnerPlaintext.
std::optional<ContentType> unwrap_plaintext(ByteBuffer& plain) {
  while (!plain.empty() && plain.back() == 0) plain.pop_back();
  if (plain.empty()) return std::nullopt;
  const ContentType type{plain.back()};
  plain.pop_back();
  if (type < ContentType::alert || type > ContentType::application_data) return std::nullopt;
  return type;
}

std::optional<ContentType> try_ciphers(std::vector<RecordCipher>& ciphers, ByteView record, ByteBuffer& content) {
  for (RecordCipher& cipher : ciphers) {
    if (auto plain = cipher.decrypt_record(record)) return unwrap_plaintext(content = std::move(*plain));
  }
  return std::nullopt;
}

// RFC 8446, section 6: close_notify and user_canceled end a handshake although they are warnings.
bool ends_handshake(std::uint8_t level, std::uint8_t description) {
  return level != 1 || description == close_notify || description == user_canceled;
}

}  // namespace

std::optional<std::size_t> find_first_record(const ReassembledStream& stream, Side side) {
  for (const Range run : stream.captured.get_runs()) {
    for (std::size_t at = run.begin; at < std::min(run.end, max_preamble_bytes); ++at) {
      const ContentType type{stream.bytes[at]};
      const bool may_open = type == ContentType::handshake || type == ContentType::alert;
      if (may_open && opens_handshake(stream.get_run_from(at), side)) return at;
    }
  }
  return std::nullopt;
}

std::optional<RecordReader::Header> RecordReader::get_header_at(std::size_t position) const {
  return parse_header(stream_->get_run_from(position), position);
}

std::optional<RecordReader::Header> RecordReader::peek_header() const {
  return alert_ || records_read_ >= max_records ? std::nullopt : get_header_at(position_);
}

bool RecordReader::is_at_other_protocol() const {
  return stream_->get_run_from(position_).size() >= record_header_bytes && !get_header_at(position_);
}

Flight RecordReader::begin_flight(FlightKind kind) {
  if (std::exchange(framing_lost_, false)) consumed_ = pending_.size();
  if (consumed_ == pending_.size()) {
    pending_.clear();
    fragments_.clear();
    consumed_ = 0;
  }
  return Flight{.kind = kind, .from = side_, .range = {position_, position_}};
}

ByteView RecordReader::get_captured(Range range) const {
  const ByteView run = stream_->get_run_from(range.begin);
  return run.first(std::min(run.size(), range.get_size()));
}

std::optional<ContentType> RecordReader::peek_inner_type() const {
  auto ciphers = ciphers_;
  ByteBuffer content;
  return try_ciphers(ciphers, get_captured(peek_header()->range), content);
}

const Record& RecordReader::read_record(Flight& flight) {
  const Header header = *peek_header();
  position_ = flight.range.end = header.range.end;
  ++records_read_;
  const bool encrypted = header.type == ContentType::application_data || (old_version_ && cipher_changed_);
  cipher_changed_ |= header.type == ContentType::change_cipher_spec;
  Record& record = flight.records.emplace_back(header.range, header.type,
                                               encrypted ? Record::Protection::opaque : Record::Protection::none,
                                               header.range.get_size() - record_header_bytes);
  const ByteView bytes = get_captured(header.range);
  if (!encrypted) {
    take_content(flight, bytes.subspan(record_header_bytes));
  } else if (ByteBuffer content; const auto type = try_ciphers(ciphers_, bytes, content)) {
    record = {header.range, *type, Record::Protection::decrypted, content.size()};
    take_content(flight, content);
  } else if (header.type == ContentType::alert) {
    alert_ = Alert{side_, std::nullopt};
  }
  return record;
}

void RecordReader::take_content(Flight& flight, ByteView content) {
  const Record& record = flight.records.back();
  if (record.type == ContentType::alert && content.size() >= 2 && ends_handshake(content[0], content[1])) {
    alert_ = Alert{side_, content[1]};
  }
  if (record.type != ContentType::handshake || framing_lost_) return;

  pending_encrypted_ = record.protection == Record::Protection::decrypted;
  fragments_.push_back(
      {{pending_.size(), pending_.size() + record.content_bytes}, record.range.begin + record_header_bytes});
  pending_.insert(pending_.end(), content.begin(), content.end());
  while (!framing_lost_) {
    ByteReader in{ByteView{pending_}.subspan(consumed_)};
    if (!in.read_u8("message.type") || !in.read_u24_prefixed("message.body")) break;
    emit_message(flight);
  }
  if (content.size() < record.content_bytes) {
    flush_message(flight);
    framing_lost_ = true;
  }
}

void RecordReader::flush_message(Flight& flight) {
  if (!framing_lost_ && consumed_ + message_header_bytes <= pending_.size()) emit_message(flight);
}

void RecordReader::emit_message(Flight& flight) {
  Message& message =
      flight.messages.emplace_back(parse_message(ByteView{pending_}.subspan(consumed_), pending_encrypted_));
  const auto map_offset = [&](Range range) { return map_to_stream({consumed_ + range.begin, consumed_ + range.end}); };
  for (MessageItem& material : message.material) material.range = map_offset(material.range);
  message.range = map_offset(message.range);
  if (std::ranges::binary_search(fragments_, consumed_, {},
                                 [](const Fragment& piece) { return piece.pending.begin; })) {
    message.range.begin -= record_header_bytes;
  }
  consumed_ = std::min(pending_.size(), consumed_ + message.bytes);
  framing_lost_ = !message.whole || flight.messages.size() >= max_messages_in_flight;
}

Range RecordReader::map_to_stream(Range pending) const {
  // Bytes past the last fragment are taken to follow it.
  const auto map_offset = [&](std::size_t offset) {
    const auto after =
        std::ranges::upper_bound(fragments_, offset, {}, [](const Fragment& piece) { return piece.pending.begin; });
    const Fragment& fragment = *std::prev(after);
    return fragment.position + offset - fragment.pending.begin;
  };
  const std::size_t begin = map_offset(pending.begin);
  return {begin, pending.get_size() == 0 ? begin : map_offset(pending.end - 1) + 1};
}

}  // namespace pqshake::capture
