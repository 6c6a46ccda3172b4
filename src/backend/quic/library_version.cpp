#include "backend/quic/library_version.h"

#include <ngtcp2/ngtcp2.h>

namespace pqshake::quic {

std::string_view get_library_version() { return ngtcp2_version(0)->version_str; }

}  // namespace pqshake::quic
