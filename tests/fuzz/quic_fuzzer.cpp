// QUIC headers, frames and connections. The input is a sequence of datagrams, each with a byte of flags and a 16-bit
// length. Mutated ciphertext never decrypts, so a flag says that the bytes are frames, to be put in a protected packet.

#include <openssl/evp.h>

#include <array>
#include <chrono>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "capture/cipher_suite.h"
#include "capture/dissector.h"
#include "fuzz/checks.h"
#include "protocol/build.h"
#include "protocol/quic_frame.h"

namespace {

using namespace pqshake;
using capture::CipherSuite;
using fuzz::require;

enum Flag : std::uint8_t { from_server = 1, as_initial = 2, as_handshake = 4, as_one_rtt = 6, delayed = 8, cut = 16 };

constexpr const CipherSuite& suite = capture::tls13_suites.front();
constexpr std::array<std::uint8_t, 20> initial_salt{0x38, 0x76, 0x2c, 0xf7, 0xf5, 0x59, 0x34, 0xb3, 0x4d, 0x17,
                                                    0x9a, 0xe6, 0xa4, 0xc8, 0x0c, 0xad, 0xcc, 0xbb, 0x7f, 0x0a};

/// The connection ID is one zero byte, and the secrets in the key log are zeros.
ByteBuffer protect_frames(ByteView frames, Side sender, Flag level, std::uint8_t number) {
  std::array<std::uint8_t, 32> secret{};
  if (level == as_initial) {
    require(suite.extract_secret(initial_salt, std::array<std::uint8_t, 1>{}, secret) &&
            suite.expand_labels(secret, {{sender == Side::client ? "client in" : "server in", secret}}));
  }
  CipherSuite::Key key{};
  CipherSuite::Key header_key{};
  CipherSuite::Nonce nonce{};
  require(suite.expand_labels(secret, {{"quic key", ByteSpan{key}.first(suite.key_bytes)},
                                       {"quic hp", ByteSpan{header_key}.first(suite.key_bytes)},
                                       {"quic iv", nonce}}));
  nonce.back() ^= number;

  const std::size_t length = 4 + frames.size() + suite.tag_bytes;
  ByteBuffer packet = level == as_initial     ? ByteBuffer{0xc3, 0, 0, 0, 1, 1, 0, 1, 0, 0}
                      : level == as_handshake ? ByteBuffer{0xe3, 0, 0, 0, 1, 1, 0, 1, 0}
                                              : ByteBuffer{0x43, 0};
  if (level != as_one_rtt) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) packet.push_back((0x8000'0000U | length) >> shift & 0xffU);
  }
  packet.insert(packet.end(), {0, 0, 0, number});
  const std::size_t header_bytes = packet.size();
  packet.resize(header_bytes + frames.size() + suite.tag_bytes);
  const ByteSpan body = ByteSpan{packet}.subspan(header_bytes);
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context{EVP_CIPHER_CTX_new(),
                                                                                EVP_CIPHER_CTX_free};
  int written = 0;
  require(EVP_EncryptInit_ex2(context.get(), EVP_aes_128_gcm(), key.data(), nonce.data(), nullptr) == 1 &&
          EVP_EncryptUpdate(context.get(), nullptr, &written, packet.data(), static_cast<int>(header_bytes)) == 1 &&
          EVP_EncryptUpdate(context.get(), body.data(), &written, frames.data(), static_cast<int>(frames.size())) ==
              1 &&
          EVP_EncryptFinal_ex(context.get(), body.data(), &written) == 1 &&
          EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_GET_TAG, 16, body.last(16).data()) == 1);
  const CipherSuite::HeaderMask mask = suite.compute_header_mask(header_key, body);
  packet.front() ^= mask.front() & (level == as_one_rtt ? 0x1fU : 0x0fU);
  for (std::size_t index = 0; index < 4; ++index) packet[header_bytes - 4 + index] ^= mask[1 + index];
  return packet;
}

void check_codec(ByteView bytes) {
  if (const auto header = protocol::parse_quic_header(bytes))
    require(header->packet_bytes <= bytes.size() && header->number_offset <= header->packet_bytes);
  for (ByteReader in{bytes}; const auto frame = protocol::read_quic_frame(in);)
    std::ignore = protocol::acknowledges_packet(frame->data, frame->offset);
}

capture::KeyLog make_zero_key_log() {
  const std::string zeros(64, '0');
  capture::KeyLog keys;
  for (const std::string label : {"CLIENT_HANDSHAKE_TRAFFIC_SECRET", "SERVER_HANDSHAKE_TRAFFIC_SECRET",
                                  "CLIENT_TRAFFIC_SECRET_0", "SERVER_TRAFFIC_SECRET_0"}) {
    keys.add_text(std::string{label}.append(" ").append(zeros).append(" ").append(zeros));
  }
  return keys;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const capture::KeyLog keys = make_zero_key_log();
  capture::Dissector dissector{keys, fuzz::check_connection};
  ByteReader input{{data, size}};
  Duration time{};
  for (std::uint64_t number = 1;; ++number) {
    const auto flags = input.read_u8("flags");
    const auto bytes = input.read_u16_prefixed("datagram");
    if (!flags || !bytes || bytes->size() > 60'000) break;
    check_codec(*bytes);
    const Side sender = (*flags & from_server) != 0 ? Side::server : Side::client;
    const auto level = static_cast<Flag>(*flags & as_one_rtt);
    const ByteBuffer payload =
        level == 0 ? ByteBuffer{bytes->begin(), bytes->end()} : protect_frames(*bytes, sender, level, number & 0x7fU);
    ByteBuffer packet =
        protocol::build_udp_packet(protocol::make_example_address(sender, IpVersion::v4),
                                   protocol::make_example_address(get_peer(sender), IpVersion::v4), payload);
    if ((*flags & cut) != 0) packet = ByteBuffer{packet.begin(), packet.end() - std::ssize(payload) / 2};
    time += std::chrono::milliseconds{(*flags & delayed) != 0 ? 600 : 1};
    dissector.add_frame({number, time, packet});
  }
  dissector.finish_flows();
  return 0;
}
