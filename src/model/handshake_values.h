#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/cell.h"

// The values of the handshake's settings, as people type them. The parsers throw `InputError`.

namespace pqshake {

/// The text of `HelloStyle::Offer::format1_browser`. Its column says `browser`, as it always has.
inline constexpr std::string_view format1_browser_name = "browser-0.2";

/// Whether `text` is `none`, `off` or empty.
[[nodiscard]] bool is_none_text(std::string_view text);

/// Groups, by their names in the table, between `+` or `:`. Only another provider allows names beyond the table.
[[nodiscard]] std::vector<std::string> parse_groups(std::string_view text, bool other_provider);

[[nodiscard]] HelloStyle parse_hello(std::string_view text);
[[nodiscard]] std::string to_text(const HelloStyle& hello);

[[nodiscard]] std::string parse_server_name(std::string_view text);
[[nodiscard]] std::vector<std::string> parse_protocols(std::string_view text);

/// Whether a `cert` names the user's files or server, and not a generated kind.
[[nodiscard]] bool is_certificate_file(std::string_view text);
[[nodiscard]] std::string parse_certificate(std::string_view text);
/// The canonical name of a generated kind.
[[nodiscard]] std::string parse_certificate_kind(std::string_view text);
[[nodiscard]] std::vector<std::string> parse_issuers(std::string_view text);

}  // namespace pqshake
