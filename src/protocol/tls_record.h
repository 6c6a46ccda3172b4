#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/groups.h"

namespace pqshake::protocol {

/// Protocol names as the ALPN extension holds them. Throws `InputError`.
[[nodiscard]] ByteBuffer encode_alpn_list(const std::vector<std::string>& protocols);

/// A record with a TLS 1.3 ClientHello that offers `groups` without any key share (RFC 8446, section 4.2.8). The server
/// names its choice in a HelloRetryRequest, so a few hundred bytes query any group, even one that is not implemented
/// here. OpenSSL cannot send such a hello.
[[nodiscard]] ByteBuffer build_hello_without_shares(std::string_view server_name, std::span<const GroupId> groups,
                                                    const std::vector<std::string>& alpn = {});

/// The payload of `record` in two records, the first with `first_size` bytes (RFC 8446, section 5.1).
[[nodiscard]] ByteBuffer fragment_record(ByteView record, std::size_t first_size);

/// Whether the first record holds a whole handshake message and ends inside `stream_prefix`.
[[nodiscard]] bool contains_whole_message(ByteView stream_prefix);

/// An error message if `first_bytes` of a stream, which must not be empty, cannot start TLS. Otherwise empty.
[[nodiscard]] std::string describe_non_tls_prefix(ByteView first_bytes);

}  // namespace pqshake::protocol
