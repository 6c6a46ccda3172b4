#pragma once

#include <filesystem>
#include <map>
#include <string_view>

#include "base/bytes.h"
#include "protocol/tls_message.h"

namespace pqshake::capture {

using protocol::HelloRandom;

/// The secrets of one TLS 1.3 connection, each empty if the log does not contain it.
/// A secret may be longer than the cipher suite's hash, because some programs pad it with zeros.
struct Secrets {
  ByteBuffer client_early;
  ByteBuffer client_handshake;
  ByteBuffer server_handshake;
  ByteBuffer client_application;  // CLIENT_TRAFFIC_SECRET_0.
  ByteBuffer server_application;  // SERVER_TRAFFIC_SECRET_0.
  ByteBuffer ech_secret;          // Logged under the random of the outer ClientHello.
};

/// Secrets in the SSLKEYLOGFILE format. An entry is `LABEL CLIENT_RANDOM SECRET` at any offset in the text, so line
/// terminators, quotes and log prefixes are ignored.
class KeyLog {
 public:
  /// Returns the number of well-formed entries in `text`, including those whose label is not stored.
  std::size_t add_text(std::string_view text);

  /// Throws `InputError` if the file cannot be read or contains no entry.
  void add_file(const std::filesystem::path& path);

  [[nodiscard]] const Secrets* find_secrets(const HelloRandom& client_random) const;

  [[nodiscard]] const std::map<HelloRandom, Secrets>& get_entries() const { return secrets_; }

 private:
  /// Consumes the entries that start before the last `tail_bytes` of `text`, and returns their number.
  std::size_t consume_entries(std::string_view& text, std::size_t tail_bytes);

  std::map<HelloRandom, Secrets> secrets_;
};

}  // namespace pqshake::capture
