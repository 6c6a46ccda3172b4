#include "backend/quic/server.h"

#include <array>
#include <bit>
#include <utility>

#include "base/error.h"

namespace pqshake::quic {
namespace {

// Tokens protect nothing here, as both endpoints are in this process. They have the size and the cost of real ones.
constexpr std::array<std::uint8_t, 32> token_secret{};
constexpr ngtcp2_duration token_lifetime = 365ULL * 24 * 3600 * NGTCP2_SECONDS;

bool carries_retry_token(const ngtcp2_pkt_hd& header) {
  return header.tokenlen > 0 && header.token[0] == NGTCP2_CRYPTO_TOKEN_MAGIC_RETRY2;
}

bool contains_handshake_packet(ByteView datagram) {
  while (const auto header = protocol::parse_quic_header(datagram)) {
    if (header->type == protocol::QuicHeader::Type::handshake) return true;
    datagram = datagram.subspan(header->packet_bytes);
  }
  return false;
}

}  // namespace

ByteBuffer make_address_token() {
  const ngtcp2_addr& client = get_nominal_path().remote;
  ByteBuffer token(NGTCP2_CRYPTO_MAX_REGULAR_TOKENLEN);
  const ngtcp2_ssize size = ngtcp2_crypto_generate_regular_token(token.data(), token_secret.data(), token_secret.size(),
                                                                 client.addr, client.addrlen, 0);
  if (size < 0) throw Error{"cannot generate a QUIC address validation token"};
  token.resize(static_cast<std::size_t>(size));
  return token;
}

void Server::receive_datagram(ByteView datagram, Duration now) {
  ngtcp2_pkt_hd header{};
  const bool is_initial = ngtcp2_accept(&header, datagram.data(), datagram.size()) == 0;
  // A client that has followed a Retry has abandoned any connection that its earlier datagrams started.
  if (is_initial && (!endpoint_ || (carries_retry_token(header) && !has_retry_token_))) accept_connection(header, now);
  if (!endpoint_) return;

  amplification_credit_bytes_ += static_cast<std::int64_t>(protocol::quic_amplification_factor * datagram.size());
  is_address_validated_ = is_address_validated_ || contains_handshake_packet(datagram);
  endpoint_->receive_datagram(datagram, now);
  // ngtcp2 buffers the later part of a ClientHello only from a validated address, and otherwise asks for a Retry.
  const int error_code = endpoint_->get_error_code();
  if (error_code == NGTCP2_ERR_RETRY) queue_retry(header, now);
  if (error_code == NGTCP2_ERR_RETRY || error_code == NGTCP2_ERR_DROP_CONN) endpoint_.reset();
}

void Server::accept_connection(const ngtcp2_pkt_hd& header, Duration now) {
  const ngtcp2_addr& client = get_nominal_path().remote;
  const auto timestamp = static_cast<ngtcp2_tstamp>(now.count());
  AcceptedInitial initial{.header = header, .original_id = header.dcid};
  if (carries_retry_token(header)) {
    if (ngtcp2_crypto_verify_retry_token2(&initial.original_id, header.token, header.tokenlen, token_secret.data(),
                                          token_secret.size(), header.version, client.addr, client.addrlen,
                                          &header.dcid, token_lifetime, timestamp) != 0) {
      return;
    }
    initial.token_type = NGTCP2_TOKEN_TYPE_RETRY;
  } else if (header.tokenlen > 0 &&
             ngtcp2_crypto_verify_regular_token(header.token, header.tokenlen, token_secret.data(), token_secret.size(),
                                                client.addr, client.addrlen, token_lifetime, timestamp) == 0) {
    initial.token_type = NGTCP2_TOKEN_TYPE_NEW_TOKEN;
  } else if (requires_token_) {
    return queue_retry(header, now);
  }
  endpoint_.emplace(create_session_(), options_, now, &initial);
  has_retry_token_ = initial.token_type == NGTCP2_TOKEN_TYPE_RETRY;
  is_address_validated_ = initial.token_type != NGTCP2_TOKEN_TYPE_UNKNOWN;
  amplification_credit_bytes_ = 0;
}

void Server::queue_retry(const ngtcp2_pkt_hd& header, Duration now) {
  const RandomKey key = options_.random_key.value_or(RandomKey{0}).derive_key("retry").derive_key(retry_count_++);
  const auto id_bytes = std::bit_cast<std::array<std::uint8_t, connection_id_bytes>>(key.get_bits());
  ngtcp2_cid retry_id;
  ngtcp2_cid_init(&retry_id, id_bytes.data(), id_bytes.size());

  const ngtcp2_addr& client = get_nominal_path().remote;
  std::array<std::uint8_t, NGTCP2_CRYPTO_MAX_RETRY_TOKENLEN2> token{};
  const ngtcp2_ssize token_bytes = ngtcp2_crypto_generate_retry_token2(
      token.data(), token_secret.data(), token_secret.size(), header.version, client.addr, client.addrlen, &retry_id,
      &header.dcid, static_cast<ngtcp2_tstamp>(now.count()));
  if (token_bytes < 0) throw Error{"cannot generate a QUIC Retry token"};
  ByteBuffer packet(protocol::quic_min_datagram_bytes);
  const ngtcp2_ssize size = ngtcp2_crypto_write_retry(packet.data(), packet.size(), header.version, &header.scid,
                                                      &retry_id, &header.dcid, token.data(), token_bytes);
  if (size < 0) throw Error{"cannot write a QUIC Retry packet"};
  packet.resize(static_cast<std::size_t>(size));
  retries_.push_back({std::move(packet), {{.type = QuicPacketType::retry, .bytes = static_cast<std::uint16_t>(size)}}});
}

std::vector<Datagram> Server::write_burst(Duration now) {
  std::vector<Datagram> burst = endpoint_ ? endpoint_->write_burst(now) : std::vector<Datagram>{};
  for (const Datagram& datagram : burst) amplification_credit_bytes_ -= std::ssize(datagram.payload);
  burst.insert_range(burst.begin(), std::exchange(retries_, {}));
  return burst;
}

// Before validation, ngtcp2 also withholds an Initial packet that it could not pad to the minimum datagram size.
bool Server::is_amplification_limited() const {
  return !is_address_validated_ &&
         amplification_credit_bytes_ < static_cast<std::int64_t>(protocol::quic_min_datagram_bytes);
}

}  // namespace pqshake::quic
