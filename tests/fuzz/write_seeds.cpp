// Writes a first corpus for each fuzzer, from real handshakes, into FOLDER/{capture,stream,message}.

#include <filesystem>
#include <format>
#include <fstream>

#include "capture/conversations.h"
#include "capture/pcapng_writer.h"
#include "capture/record_cipher.h"

namespace {

using namespace pqshake;
using namespace pqshake::capture;
using namespace pqshake::capture::testing;

void save(const std::filesystem::path& directory, ByteView bytes) {
  static int count = 0;
  std::filesystem::create_directories(directory);
  std::ofstream{directory / std::format("seed-{}", ++count), std::ios::binary}
      << std::string{bytes.begin(), bytes.end()};
}

ByteBuffer as_capture(const Conversation& conversation) {
  std::vector<ByteBuffer> packets;
  std::vector<Frame> frames;
  for (const Packet& packet : in_order(conversation))
    frames.push_back({.ip_packet = packets.emplace_back(to_ip(packet))});
  return write_pcapng(frames, conversation.key_log);
}

ByteBuffer as_streams(const Conversation& conversation) {
  ByteBuffer out(4);
  const auto add = [&](const auto& bytes) {
    append(out, bytes.size(), 2);
    out.insert(out.end(), bytes.begin(), bytes.end());
  };
  add(conversation.key_log);
  for (const Turn& turn : conversation.turns) add(turn.bytes);
  return out;
}

// OpenSSL starts a record for each message, and prefers AES-256-GCM.
void save_messages(const std::filesystem::path& directory, const Conversation& conversation) {
  KeyLog keys;
  keys.add_text(conversation.key_log);
  const Secrets& secrets =
      *keys.find_secrets(dissect_all(in_order(conversation)).at(0).get_client_hello().facts.random);
  auto cipher = RecordCipher::create_cipher(0x1302, secrets.server_handshake);
  for (const Turn& turn : conversation.turns) {
    for (ByteReader in{turn.bytes}; !in.is_empty();) {
      const ByteView start = in.get_remaining();
      const bool plain = ContentType{in.read_bytes(3, "type, version")->front()} == ContentType::handshake;
      const ByteView content = *in.read_u16_prefixed("content");
      if (plain) save(directory, content);
      if (const auto opened = cipher->decrypt_record(start.first(record_header_bytes + content.size())))
        save(directory, *opened);
    }
  }
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  const std::filesystem::path directory{words[1]};
  for (const HandshakeSpec& spec : varied_handshakes()) {
    const Conversation conversation = converse(spec);
    save(directory / "capture", as_capture(conversation));
    save(directory / "stream", as_streams(conversation));
    save_messages(directory / "message", conversation);
  }
}
