#include "backend/quic/packet_recorder.h"

#include <ngtcp2/ngtcp2_crypto.h>

#include "base/bytes.h"
#include "base/range.h"
#include "protocol/quic_frame.h"
#include "protocol/quic_packet.h"

namespace pqshake::quic {
namespace {

thread_local PacketRecorder* active_recorder = nullptr;

// RFC 9000, section 17.2: `QuicPacketType` is in the order of the long header's type bits.
QuicPacketType get_packet_type(std::uint8_t first_byte) {
  return (first_byte & 0x80U) == 0 ? QuicPacketType::one_rtt : static_cast<QuicPacketType>(first_byte >> 4U & 3U);
}

TracedQuicPacket describe_packet(ByteView header, ByteView plaintext) {
  using enum protocol::QuicFrame::Type;
  TracedQuicPacket packet{
      .type = get_packet_type(header.front()),
      .bytes = static_cast<std::uint16_t>(header.size() + plaintext.size() + protocol::quic_tag_bytes)};
  // A client splits its hello into many frames and shuffles them.
  RangeSet data;
  for (ByteReader frames{plaintext}; !frames.is_empty();) {
    const auto frame = protocol::read_quic_frame(frames);
    if (!frame) break;
    const bool is_close = frame->type == transport_close || frame->type == application_close;
    packet.has_ack |= frame->type == ack;
    packet.has_handshake_done |= frame->type == handshake_done;
    packet.has_connection_close |= is_close;
    packet.is_ack_eliciting |= frame->type != ack && frame->type != padding && !is_close;
    if (frame->type == crypto || frame->type == stream)
      data.add_range({frame->offset, frame->offset + frame->data.size()});
  }
  packet.data.reserve(data.get_runs().size());
  for (const Range& run : data.get_runs()) {
    packet.data.push_back({static_cast<std::uint32_t>(run.begin), static_cast<std::uint32_t>(run.end)});
  }
  return packet;
}

}  // namespace

PacketRecorder::PacketRecorder() { active_recorder = this; }
PacketRecorder::~PacketRecorder() { active_recorder = nullptr; }

int PacketRecorder::encrypt_packet(std::uint8_t* output, const ngtcp2_crypto_aead* aead,
                                   const ngtcp2_crypto_aead_ctx* key, const std::uint8_t* plaintext,
                                   std::size_t plaintext_bytes, const std::uint8_t* nonce, std::size_t nonce_bytes,
                                   const std::uint8_t* header, std::size_t header_bytes) {
  if (active_recorder) {
    active_recorder->packets_.push_back(describe_packet({header, header_bytes}, {plaintext, plaintext_bytes}));
  }
  return ngtcp2_crypto_encrypt_cb(output, aead, key, plaintext, plaintext_bytes, nonce, nonce_bytes, header,
                                  header_bytes);
}

}  // namespace pqshake::quic
