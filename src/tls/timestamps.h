#pragma once

#include <cstddef>
#include <vector>

#include "tls/chain_template.h"

// Signed certificate timestamps in a certificate's extension: RFC 6962, section 3.3.

namespace pqshake::tls {

struct TimestampTemplate {
  ByteBuffer header;  // The version, the log's ID, the time and the extensions.
  KeyType log_key_type;
  std::size_t signature_bytes = 0;  // 0: the most common length.
};

/// Empty if `extensions` have none, or if they are malformed.
[[nodiscard]] std::vector<TimestampTemplate> parse_timestamps(const Library& library,
                                                              std::span<const ByteBuffer> extensions);

[[nodiscard]] std::vector<TimestampTemplate> make_timestamps(std::size_t count, const KeyType& log_key_type);

[[nodiscard]] bool is_timestamp_extension(const ByteBuffer& extension);

/// Returns the extension, and appends to `signatures` what a client verifies. Throws `InputError` if it is too long.
[[nodiscard]] ByteBuffer sign_timestamps(const Library& library, std::span<const TimestampTemplate> timestamps,
                                         ByteView precertificate, std::vector<SignedMessage>& signatures);

}  // namespace pqshake::tls
