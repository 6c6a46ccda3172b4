#pragma once

#include "cli/command.h"
#include "model/cell.h"
#include "workflow/remote_server.h"

// The flags of the commands that reach a real server.

namespace pqshake::cli {

inline constexpr Option ca_option{"--ca", "FILE", "root certificates in PEM, in place of the system's"};
inline constexpr Option starttls_option{"--starttls", "PROTOCOL",
                                        "begin in plain text: smtp, imap, postgres, mysql or ldap"};

/// Empty without `--ca`. Throws `InputError`.
[[nodiscard]] std::string parse_ca_option(const Arguments& arguments);

/// `option` holds the server's name. Throws `InputError`.
[[nodiscard]] workflow::RemoteServer parse_remote_options(const Arguments& arguments, std::string_view option);

/// Reads those of the command's own options that are named after a setting, with that setting's parser.
[[nodiscard]] Cell parse_cell_options(const Arguments& arguments, std::initializer_list<std::string_view> keys);

}  // namespace pqshake::cli
