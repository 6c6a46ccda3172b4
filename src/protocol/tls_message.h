#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/groups.h"
#include "base/range.h"

namespace pqshake::protocol {

inline constexpr std::size_t message_header_bytes = 4;
inline constexpr std::uint16_t tls12 = 0x0303;
inline constexpr std::uint16_t tls13 = 0x0304;

/// Whether the version on the wire is TLS 1.3 or one of its drafts.
[[nodiscard]] constexpr bool is_tls13(std::uint16_t version) { return version >= tls13; }

/// RFC 8701, section 2: the same values are reserved among groups, extensions and versions.
[[nodiscard]] constexpr bool is_grease(std::uint16_t code) { return code % 0x1010 == 0x0a0a; }

using HelloRandom = std::array<std::uint8_t, 32>;

/// RFC 8446, section 4; RFC 5246, section 7.4. Other values occur too.
enum class MessageType : std::uint8_t {
  client_hello = 1,
  server_hello = 2,
  encrypted_extensions = 8,
  certificate = 11,
  server_key_exchange = 12,
  server_hello_done = 14,
  certificate_verify = 15,
  finished = 20,
  compressed_certificate = 25,
};

/// RFC 8446, section 4.2. Other values occur too.
enum class Extension : std::uint16_t {
  server_name = 0,
  status_request = 5,
  supported_groups = 10,
  signature_algorithms = 13,
  alpn = 16,
  signed_certificate_timestamp = 18,
  padding = 21,
  session_ticket = 35,
  pre_shared_key = 41,
  early_data = 42,
  supported_versions = 43,
  psk_key_exchange_modes = 45,
  key_share = 51,
  encrypted_client_hello = 0xfe0d,
};

/// A field, or an extension with its own header. A message's parts add up to the message.
struct MessagePart {
  std::string_view field;  // Empty for an extension.
  std::uint16_t extension = 0;
  std::size_t bytes = 0;
};

/// Bytes within a part that explain its size, or that a middlebox looks for.
struct MessageItem {
  enum class Kind : std::uint8_t {
    key_share,
    public_key,
    signature,
    ticket,
    server_name,
    padding,
    sct_list,
    ocsp_response
  };

  Kind kind;
  std::size_t bytes;
  Range range;      // Longer than `bytes` where a record boundary cuts it.
  GroupId group{};  // Of a key share.
};

/// What a message says. Each fills in the fields that it has.
struct MessageFields {
  HelloRandom random{};
  std::uint16_t version = 0;  // The highest offered, or the one chosen. 0 if the capture lacks the field.
  std::uint16_t cipher_suite = 0;
  std::uint16_t signature_scheme = 0;
  std::uint16_t compression_algorithm = 0;  // Of a CompressedCertificate.
  std::uint32_t uncompressed_bytes = 0;     // Likewise: the Certificate message, with its header.
  std::vector<GroupId> offered_groups;
  std::vector<std::uint16_t> offered_signature_schemes;
  std::optional<GroupId> chosen_group;
  std::optional<std::string> server_name;  // As sent: not safe to print.
  std::vector<std::string> alpn;           // Likewise.
  bool retry = false;                      // The ServerHello is a HelloRetryRequest.
  bool pre_shared_key = false;
  bool early_data = false;
  bool has_ech = false;  // Encrypted Client Hello, or its GREASE imitation: the wire does not distinguish them.
};

struct Message {
  MessageType type{};
  std::size_t bytes = 0;  // As declared, with the 4-byte header.
  Range range;            // With the header of a record that it opens.
  bool encrypted = false;
  bool whole = true;       // False if the capture lacks some of it.
  bool malformed = false;  // A length inside it runs past its end.
  std::vector<MessagePart> parts;
  std::vector<MessageItem> material;
  MessageFields facts;

  [[nodiscard]] const MessageItem* find_item(MessageItem::Kind kind) const;
  [[nodiscard]] bool has_key_share(GroupId group) const;
  /// Of all key shares, without their headers.
  [[nodiscard]] std::size_t count_key_share_bytes() const;
};

/// Reads as much of a handshake message as `captured` holds, which is its header at least and may run past its end.
/// Ranges count from the start of the message.
[[nodiscard]] Message parse_message(ByteView captured, bool encrypted);

}  // namespace pqshake::protocol
