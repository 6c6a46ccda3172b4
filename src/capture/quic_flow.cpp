#include "capture/quic_flow.h"

#include <cstring>
#include <ranges>

#include "capture/quic_completion.h"
#include "capture/stream.h"

namespace pqshake::capture {
namespace {

using protocol::QuicFrame;

// The server confirms a handshake within a round trip, so further 1-RTT packets of the client add no evidence.
constexpr std::size_t max_client_one_rtt_count = 64;
constexpr std::size_t max_stored_ack_count = 8;
constexpr std::size_t max_reason_bytes = 200;
constexpr std::size_t max_flow_bytes = std::size_t{4} << 20U;

/// The last 8 bytes of a packet are part of its tag.
std::uint64_t compute_fingerprint(ByteView packet) {
  std::uint64_t fingerprint = 0;
  const ByteView tail = packet.last(std::min(packet.size(), sizeof fingerprint));
  std::memcpy(&fingerprint, tail.data(), tail.size());
  return fingerprint;
}

/// Some stacks fill a datagram with bytes that follow its last packet. A real packet repeats the connection ID.
bool is_datagram_padding(ByteView rest, ByteView destination_id) {
  constexpr std::size_t min_packet_bytes = 21;
  if (protocol::has_known_quic_version(rest)) return false;
  return rest.size() < min_packet_bytes || rest.front() >= 0x80 ||
         !std::ranges::starts_with(rest.subspan(1), destination_id) ||
         std::ranges::count(rest.subspan(1, min_packet_bytes - 1), 0) == min_packet_bytes - 1;
}

void add_span(LoggedDatagram& datagram, DatagramSpan::Kind kind, Range range) {
  (kind == DatagramSpan::Kind::padding ? datagram.bytes.padding : datagram.bytes.encrypted) += range.get_size();
  datagram.spans.push_back({{kind, range}});
}

}  // namespace

QuicFlow::QuicFlow(const QuicDatagram& first, bool follows_version_negotiation)
    : log_{.client = first.udp.source,
           .server = first.udp.destination,
           .first_frame = first.frame,
           .start = first.time,
           .details = {.version = first.header.version,
                       .token_bytes = first.header.token.size(),
                       .follows_version_negotiation = follows_version_negotiation}},
      latest_time_{first.time},
      original_id_{first.header.destination_id},
      initial_key_id_{first.header.destination_id},
      client_id_{first.header.source_id} {}

std::string_view QuicFlow::add_datagram(const QuicDatagram& captured, Context& context) {
  const protocol::UdpDatagram& udp = captured.udp;
  latest_time_ = std::max(latest_time_, captured.time);
  const auto ip_header_bytes =
      static_cast<std::uint16_t>(udp.ip_bytes - udp.payload_bytes - protocol::udp_header_bytes);
  LoggedDatagram datagram{.from = get_sender(udp),
                          .segment = {captured.frame,
                                      captured.time - log_.start,
                                      {0, udp.payload_bytes},
                                      ip_header_bytes,
                                      protocol::udp_header_bytes},
                          .fingerprint = compute_fingerprint(
                              udp.payload.first(std::min(udp.payload.size(), captured.header.packet_bytes)))};
  if (is_duplicate(datagram)) {
    ++log_.duplicate_count;
    return {};
  }
  QuicSenderLog& sender = log_.senders[datagram.from];
  const std::size_t missing_bytes = udp.payload_bytes - udp.payload.size();
  sender.is_truncated |= missing_bytes > 0;
  log_.has_offload |= captured.is_offloaded;

  std::string_view fault;
  for (Range rest = datagram.segment.range; rest.get_size() > 0;) {
    const ByteView bytes = udp.payload.subspan(std::min(rest.begin, udp.payload.size()));
    if (rest.begin > 0 && missing_bytes == 0 && is_datagram_padding(bytes, captured.header.destination_id)) {
      add_span(datagram, DatagramSpan::Kind::padding, rest);
      break;
    }
    const auto header = rest.begin == 0 ? captured.header : protocol::parse_quic_header(bytes, missing_bytes);
    if (!header) {
      add_span(datagram, DatagramSpan::Kind::encrypted, rest);
      if (fault.empty() && missing_bytes == 0) fault = header.error();
      break;
    }
    const Range range{rest.begin, rest.begin + header->packet_bytes};
    const std::string_view packet_fault =
        add_packet(datagram, *header, bytes.first(std::min(bytes.size(), range.get_size())), range, context);
    if (fault.empty()) fault = packet_fault;
    rest.begin = range.end;
  }
  if (!fault.empty() && ++sender.malformed_count == 1) sender.first_fault = fault;
  logged_bytes_ += sizeof datagram + datagram.packets.capacity() * sizeof(LoggedPacket) +
                   datagram.spans.capacity() * sizeof(LoggedSpan);
  log_.datagrams.push_back(std::move(datagram));
  return fault;
}

// A retransmission has a new packet number and so another tag. A copy that comes much later was replayed.
bool QuicFlow::is_duplicate(const LoggedDatagram& datagram) const {
  constexpr std::size_t max_distance = 32;
  constexpr Duration max_delay = std::chrono::milliseconds{50};
  return std::ranges::any_of(
      log_.datagrams | std::views::reverse | std::views::take(max_distance), [&](const LoggedDatagram& earlier) {
        return earlier.fingerprint == datagram.fingerprint && earlier.get_size() == datagram.get_size() &&
               !log_.senders[datagram.from].is_truncated && datagram.segment.time - earlier.segment.time < max_delay;
      });
}

std::string_view QuicFlow::add_packet(LoggedDatagram& datagram, const QuicHeader& parsed, ByteView packet, Range range,
                                      Context& context) {
  using enum QuicHeader::Type;
  QuicHeader header = parsed;
  if (header.type == one_rtt) {
    header.number_offset = std::min(header.packet_bytes, header.number_offset + get_short_id_bytes(datagram.from));
    header.version = log_.details.version;
    one_rtt_count_ += datagram.from == Side::client ? 1 : 0;
  }
  log_.details.zero_rtt_packet_count += header.type == zero_rtt ? 1 : 0;
  datagram.packets.push_back({header.type, header.packet_bytes, header.packet_bytes - header.number_offset});
  if (header.type == retry || header.type == version_negotiation || header.type == other_version) {
    datagram.bytes.packet_headers += header.packet_bytes;
    if (datagram.from == Side::server && !is_answered()) add_unprotected_packet(header);
    return {};
  }

  const bool is_whole = packet.size() == header.packet_bytes;
  const Decrypted decrypted = !is_whole                ? std::nullopt
                              : header.type == initial ? decrypt_initial(datagram.from, header, packet, context)
                                                       : decrypt_with_secrets(datagram.from, header, packet, context);
  if (header.type == handshake || (header.type == initial && decrypted)) update_identifiers(datagram.from, header);
  if (!decrypted) {
    datagram.bytes.packet_headers += header.number_offset;
    add_span(datagram, DatagramSpan::Kind::encrypted, {range.begin + header.number_offset, range.end});
    return header.type == initial && is_whole ? "an Initial packet does not decrypt" : "";
  }
  datagram.packets.back().number = decrypted->number;
  datagram.bytes.packet_headers += decrypted->header_bytes;
  datagram.bytes.tags += protocol::quic_tag_bytes;
  return add_frames(datagram, decrypted->payload, range.begin + decrypted->header_bytes);
}

void QuicFlow::add_unprotected_packet(const QuicHeader& header) {
  if (header.type == QuicHeader::Type::retry) log_.details.has_retry = true;
  if (header.type != QuicHeader::Type::version_negotiation) return;
  constexpr std::size_t max_version_count = 16;
  std::vector<std::uint32_t> versions;
  for (ByteReader in{header.supported_versions}; const auto version = in.read_u32("version");) {
    if (*version == log_.details.version) return;  // The client must ignore such a packet: RFC 9000, section 6.2.
    if (versions.size() < max_version_count) versions.push_back(*version);
  }
  log_.negotiable_versions = std::move(versions);
}

void QuicFlow::update_identifiers(Side sender, const QuicHeader& header) {
  if (sender == Side::client) {
    log_.has_new_server_id |= header.type == QuicHeader::Type::handshake || initial_key_id_ != header.destination_id;
    if (!server_id_ && log_.has_new_server_id) server_id_.emplace(header.destination_id);
    return;
  }
  server_id_.emplace(header.source_id);
  log_.negotiable_versions.reset();
  log_.details.version = header.version;  // A server may answer in a compatible version: RFC 9368, section 2.3.
}

std::string_view QuicFlow::add_frames(LoggedDatagram& datagram, ByteView payload, std::size_t position) {
  using enum QuicFrame::Type;
  const QuicHeader::Type packet_type = datagram.packets.back().type;
  const bool is_handshake_level =
      packet_type == QuicHeader::Type::initial || packet_type == QuicHeader::Type::handshake;
  const bool is_server_one_rtt = packet_type == QuicHeader::Type::one_rtt && datagram.from == Side::server;
  datagram.bytes.frames += payload.size();
  for (ByteReader in{payload}; !in.is_empty();) {
    const std::size_t begin = position + payload.size() - in.get_remaining().size();
    const auto frame = protocol::read_quic_frame(in);
    // Extensions may define further frames for application data.
    if (!frame) return is_handshake_level ? frame.error() : "";
    const std::size_t end = position + payload.size() - in.get_remaining().size();
    if (frame->type == padding) {
      datagram.bytes.frames -= end - begin;
      add_span(datagram, DatagramSpan::Kind::padding, {begin, end});
    } else if (frame->type == crypto && is_handshake_level) {
      if (frame->offset + frame->data.size() > max_stream_bytes) return "CRYPTO data lies beyond 512 KB";
      add_crypto_frame(datagram, *frame, {end - frame->data.size(), end});
    } else if (frame->type == stream) {
      datagram.bytes.frames -= frame->data.size();
      datagram.bytes.stream_data += frame->data.size();
    } else if (frame->type == ack && packet_type == QuicHeader::Type::initial) {
      std::vector<ByteBuffer>& acks = log_.senders[datagram.from].initial_acks;
      if (acks.size() == max_stored_ack_count) acks.erase(acks.begin());
      logged_bytes_ += acks.emplace_back(frame->data.begin(), frame->data.end()).size();
    } else if (frame->type == handshake_done && is_server_one_rtt) {
      log_.is_confirmed |= !log_.close;
    } else if ((frame->type == transport_close || frame->type == application_close) && !log_.close) {
      const ByteView reason = frame->data.first(std::min(frame->data.size(), max_reason_bytes));
      log_.close = {datagram.from, frame->type == application_close, frame->error_code,
                    std::string{reason.begin(), reason.end()}, datagram.segment.time};
    }
  }
  return {};
}

void QuicFlow::add_crypto_frame(LoggedDatagram& datagram, const QuicFrame& frame, Range range) {
  if (frame.data.empty()) return;
  const bool is_initial = datagram.packets.back().type == QuicHeader::Type::initial;
  QuicSenderLog& sender = log_.senders[datagram.from];
  const std::size_t new_bytes =
      (is_initial ? sender.initial_stream : sender.handshake_stream).add_data(frame.offset, frame.data);
  datagram.bytes.frames -= new_bytes;
  datagram.bytes.crypto += new_bytes;
  datagram.spans.push_back(
      {{DatagramSpan::Kind::crypto, range, frame.offset}, datagram.packets.size() - 1, new_bytes == 0});
  const bool answers_retry = is_initial && datagram.from == Side::client && initial_key_id_ != original_id_.get_bytes();
  datagram.is_retransmission |=
      (answers_retry ? hello_since_retry_.add_range({frame.offset, frame.offset + frame.data.size()}) : new_bytes) == 0;
}

QuicFlow::Decrypted QuicFlow::decrypt_initial(Side sender, const QuicHeader& header, ByteView packet,
                                              Context& context) {
  LevelState& level = senders_[sender].initial;
  if (level.version != header.version) {
    level.cipher = QuicCipher::create_initial_cipher(header.version, initial_key_id_.get_bytes(), sender);
    level.version = header.version;
  }
  const auto decrypt_with = [&](const std::optional<QuicCipher>& cipher) -> Decrypted {
    if (!cipher) return std::nullopt;
    return cipher->decrypt_packet(packet, header.number_offset, level.expected_number, context.plaintext);
  };
  Decrypted decrypted = decrypt_with(level.cipher);
  if (!decrypted && sender == Side::client && initial_key_id_ != header.destination_id) {
    // A Retry changes the keys. A packet from before it may still follow in the capture.
    const auto cipher = QuicCipher::create_initial_cipher(header.version, header.destination_id, sender);
    decrypted = decrypt_with(cipher);
    if (decrypted && original_id_ != header.destination_id && !header.token.empty()) {
      initial_key_id_ = ConnectionId{header.destination_id};
      level.cipher = cipher;
      senders_[Side::server].initial = {};
      log_.details.has_retry = true;
    }
  }
  if (decrypted) level.expected_number = std::max(level.expected_number, decrypted->number + 1);
  return decrypted;
}

// The suite is found by trial, since the ServerHello may be lost, and 0-RTT packets use that of the ticket.
QuicFlow::Decrypted QuicFlow::decrypt_with_secrets(Side sender, const QuicHeader& header, ByteView packet,
                                                   Context& context) {
  using enum QuicHeader::Type;
  if (!context.secrets.has_entries()) return std::nullopt;
  const bool is_client = sender == Side::client;
  SenderState& state = senders_[sender];
  LevelState& level = header.type == handshake ? state.handshake
                      : header.type == one_rtt ? state.application
                                               : state.early;
  const auto secret = header.type == handshake ? (is_client ? &Secrets::client_handshake : &Secrets::server_handshake)
                      : header.type == one_rtt
                          ? (is_client ? &Secrets::client_application : &Secrets::server_application)
                          : &Secrets::client_early;
  Decrypted decrypted;
  const auto try_cipher = [&](const std::optional<QuicCipher>& cipher) {
    if (cipher)
      decrypted = cipher->decrypt_packet(packet, header.number_offset, level.expected_number, context.plaintext);
    if (decrypted) level.cipher = cipher;
    return decrypted.has_value();
  };
  const auto try_secrets = [&](const Secrets& secrets) {
    return std::ranges::any_of(tls13_suites, [&](const CipherSuite& suite) {
      return suite.tag_bytes == protocol::quic_tag_bytes &&
             try_cipher(QuicCipher::create_cipher(suite, header.version, secrets.*secret));
    });
  };
  if (secrets_ == nullptr) {
    const bool may_try_entries = header.type == handshake && !is_client;
    find_secrets(context.secrets, may_try_entries ? SecretIndex::Trial{try_secrets} : nullptr);
  }
  if (secrets_ == nullptr) return std::nullopt;
  level.cipher ? try_cipher(level.cipher) : try_secrets(*secrets_);
  if (decrypted) level.expected_number = std::max(level.expected_number, decrypted->number + 1);
  // 0-RTT and 1-RTT packets share their numbers.
  if (decrypted && header.type == zero_rtt) state.application.expected_number = level.expected_number;
  return decrypted;
}

void QuicFlow::find_secrets(SecretIndex& index, const SecretIndex::Trial& trial) {
  if (!client_random_) {
    const ByteBuffer start = log_.senders[Side::client].initial_stream.assemble_run(0);
    if (start.size() < message_header_bytes) return;
    const Message hello = parse_message(start, false);
    secrets_ = index.find_by_random(hello.facts.random);
    if (secrets_ == nullptr && hello.facts.has_ech && trial) secrets_ = index.find_by_trial(hello.facts.random, trial);
    if (hello.whole && trial) client_random_ = hello.facts.random;
  } else {
    secrets_ = index.find_by_random(*client_random_);
  }
  if (secrets_ == nullptr) return;
  log_.has_secrets = true;
  log_.senders[Side::client].has_handshake_secret = !secrets_->client_handshake.empty();
  log_.senders[Side::server].has_handshake_secret = !secrets_->server_handshake.empty();
}

std::size_t QuicFlow::get_short_id_bytes(Side sender) const {
  return (sender == Side::server ? client_id_ : server_id_ ? *server_id_ : initial_key_id_).get_bytes().size();
}

ByteView QuicFlow::get_short_header_id(const protocol::UdpDatagram& udp) const {
  return ByteReader{udp.payload.subspan(1)}.read_bytes(get_short_id_bytes(get_sender(udp)), "id").value_or(ByteView{});
}

bool QuicFlow::has_connection_id(const QuicDatagram& datagram) const {
  const QuicHeader& header = datagram.header;
  const ByteView destination_id =
      header.type == QuicHeader::Type::one_rtt ? get_short_header_id(datagram.udp) : header.destination_id;
  const auto matches = [](ByteView id, const std::optional<ConnectionId>& known) {
    return !id.empty() && known && *known == id;
  };
  if (get_sender(datagram.udp) == Side::server) {
    // A Version Negotiation packet echoes both IDs.
    return matches(destination_id, client_id_) || matches(header.source_id, server_id_) ||
           matches(header.source_id, initial_key_id_);
  }
  return matches(destination_id, initial_key_id_) || matches(destination_id, server_id_) ||
         matches(destination_id, original_id_) ||
         (header.type != QuicHeader::Type::initial && matches(header.source_id, client_id_));
}

bool QuicFlow::can_decrypt_initial(const QuicDatagram& datagram, Context& context) {
  const ByteView packet = datagram.udp.payload.first(datagram.header.packet_bytes);
  return decrypt_initial(get_sender(datagram.udp), datagram.header, packet, context).has_value();
}

bool QuicFlow::is_retried_by(const QuicDatagram& datagram) const {
  const QuicHeader& header = datagram.header;
  // With an empty ID and no Retry in the capture, only the token's new size tells this from another connection.
  const bool is_token_new = !header.token.empty() && (log_.details.has_retry || !header.source_id.empty() ||
                                                      header.token.size() != log_.details.token_bytes);
  return get_sender(datagram.udp) == Side::client && !is_answered() && is_token_new && client_id_ == header.source_id &&
         initial_key_id_ == original_id_.get_bytes();
}

std::array<ByteView, 4> QuicFlow::list_connection_ids() const {
  return {original_id_.get_bytes(),
          initial_key_id_ == original_id_.get_bytes() ? ByteView{} : initial_key_id_.get_bytes(),
          server_id_ ? server_id_->get_bytes() : ByteView{}, client_id_.get_bytes()};
}

bool QuicFlow::is_settled() const {
  if (log_.is_confirmed || log_.close || one_rtt_count_ >= max_client_one_rtt_count) return true;
  constexpr std::size_t max_checked_datagram_count = 512;  // Keeps the time for a connection linear.
  const bool may_be_confirmed = one_rtt_count_ > 0 && log_.datagrams.size() <= max_checked_datagram_count &&
                                log_.datagrams.back().find_packet(QuicHeader::Type::one_rtt) != nullptr;
  return may_be_confirmed && has_opaque_confirmation(log_);
}

bool QuicFlow::is_full() const {
  return log_.datagrams.size() >= max_stream_segments || get_memory_bytes() >= max_flow_bytes;
}

std::size_t QuicFlow::get_memory_bytes() const {
  std::size_t bytes = sizeof(QuicFlow) + logged_bytes_;
  for (const QuicSenderLog& sender : log_.senders.values)
    bytes += sender.initial_stream.get_stored_bytes() + sender.handshake_stream.get_stored_bytes();
  return bytes;
}

}  // namespace pqshake::capture
