#pragma once

#include <string>

#include "base/bytes.h"
#include "capture/layer.h"

namespace pqshake::capture {

/// Parses the link-layer header, or the capture tool's pseudo-header, at the start of `frame`.
[[nodiscard]] Layer parse_link_header(LinkType link_type, ByteView frame);

/// For example "link type 220 (USB)".
[[nodiscard]] std::string describe_link_type(LinkType link_type);

}  // namespace pqshake::capture
