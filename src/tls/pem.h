#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pqshake::tls {

struct PemBlock {
  std::string label;  // `CERTIFICATE`
  std::size_t line_number = 0;
  std::string text;  // From its BEGIN line to its END line, without indentation.
};

/// The blocks of a PEM file (RFC 7468), as pasting and joining leave them. OpenSSL's own reader skips whatever lacks
/// a perfect BEGIN line; this throws `InputError`, with the line's number, for any remains of a block.
[[nodiscard]] std::vector<PemBlock> split_pem_blocks(std::string_view text);

}  // namespace pqshake::tls
