#pragma once

#include <string>

#include "model/cell.h"
#include "model/chain_description.h"

namespace pqshake::workflow {

/// The PEM text of the certificates that the server at `url` sends, which are not verified. Connects once in a process
/// for each URL. Throws `InputError`.
[[nodiscard]] std::string fetch_server_chain(const std::string& url);

/// What the server of `cell` sends, after `rekey` and the other settings. Throws `InputError`.
[[nodiscard]] ChainDescription describe_chain(const Cell& cell);

}  // namespace pqshake::workflow
