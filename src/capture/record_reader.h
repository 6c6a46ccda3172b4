#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "capture/connection.h"
#include "capture/record_cipher.h"
#include "capture/stream.h"

namespace pqshake::capture {

/// Text before TLS (STARTTLS, CONNECT, PROXY) may be this long.
inline constexpr std::size_t max_preamble_bytes = std::size_t{32} << 10U;

/// Where the record that opens this side's first hello starts. A server may open with an alert instead.
[[nodiscard]] std::optional<std::size_t> find_first_record(const ReassembledStream& stream, Side side);

/// Reads one direction record by record, and puts each record and the messages that it completes into a flight.
class RecordReader {
 public:
  struct Header {
    ContentType type;
    Range range;
  };

  RecordReader(const ReassembledStream& stream, Side side, std::size_t start)
      : stream_{&stream}, side_{side}, position_{start} {}

  /// Of the record at `position`. Nothing at a gap, or where the bytes are not TLS.
  [[nodiscard]] std::optional<Header> get_header_at(std::size_t position) const;
  [[nodiscard]] std::optional<Header> peek_header() const;
  [[nodiscard]] std::size_t get_position() const { return position_; }
  [[nodiscard]] const ReassembledStream& get_stream() const { return *stream_; }

  /// The bytes of the record at `range`, as far as they were captured.
  [[nodiscard]] ByteView get_captured(Range range) const;
  /// Continues at `position`, which must be a record boundary for any record to follow.
  void skip_to(std::size_t position) { position_ = std::max(position_, position); }

  /// A flight starts with a new message, whatever gap the previous one had.
  [[nodiscard]] Flight begin_flight(FlightKind kind);
  /// Needs `next()`.
  const Record& read_record(Flight& flight);
  /// Adds what there is of a message that has begun.
  void flush_message(Flight& flight);

  void add_cipher(const RecordCipher& cipher) { ciphers_.push_back(cipher); }
  /// The inner type of the next record, if a cipher decrypts it.
  [[nodiscard]] std::optional<ContentType> peek_inner_type() const;
  /// Before TLS 1.3, all that follows a ChangeCipherSpec is encrypted, whatever its type.
  void expect_old_version() { old_version_ = true; }

  [[nodiscard]] std::optional<Alert> get_alert() const { return alert_; }
  /// Whether the bytes at the position were captured and are not a record header.
  [[nodiscard]] bool is_at_other_protocol() const;

 private:
  /// Where a piece of `pending_` lay in the stream.
  struct Fragment {
    Range pending;
    std::size_t position;
  };

  void take_content(Flight& flight, ByteView content);
  void emit_message(Flight& flight);
  [[nodiscard]] Range map_to_stream(Range pending) const;

  const ReassembledStream* stream_;
  Side side_;
  std::size_t position_;
  std::size_t records_read_ = 0;
  std::vector<RecordCipher> ciphers_;
  bool old_version_ = false;
  bool cipher_changed_ = false;
  std::optional<Alert> alert_;

  ByteBuffer pending_;  // Handshake bytes, of which the first `consumed_` have become messages.
  std::size_t consumed_ = 0;
  std::vector<Fragment> fragments_;
  bool pending_encrypted_ = false;
  bool framing_lost_ = false;  // A gap hides where the next message starts.
};

}  // namespace pqshake::capture
