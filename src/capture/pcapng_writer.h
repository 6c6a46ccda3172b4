#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "capture/dissector.h"

namespace pqshake::capture {

/// A pcapng file of raw IP packets, whose times count from 1970. With a key log in it, Wireshark opens it decrypted.
/// A frame may end after its TCP header. There are no `comments`, or one for each frame.
[[nodiscard]] ByteBuffer write_pcapng(std::span<const Frame> frames, std::string_view key_log,
                                      std::span<const std::string> comments = {});

}  // namespace pqshake::capture
