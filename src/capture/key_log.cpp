#include "capture/key_log.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <format>
#include <fstream>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace pqshake::capture {
namespace {

constexpr std::size_t key_log_chunk_bytes = std::size_t{1} << 20U;
constexpr std::size_t max_secret_bytes = 256;
constexpr std::size_t max_entry_bytes = 1024;

struct KeyLogLabel {
  std::string_view text;
  ByteBuffer Secrets::* member = nullptr;  // Null if the secret is not stored.
};

constexpr std::array key_log_labels{
    KeyLogLabel{"CLIENT_EARLY_TRAFFIC_SECRET", &Secrets::client_early},
    KeyLogLabel{"CLIENT_HANDSHAKE_TRAFFIC_SECRET", &Secrets::client_handshake},
    KeyLogLabel{"SERVER_HANDSHAKE_TRAFFIC_SECRET", &Secrets::server_handshake},
    KeyLogLabel{"CLIENT_TRAFFIC_SECRET_0", &Secrets::client_application},
    KeyLogLabel{"SERVER_TRAFFIC_SECRET_0", &Secrets::server_application},
    KeyLogLabel{"ECH_SECRET", &Secrets::ech_secret},
    KeyLogLabel{"ECH_CONFIG"},
    KeyLogLabel{"EARLY_EXPORTER_SECRET"},
    KeyLogLabel{"EARLY_EXPORTER_MASTER_SECRET"},
    KeyLogLabel{"EXPORTER_SECRET"},
    KeyLogLabel{"CLIENT_RANDOM"},
};

/// Returns the label that `text` starts with, ignoring case, or null.
const KeyLogLabel* match_label(std::string_view text) {
  constexpr auto convert_to_upper = [](char letter) { return letter >= 'a' && letter <= 'z' ? letter - 32 : letter; };
  const auto* label = std::ranges::find_if(key_log_labels, [&](const KeyLogLabel& candidate) {
    return std::ranges::equal(text.substr(0, candidate.text.size()), candidate.text, {}, convert_to_upper);
  });
  return label == key_log_labels.end() ? nullptr : label;
}

/// Consumes blanks and then hexadecimal bytes. Stops at a label, because `ECH_` and `EARLY_` start with two digits.
ByteBuffer consume_hex_field(std::string_view& text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  ByteBuffer bytes;
  while (text.size() >= 2 && bytes.size() < max_secret_bytes) {
    std::uint8_t byte = 0;
    const std::string_view digits = text.substr(0, 2);
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) break;
    if (byte >> 4U == 0xe && match_label(text) != nullptr) break;
    bytes.push_back(byte);
    text.remove_prefix(2);
  }
  return bytes;
}

}  // namespace

std::size_t KeyLog::consume_entries(std::string_view& text, std::size_t tail_bytes) {
  std::size_t entry_count = 0;
  bool is_commented_out = false;
  while (text.size() > tail_bytes) {
    const KeyLogLabel* label = match_label(text);
    if (label == nullptr) {
      if (text.front() != ' ') is_commented_out = text.front() == '#';
      text.remove_prefix(1);
      continue;
    }
    text.remove_prefix(label->text.size());
    const ByteBuffer random = consume_hex_field(text);
    ByteBuffer secret = consume_hex_field(text);
    HelloRandom key{};
    if (std::exchange(is_commented_out, false) || random.size() != key.size() || secret.empty()) continue;
    ++entry_count;
    if (label->member == nullptr) continue;
    std::ranges::copy(random, key.begin());
    // A shorter duplicate is an entry that was truncated while it was written.
    if (ByteBuffer& stored = secrets_[key].*label->member; secret.size() >= stored.size()) stored = std::move(secret);
  }
  return entry_count;
}

std::size_t KeyLog::add_text(std::string_view text) { return consume_entries(text, 0); }

void KeyLog::add_file(const std::filesystem::path& path) {
  const std::string name = escape_control_characters(path.string());
  std::ifstream file{path, std::ios::binary};
  if (!file) throw InputError{std::format("cannot read the key log {}: {}", name, std::strerror(errno))};
  std::string chunk(key_log_chunk_bytes, '\0');
  std::string pending;
  std::size_t entry_count = 0;
  do {
    file.read(chunk.data(), static_cast<std::streamsize>(chunk.size()));
    pending.append(chunk, 0, static_cast<std::size_t>(file.gcount()));
    std::erase(pending, '\0');  // Converts UTF-16, which PowerShell's `>` writes, to ASCII.
    std::string_view remaining = pending;
    entry_count += consume_entries(remaining, file ? max_entry_bytes : 0);
    pending.erase(0, pending.size() - remaining.size());
  } while (file && entry_count > 0);
  if (entry_count == 0) {
    throw InputError{std::format(
        "{} is not a key log: its lines should read \"LABEL CLIENT_RANDOM SECRET\". Browsers and curl write one when "
        "SSLKEYLOGFILE is set, and openssl with -keylogfile",
        name)};
  }
}

const Secrets* KeyLog::find_secrets(const HelloRandom& client_random) const {
  const auto found = secrets_.find(client_random);
  return found == secrets_.end() ? nullptr : &found->second;
}

}  // namespace pqshake::capture
