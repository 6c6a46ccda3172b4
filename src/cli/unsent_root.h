#pragma once

#include <cstdio>
#include <format>
#include <map>
#include <print>
#include <set>
#include <span>
#include <string>

#include "base/text.h"
#include "model/cell.h"
#include "workflow/server_chain.h"

namespace pqshake::cli {

/// By default pqshake does not send a root that the user's chain file holds, whereas nginx does. With `sends_root`,
/// changes `cells` to send it. Either way, says on standard error what is counted.
inline void resolve_unsent_roots(std::span<Cell> cells, bool sends_root) {
  std::map<HandshakeSpec, int> full_lengths;  // 0 if the file has no unsent root.
  std::set<std::string> notes;
  for (Cell& cell : cells) {
    if (!cell.handshake.files.contains("cert") || cell.handshake.merkle_cert != MerkleCertificate::none) continue;
    Cell whole_chain_cell = cell;
    whole_chain_cell.handshake.chain = HandshakeSpec{}.chain;
    const auto [entry, is_new] = full_lengths.try_emplace(whole_chain_cell.handshake);
    if (is_new) {
      const ChainDescription chain = workflow::describe_chain(whole_chain_cell);
      entry->second = chain.has_unsent_root ? static_cast<int>(chain.certificates.size()) + 1 : 0;
    }
    const int full_length = entry->second;
    if (cell.handshake.chain >= full_length) continue;
    if (sends_root) cell.handshake.chain = full_length;
    notes.insert(std::format("note: '{}' holds its root certificate, which nginx would send. {} --chain {}.",
                             escape_control_characters(cell.handshake.cert),
                             sends_root ? "It is counted, as with" : "It is not counted: to count it, use",
                             full_length));
  }
  for (const std::string& note : notes) std::print(stderr, "{}\n", note);
}

}  // namespace pqshake::cli
